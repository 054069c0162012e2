"""The paper's algorithm, ours and the baseline side by side, and the paper's claims."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiments.casas_routines._activity_f1 import (
    find_sensor_bouts,
    list_instances,
    list_label_spans,
    score_activities,
)
from workbench.experiments.casas_routines._homes import Apartment
from workbench.experiments.casas_routines._scores import (
    compute_label_shares,
    label_instances,
    score_patterns,
    summarize_scores,
)
from workbench.experiments.casas_routines._weekly import WeeklyRun
from workbench.routines._miner import StreamDVSM

VARIANTS: dict[tuple[str, str], dict[str, Any]] = {
    ("paper", "regional"): {"method": "paper"},
    ("paper", "global"): {"method": "paper", "support": "global"},
    ("paper, no support error", "regional"): {"method": "paper", "support_error": 0},
    ("paper, no support error", "global"): {
        "method": "paper",
        "support": "global",
        "support_error": 0,
    },
    ("ours", "regional"): {},
    ("ours", "global"): {"support": "global"},
}
BASELINE = "sensor bouts", "none"
MIN_TREND_WEEKS = 12  # at home, to judge whether a curve rises and then falls
MIN_CORRELATION = 0.5  # for one weekly count to follow another
CANNOT_TEST = "can't be tested"


def compare_methods(home: Apartment, random_state: int = 0, **options: Any) -> pd.DataFrame:
    """Score the paper's algorithm, ours and the sensor bouts against a home's labels.

    Parameters
    ----------
    home : Apartment
        One home.
    random_state : int, default 0
        The seed of the baseline's clustering.
    **options
        Arguments of ``StreamDVSM``.

    Returns
    -------
    DataFrame
        By ``method`` and ``support``: patterns, activities found, consistency and activity F1.
    """
    log, spans, rows = home.log, list_label_spans(home.log), {}
    for key, variant in VARIANTS.items():
        miner = StreamDVSM(home.regions, key_sensors=home.key_sensors, **options | variant)
        found = miner.update(log).patterns()
        f1 = score_activities(list_instances(found, log), spans).mean()
        rows[key] = summarize_scores(score_patterns(found, log)) | {"activity F1": f1}
    bouts = find_sensor_bouts(log, random_state)
    shares = compute_label_shares(label_instances(bouts, log)).assign(consistency=np.nan)
    f1 = score_activities(bouts, spans).mean()
    rows[BASELINE] = summarize_scores(shares) | {"activity F1": f1}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["method", "support"])


def evaluate_claims(
    scores: Sequence[pd.DataFrame], paper: WeeklyRun, ours: WeeklyRun
) -> list[dict[str, Any]]:
    """Evaluate the paper's claims: those on activities in every home, and the others in the first.

    The values of the paper's figures are not available, so the best verdict is "direction only".

    Parameters
    ----------
    scores : sequence of DataFrame
        Each home's result of ``compare_methods``.
    paper : WeeklyRun
        The first home's weekly run with ``method="paper"``.
    ours : WeeklyRun
        The same with the default method.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    weeks = [each.tabulate_weeks().query("days > 0") for each in (paper, ours)]
    return [
        *_evaluate_discovery(scores),
        _evaluate_normal_pruning(weeks[0]),
        _evaluate_tail_pruning(weeks[0]),
        _evaluate_consistency([table["consistency"].dropna() for table in weeks]),
        _evaluate_medicine(paper),
    ]


def _build_claim(claim: str, measure: str, holds: Any, **fields: Any) -> dict[str, Any]:
    """A claim with its verdict; ``holds`` is ``None`` if the data can't decide it."""
    verdict = CANNOT_TEST if holds is None else "direction only" if holds else "not reproduced"
    values = dict.fromkeys(("paper", "paper_method", "our_method", "baseline"))
    return {"claim": claim, "measure": measure, "verdict": verdict} | values | fields


def _format_ends(values: pd.Series, spec: str) -> str | None:
    return f"{values.iloc[0]:{spec}}, then {values.iloc[-1]:{spec}}" if len(values) > 1 else None


