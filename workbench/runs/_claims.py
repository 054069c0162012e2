"""Claims: a paper's statement beside our measurements and a verdict.

The notebook's output, the report and ``claims.md`` all format the same validated rows.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd

from workbench.utils._validation import check_choice

VERDICTS = ("reproduced", "direction only", "not reproduced", "can't be tested")
VALUE_HEADINGS = {
    "paper": "Published",
    "paper_method": "Paper's method, our run",
    "our_method": "Our method",
    "baseline": "Baseline",
}
REQUIRED_KEYS = ("claim", "measure", *VALUE_HEADINGS, "verdict")
MISSING_VALUE = "–"


def validate_claim(row: Mapping[str, Any], default_source: object) -> dict[str, Any]:
    """Return the row with every key, and with values that JSON can hold."""
    for key in row:
        check_choice("key of a claim", key, (*REQUIRED_KEYS, "note", "source"))
    if missing_keys := [key for key in REQUIRED_KEYS if key not in row]:
        raise ValueError(f"The claim {dict(row)!r} lacks {', '.join(missing_keys)}.")
    check_choice("verdict", row["verdict"], VERDICTS)
    return {
        "claim": str(row["claim"]),
        "measure": str(row["measure"]),
        **{key: _convert_value(key, row[key]) for key in VALUE_HEADINGS},
        "verdict": row["verdict"],
        "note": str(row.get("note") or ""),
        "source": str(row.get("source") or default_source),
    }


def _convert_value(key: str, value: Any) -> float | str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    raise ValueError(f"{key} must be a number, text or None, got {value!r}.")


def format_claim(claim: Mapping[str, Any]) -> dict[str, str]:
    """Return the claim as text. A published number keeps the digits that it was given with."""
    return dict(claim) | {key: _format_value(claim[key], key == "paper") for key in VALUE_HEADINGS}


def _format_value(value: float | str | None, is_published: bool) -> str:
    if value is None or isinstance(value, str):
        return value or MISSING_VALUE
    if isinstance(value, int) or abs(value) >= 100:
        text = f"{value:,.0f}"
    elif is_published or 0 < abs(value) < 0.001:
        text = f"{value:.{4 if is_published else 1}g}"
    else:
        text = f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 10 else 1}f}"
    return text.replace("-", "−")


def tabulate_claims(claims: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the formatted claims under readable headings, without a column of empty notes."""
    headings = {"claim": "Claim", "measure": "Measure", **VALUE_HEADINGS}
    headings |= {"verdict": "Verdict", "source": "Data", "note": "Note"}
    table = pd.DataFrame(map(format_claim, claims), columns=list(headings)).rename(columns=headings)
    return table if table["Note"].any() else table.drop(columns="Note")


def count_verdicts(claims: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """Return the count of each verdict that occurs, in the order of ``VERDICTS``."""
    counts = Counter(claim["verdict"] for claim in claims)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def select_headline_claims(claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Select rows by position, never by verdict.

    They are the first two, every measure of the first claim, and the first on each data source.
    """
    sources = [claim["source"] for claim in claims]
    return [
        claim
        for index, claim in enumerate(claims)
        if index < 2
        or claim["claim"] == claims[0]["claim"]
        or claim["source"] not in sources[:index]
    ]


def format_markdown(claims_by_title: list[tuple[str, list[dict[str, Any]]]]) -> str:
    """Return a table of each experiment's headline claims, then a folded table of all claims."""
    headlines = _format_markdown_table(claims_by_title, select_headline_claims)
    complete = _format_markdown_table(claims_by_title, list)
    if headlines == complete:
        return complete
    count = sum(len(claims) for _, claims in claims_by_title)
    return f"{headlines}\n<details><summary>All {count} rows</summary>\n\n{complete}\n</details>\n"


def _format_markdown_table(
    claims_by_title: list[tuple[str, list[dict[str, Any]]]],
    select_claims: Callable[[list[dict[str, Any]]], list[dict[str, Any]]],
) -> str:
    """Each experiment's heading row counts all its verdicts. Notes are omitted."""
    headings = ["Claim (measure)", *VALUE_HEADINGS.values(), "Verdict", "Data"]
    rows = [headings, ["---"] * len(headings)]
    for title, claims in claims_by_title:
        counts = ", ".join(f"{count} {name}" for name, count in count_verdicts(claims).items())
        rows.append([f"**{_escape_markdown(title)}**: {counts}", *[""] * (len(headings) - 1)])
        previous_text = None
        for claim in map(format_claim, select_claims(claims)):
            text = "The same" if claim["claim"] == previous_text else claim["claim"].rstrip(".")
            previous_text = claim["claim"]
            cells = [f"{text} ({claim['measure']})"]
            cells += [claim[key] for key in (*VALUE_HEADINGS, "verdict")]
            cells.append(re.sub(r"^(real|simulated) data", r"\1", claim["source"]))
            rows.append([_escape_markdown(cell) for cell in cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
