"""The claims that the paper draws from Table 2, judged by its own three searches."""

from typing import Any

import pandas as pd

from workbench.experiments._verdicts import (
    build_claim,
    format_values,
    judge_effect,
    judge_statement,
)
from workbench.experiments.merl_intervals._scores import PAPER_METHODS, TABLE_2

GREEDY = ["SITPat", "TTPat"]
MIN_SHARE_REMOVED = 0.9
MIN_TEST_RATIO = 0.5


def build_claims(
    table_2: pd.DataFrame, sweep: pd.DataFrame | None, is_paper_data: bool
) -> list[dict[str, Any]]:
    """Judge the paper's claims. SITPat and TTPat are its baselines.

    Parameters
    ----------
    table_2 : DataFrame
        The means of ``compute_table_2`` over its folds.
    sweep : DataFrame or None
        The result of ``sweep_simulator``, if the log is simulated.
    is_paper_data : bool
        Whether the log is MERL's.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """

    def compare_with_greedy(claim: str, measure: str, column: str, spec: str) -> dict[str, Any]:
        published, measured = TABLE_2[column], table_2[column]
        verdict = judge_effect(
            _compute_reduction(published), _compute_reduction(measured), is_paper_data=is_paper_data
        )
        return build_claim(
            claim,
            measure,
            verdict,
            paper=format_values(published[list(PAPER_METHODS)[::-1]], spec),
            paper_method=format_values(measured[["GMMTPat"]], spec),
            our_method=format(measured["Calibrated"], spec),
            baseline=format_values(measured[GREEDY[::-1]], spec),
        )

    test_ratios = _compute_bonferroni_ratios(table_2["tests run"])
    return [
        compare_with_greedy(
            "GMMTPat reports fewer spurious patterns than TTPat and SITPat",
            "spurious patterns, without Bonferroni's correction",
            "spurious",
            ",.1f",
        ),
        compare_with_greedy(
            "GMMTPat also finds fewer true patterns than they do (Table 2)",
            "recall",
            "recall",
            ".2f",
        ),
        compare_with_greedy(
            "GMMTPat needs far fewer tests than TTPat and SITPat", "tests run", "tests run", ",.0f"
        ),
        build_claim(
            "Bonferroni's correction removes the spurious patterns of SITPat and TTPat",
            "share of spurious patterns removed",
            judge_statement(_check_removal(table_2["spurious"]), is_comparable=is_paper_data),
            paper=format_values(1 - _compute_bonferroni_ratios(TABLE_2["spurious"]), ".2f"),
            paper_method=format_values(1 - _compute_bonferroni_ratios(table_2["spurious"]), ".2f"),
            note=f"It holds from {MIN_SHARE_REMOVED}." + _describe_sweep(sweep),
        ),
        build_claim(
            "Bonferroni's correction saves few tests",
            "tests with it, as a share of those without",
            judge_statement((test_ratios > MIN_TEST_RATIO).all(), is_comparable=is_paper_data),
            paper=format_values(_compute_bonferroni_ratios(TABLE_2["tests run"]), ".2f"),
            paper_method=format_values(test_ratios, ".2f"),
            note=f"It holds above {MIN_TEST_RATIO}.",
        ),
    ]


def _compute_reduction(values: pd.Series) -> float:
    """Return the share by which GMMTPat is below the lesser of SITPat and TTPat."""
    greedy, gmm = values[GREEDY].min(), values["GMMTPat"]
    return float((greedy - gmm) / max(greedy, gmm)) if greedy or gmm else 0.0


def _compute_bonferroni_ratios(values: pd.Series) -> pd.Series:
    corrected = values[[f"{name} + Bonferroni" for name in GREEDY]].set_axis(GREEDY)
    return corrected / values[GREEDY]


def _check_removal(spurious: Any) -> bool | None:
    """Whether the correction removes enough; ``None`` if there is nothing to remove."""
    removed = 1 - _compute_bonferroni_ratios(spurious).dropna()
    return bool((removed >= MIN_SHARE_REMOVED).all()) if len(removed) else None


def _describe_sweep(sweep: Any) -> str:
    if sweep is None:
        return ""
    holds = sweep.apply(_check_removal, axis=1).eq(True).groupby("daily rhythm").all()
    rhythms = ", ".join(f"{rhythm:g}" for rhythm in holds.index[holds]) or "none"
    return (
        " The simulator's daily rhythm is 1. Among pairs, with and without re-firing, it holds at "
        f"these rhythms: {rhythms}."
    )