def _evaluate_discovery(scores: Sequence[pd.DataFrame]) -> list[dict[str, Any]]:
    found = [table["activities found"].to_dict() for table in scores]
    pairs = {
        method: "; ".join(f"{n[method, 'regional']} against {n[method, 'global']}" for n in found)
        for method, _ in VARIANTS
    }
    leads = all(counts["paper", "regional"] > counts["paper", "global"] for counts in found)
    f1 = pd.concat([table["activity F1"] for table in scores], axis=1).mean(axis=1).to_dict()
    return [
        _build_claim(
            "Regional supports find more activities than a global support",
            "Activities found in each home, regional against global",
            leads if any(found[0].values()) else None,
            paper="more",
            paper_method=pairs["paper"],
            our_method=pairs["ours"],
            baseline="; ".join(str(counts[BASELINE]) for counts in found),
            note="The paper's method has the same support error on both sides. With none on either "
            f"side it finds {pairs['paper, no support error']}. Our global run has none.",
        ),
        _build_claim(
            "The patterns are the resident's activities",
            "Activity F1, mean over the homes",
            None,
            paper_method=f1["paper", "regional"],
            our_method=f1["ours", "regional"],
            baseline=f1[BASELINE],
            note="The paper shows examples and gives no score. The baseline is sensor bouts.",
        ),
    ]


def _evaluate_normal_pruning(weeks: pd.DataFrame) -> dict[str, Any]:
    # A home whose weeks are all alike has no variation for the pruning to follow.
    is_testable = len(weeks) >= 4 and weeks["events"].std() >= 0.1 * weeks["events"].mean()
    correlation = weeks[["events", "pruned"]].corr("spearman").to_numpy()[0, 1]
    return _build_claim(
        "Normal pruning follows the number of events",
        "Rank correlation over the weeks",
        correlation >= MIN_CORRELATION if is_testable else None,
        paper="positive",
        paper_method=correlation,
        note="" if is_testable else "The weeks are too few, or too much alike.",
    )


def _evaluate_tail_pruning(weeks: pd.DataFrame) -> dict[str, Any]:
    counts = weeks["tail_pruned"].to_numpy()
    halves = pd.Series([half.mean() for half in np.array_split(counts, 2) if len(half)])
    is_testable = len(counts) >= MIN_TREND_WEEKS
    return _build_claim(
        "Tail pruning rises at first, and then falls",
        "Records tail-pruned a week, in each half of the log",
        counts[0] < counts.max() and halves[1] < halves[0] if is_testable else None,
        paper="falls",
        paper_method=_format_ends(halves, ".1f"),
        note="" if is_testable else f"{len(counts)} weeks are too few; the paper has 17 and 19.",
    )


def _evaluate_consistency(series: list[pd.Series]) -> dict[str, Any]:
    paper, ours = series
    return _build_claim(
        "Variation consistency rises, and then stabilises",
        "Consistency after the first and the last week",
        paper.iloc[-1] > paper.iloc[0] if len(paper) > 1 and paper.iloc[0] < 1 else None,
        paper="rises",
        paper_method=_format_ends(paper, ".2f"),
        our_method=_format_ends(ours, ".2f"),
        note="It starts at its maximum." if len(paper) and paper.iloc[0] == 1 else "",
    )


def _evaluate_medicine(paper: WeeklyRun) -> dict[str, Any]:
    table = paper.last
    rows = table.index[(table["share"] > 0.5) & table["label"].str.contains("(?i)medic|meds")]
    counts = paper.track_pattern(rows[0])["variations"].dropna() if len(rows) else pd.Series()
    return _build_claim(
        "The variations of taking medicine soon grow fewer",
        "Variations on record after the first and the last week",
        counts.iloc[-1] < counts.iloc[0] if len(counts) > 1 else None,
        paper="fewer",
        paper_method=_format_ends(counts, ".0f"),
        note="" if len(rows) else "The paper's method does not find that activity here.",
    )
