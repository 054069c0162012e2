import io
import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.datasets import SIMULATED, Source
from workbench.runs._claims import format_markdown, validate_claim

CLAIM = {
    "claim": "A beats <b>B</b>",
    "measure": "accuracy | share",
    "paper": 0.99,
    "paper_method": np.float32(0.64),
    "our_method": np.int64(8),
    "baseline": float("nan"),
    "verdict": "direction only",
}


@pytest.fixture
def displayed(monkeypatch):
    """The MIME bundle and the record of each output."""
    outputs = []
    monkeypatch.setattr(
        "workbench.runs._record.display",
        lambda bundle, raw, metadata: outputs.append((bundle, metadata["workbench"])),
    )
    return outputs


def test_claims_are_recorded_as_json_and_formatted_as_text(displayed):
    wb.Run(Source("home", True)).claims([CLAIM, CLAIM | {"source": SIMULATED, "note": "Why"}])
    ((bundle, record),) = displayed
    claims = json.loads(json.dumps(record["claims"], allow_nan=False))
    assert [claim["source"] for claim in claims] == ["real data: home", "simulated data"]
    assert "&lt;b&gt;B" in bundle["text/html"]
    assert format_markdown([("Title", claims)]).splitlines()[3] == (
        r"| A beats \<b\>B\</b\> (accuracy \| share) | 0.99 | 0.640 | 8 | – | direction only"
        " | real: home |"
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (CLAIM | {"verdict": "reproduce"}, 'Did you mean "reproduced"'),
        (CLAIM | {"notes": ""}, 'Did you mean "note"'),
        (CLAIM | {"paper": [1, 2]}, "paper must be a number, text or None"),
        ({"claim": "A"}, "lacks measure, paper"),
    ],
)
def test_invalid_claim_is_rejected(row, message):
    with pytest.raises(ValueError, match=message):
        wb.Run().claims([row])


def test_markdown_leads_with_the_headline_claims_and_counts_all_verdicts():
    rows = [("A", "simulated data")] * 3 + [("B", "simulated data"), ("C", "real data: home")]
    claims = [validate_claim(CLAIM | {"claim": text}, source) for text, source in rows]
    headlines, complete = format_markdown([("Title", claims)]).split("<details>")
    assert "**Title**: 5 direction only" in headlines
    assert [line[2] for line in headlines.strip().splitlines()[3:]] == list("ATTC")
    assert "| B (" in complete


def test_each_row_has_its_own_source(displayed):
    run, table = wb.Run(Source("home", True)), pd.DataFrame({"recall": [0.4, 0.9]}, index=[7, 3])
    run.table("scores", table, "Scores", source=["as published", None])
    ((bundle, record),) = displayed
    expected = ["as published", "real data: home"]
    assert pd.read_csv(io.StringIO(record["csv"]))["data"].tolist() == expected
    assert all(f"<td>{origin}</td>" in bundle["text/html"] for origin in expected)
    with pytest.raises(ValueError, match="source has 1 items, but table has 2 rows"):
        run.table("scores", table, "Scores", source=[SIMULATED])
