"""The claims of section 5, read from its text, since the figures' values are not given."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from workbench.experiments._verdicts import (
    UNTESTABLE,
    build_claim,
    combine_verdicts,
    format_values,
    judge_effect,
    judge_statement,
)

PUBLISHED_LEAD, PUBLISHED_BATCH_GAIN, PUBLISHED_DEVIATION = 0.3, 0.1, 60
MIN_DIFFERENCE = 0.005  # a smaller difference between shares rounds to none
MIN_CORRELATION, MAX_COUNT_ERROR = 0.6, 0.05
MEASURES = {
    "accuracy": "share of frequent patterns with the exact count",
    "recall": "recall of frequent patterns",
    "precision": "precision of reported patterns",
}
Claim = dict[str, Any]


def build_claims(
    scores: pd.DataFrame,
    window_scores: pd.DataFrame,
    cross_device: pd.DataFrame,
    correlations: Mapping[str, pd.DataFrame],
    max_length: int,
    is_paper_data: bool,
) -> list[Claim]:
    """Judge the paper's claims in every house.

    Parameters
    ----------
    scores : DataFrame
        The result of ``compare_miners``, by ``house`` and ``batch`` (200 and 300).
    window_scores : DataFrame
        The final scores of ``compare_windows``, by house and window.
    cross_device : DataFrame
        The results of ``find_cross_device``, by house and pattern.
    correlations : mapping
        The result of ``device_correlation``, by house.
    max_length : int
        The maximum number of items in StrPMiner's patterns.
    is_paper_data : bool
        Whether the houses are REDD's.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    checkpoints = scores[scores["miner"] == "StrPMiner"]
    return [
        *_compare_accuracy(scores, is_paper_data),
        *_compare_top_patterns(scores[scores["batch"] == 200], is_paper_data),
        _check_exactness("StrPMiner is exact up to its maximum length", checkpoints, max_length),
        _check_exactness(
            "The sliding and damped windows are as accurate",
            window_scores.drop(index="landmark", level="window"),
            max_length,
        ),
        *_check_cross_device(cross_device, correlations, is_paper_data),
        build_claim(
            "StrPMiner is slower than SS-BE",
            "running time",
            UNTESTABLE,
            paper="slower; not timed",
            paper_method=None,
            note="Our StrPMiner counts on demand, and does not store the paper's tree.",
        ),
    ]


def _judge_houses(published: float, measured: Any, is_paper_data: bool) -> str:
    return combine_verdicts(
        judge_effect(published, value, is_paper_data=is_paper_data, margin=MIN_DIFFERENCE)
        for value in measured
    )


def _compare_accuracy(scores: pd.DataFrame, is_paper_data: bool) -> Iterator[Claim]:
    means: Any = scores.groupby(["miner", "batch", "house"])[list(MEASURES)].mean()
    exact, batched = means.loc["StrPMiner", 200], means.loc["SS-BE", 200]
    for column, measure in MEASURES.items():
        leads = exact[column] - batched[column]
        yield build_claim(
            "StrPMiner is more accurate than SS-BE, the baseline",
            measure,
            _judge_houses(PUBLISHED_LEAD, leads, is_paper_data),
            paper="0.30 higher; measure not defined",
            paper_method=format_values(exact[column], ".2f"),
            baseline=format_values(batched[column], ".2f"),
            note=f"The least lead is {leads.min():z.2f}, and the greatest {leads.max():z.2f}."
            + " An exact counter wins this measure by construction." * (column == "accuracy"),
        )
    by_batch = means.loc["SS-BE", "accuracy"].unstack("batch").reindex(columns=[200, 300])
    gains = by_batch[300] - by_batch[200]
    yield build_claim(
        "Larger batches make SS-BE more accurate",
        "gain in exact counts from batches of 200 to 300",
        _judge_houses(PUBLISHED_BATCH_GAIN, gains, is_paper_data),
        paper="about 0.10",
        paper_method=format_values(gains, ".2f"),
        note="On average, larger batches did not help here." * bool(gains.mean() <= 0),
    )


def _compare_top_patterns(scores: pd.DataFrame, is_paper_data: bool) -> Iterator[Claim]:
    by_run: Any = scores.groupby(["miner", "house"])
    found, deviation = by_run["top 100 found"].mean(), by_run["largest deviation"].max()
    holds = (found["StrPMiner"] == 1).all() and (found["SS-BE"] > 0.9).all()
    yield build_claim(
        "StrPMiner finds all of the 100 commonest patterns, and SS-BE over 90%",
        "share found in the worst house",
        judge_statement(holds, is_comparable=is_paper_data),
        paper="1, against over 0.9",
        paper_method=found["StrPMiner"].min(),
        baseline=found["SS-BE"].min(),
    )
    excess = deviation["SS-BE"] - deviation["StrPMiner"]
    yield build_claim(
        "Only StrPMiner keeps the 100 commonest patterns in their true order",
        "largest error in rank",
        _judge_houses(PUBLISHED_DEVIATION, excess, is_paper_data),
        paper=f"0, against {PUBLISHED_DEVIATION}",
        paper_method=format_values(deviation["StrPMiner"], ".0f"),
        baseline=format_values(deviation["SS-BE"], ".0f"),
    )


def _check_exactness(claim: str, scores: pd.DataFrame, max_length: int) -> Claim:
    accuracy = scores.loc[scores["longest"] <= max_length, "accuracy"].dropna()
    return build_claim(
        claim,
        f"least share of exact counts, where no frequent pattern exceeds {max_length} items",
        judge_statement(accuracy.min() == 1 if len(accuracy) else None),
        paper=1,
        paper_method=accuracy.min(),
        note=f"That condition holds in {len(accuracy)} of {len(scores)} queries.",
    )


def _check_cross_device(
    patterns: pd.DataFrame, correlations: Mapping[str, Any], is_paper_data: bool
) -> Iterator[Claim]:
    frequent = set(zip(patterns.index.get_level_values(0), patterns["devices"], strict=True))
    is_frequent = [
        (house, pair) in frequent
        for house, matrix in correlations.items()
        for pair in combinations(sorted(matrix), 2)
        if matrix[pair[0]][pair[1]] > MIN_CORRELATION
    ]
    yield build_claim(
        f"Devices with a correlation over {MIN_CORRELATION} form frequent patterns",
        "pairs of such devices that do",
        judge_statement(all(is_frequent) if is_frequent else None),
        paper="all",
        paper_method=f"{sum(is_frequent)} of {len(is_frequent)}",
        note="No two devices are that correlated here." * (not is_frequent),
    )
    is_wrong = (patterns["SS-BE's count"] / patterns["count"] - 1).abs() > MAX_COUNT_ERROR
    yield build_claim(
        "SS-BE loses or miscounts the patterns that span devices",
        f"such patterns with an error over {MAX_COUNT_ERROR:.0%}",
        judge_effect(1, is_wrong.mean(), is_paper_data=is_paper_data),
        paper="6 of 6",
        paper_method=f"{is_wrong.sum()} of {len(is_wrong)}",
    )
