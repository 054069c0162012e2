"""The claims of section 8. The values of Table 1 are lost from our copy; the text gives these."""

from typing import Any

import pandas as pd

from workbench.experiments._verdicts import (
    UNTESTABLE,
    build_claim,
    format_values,
    judge_effect,
    judge_statement,
)
from workbench.experiments.traffic_overtaking._trials import BASELINE

PUBLISHED_ACCURACY_LOSS, PUBLISHED_WINDOW_SHARE = 0.04, 0.47
MAX_TIME_RATIO = 0.9  # a smaller saving is within the noise of a timing


def build_claims(
    table_1: pd.DataFrame, f1: pd.DataFrame, costs: pd.DataFrame
) -> list[dict[str, Any]]:
    """Judge the paper's claims on our simulator.

    Parameters
    ----------
    table_1 : DataFrame
        The result of ``compute_table_1``, or its mean over seeds.
    f1 : DataFrame
        The result of ``compute_sequence_f1``.
    costs : DataFrame
        The result of ``measure_costs``.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``. Only the last depends on a timing.
    """
    yes: Any = table_1.loc["Yes"]
    recall, times = yes["real_accuracy"], costs["relative to BP"]
    loss = yes["accuracy"]["BP"] - yes["accuracy"]["BP-E"]
    window_share = table_1["windows_read"]["No", "BP-E"]
    computed = costs["pair windows computed"]
    scores = {name: f"{row['precision']:.3f} and {row['f1']:.3f}" for name, row in f1.iterrows()}
    return [
        build_claim(
            "The behavioural graph (BP) finds more overtakes than one rough set classifier (RS-D)",
            "real accuracy on overtakes, which is recall alone",
            judge_statement(recall["BP"] > recall["RS-D"]),
            paper="BP higher",
            paper_method=format_values(recall[["BP", "RS-D"]]),
            baseline=format_values({"median filter": recall[BASELINE]}),
        ),
        build_claim(
            "BP recognises overtakes accurately (Table 1)",
            "precision and F1 on overtakes",
            UNTESTABLE,
            paper="values lost",
            paper_method=f"BP: {scores['BP']}; RS-D: {scores['RS-D']}",
            baseline=f"median filter: {scores[BASELINE]}",
            note="The baseline, which learns nothing, has at least BP's F1."
            * bool(f1["f1"][BASELINE] >= f1["f1"]["BP"]),
        ),
        build_claim(
            "Elimination (BP-E) costs little accuracy",
            "BP's accuracy on overtakes less BP-E's",
            judge_statement(
                None if pd.isna(loss) else loss <= PUBLISHED_ACCURACY_LOSS, is_comparable=False
            ),
            paper=PUBLISHED_ACCURACY_LOSS,
            paper_method=loss,
            note="The direction holds if the loss is at most the published one.",
        ),
        build_claim(
            "BP-E rules an overtake out early",
            "share of windows read where there is no overtake",
            judge_effect(1 - PUBLISHED_WINDOW_SHARE, 1 - window_share, is_paper_data=False),
            paper=PUBLISHED_WINDOW_SHARE,
            paper_method=window_share,
            baseline="BP reads all",
            note="The share depends on the mix of pairs.",
        ),
        build_claim(
            "BP-E takes less time than BP",
            "CPU time relative to BP's, with windows computed on demand",
            judge_statement(times["BP-E"] < MAX_TIME_RATIO),
            paper="lower; not timed",
            paper_method=times["BP-E"],
            baseline=format_values({"median filter": times[BASELINE]}),
            note=f"It holds below {MAX_TIME_RATIO}. BP-E computes "
            f"{computed['BP-E'] / computed['BP']:.0%} of the windows that BP does, but in one "
            "batch for each rule, and each batch has a fixed cost.",
        ),
    ]
