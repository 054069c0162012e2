"""The claims of section 5.1, judged by the paper's own GMM T-patterns."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.experiments._verdicts import (
    UNTESTABLE,
    build_claim,
    combine_verdicts,
    format_values,
    judge_effect,
)
from workbench.experiments.office_prediction._scores import (
    CEILING,
    LZ_METHODS,
    TABLE_1,
    compute_leads,
    summarize_seeds,
)
from workbench.simulate.office import MEAN_WAIT

GMM, MAGNUSSON = "GMM T-patterns", "T-patterns"
PUBLISHED_CEILING = 0.7
Claim = dict[str, Any]


def build_claims(scores: pd.DataFrame, wait_scores: pd.DataFrame) -> list[Claim]:
    """Judge the paper's claims in our office. An effect must exceed its 95% margin over seeds.

    Parameters
    ----------
    scores : DataFrame
        The result of ``compute_accuracies``.
    wait_scores : DataFrame
        The result of ``sweep_waiting_time``.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    one, two = (scores.xs(persons, level="persons") for persons in (1, 2))
    published_one, published_two = (TABLE_1.xs(persons, level="persons") for persons in (1, 2))
    alone: Any = one.groupby("layout").mean().loc[2]
    return [
        *_compare_with_compression(scores, wait_scores),
        _compare_layouts(
            "GMM T-patterns beat Magnusson's T-patterns with two persons",
            "lead in accuracy",
            published_two[GMM] - published_two[MAGNUSSON],
            two[GMM] - two[MAGNUSSON],
        ),
        _compare_layouts(
            "A second person makes the compression methods worse",
            "loss in their mean accuracy",
            pd.DataFrame(published_one - published_two)[LZ_METHODS].mean(axis=1),
            pd.DataFrame(one - two)[LZ_METHODS].mean(axis=1),
        ),
        build_claim(
            "With one person in layout 2, compression is nearly as accurate as is possible",
            "accuracy as a share of the best possible",
            UNTESTABLE,
            paper=round(published_one["ALZ"][2] / PUBLISHED_CEILING, 2),
            paper_method=alone[LZ_METHODS].max() / alone[CEILING],
            our_method=alone["Calibrated"] / alone[CEILING],
            baseline=format_values({"Markov": alone["Markov"] / alone[CEILING]}),
            note="The figure depends on the simulator, whose parameters are not published.",
        ),
    ]


def _compare_with_compression(scores: pd.DataFrame, wait_scores: pd.DataFrame) -> Iterator[Claim]:
    published: Any = compute_leads(TABLE_1, [GMM]).droplevel("persons")[GMM]
    leads, margins = summarize_seeds(compute_leads(scores, [GMM, "Calibrated", "Markov"]))
    wait_leads, wait_margins = summarize_seeds(compute_leads(wait_scores, [GMM]))
    is_ahead = wait_leads[GMM] > wait_margins[GMM]
    for layout in published.index:
        lead, margin = leads.loc[layout, 2], margins.loc[layout, 2]
        by_wait = is_ahead.xs((layout, 2), level=["layout", "persons"])
        yield build_claim(
            f"GMM T-patterns beat the compression methods with two persons in layout {layout}",
            "lead in accuracy over the best of LZ, ALZ and LZW",
            judge_effect(published[layout], lead[GMM], is_paper_data=False, margin=margin[GMM]),
            paper=round(published[layout], 3),
            paper_method=lead[GMM],
            our_method=lead["Calibrated"],
            baseline=format_values({"Markov": lead["Markov"]}),
            note=f"The mean wait between walks is not published; ours is {MEAN_WAIT:g} s. "
            f"Of {_format_waits(by_wait.index)}, they lead at "
            f"{_format_waits(by_wait.index[by_wait])}.",
        )


def _format_waits(waits: Any) -> str:
    return f"{', '.join(f'{wait:g}' for wait in waits)} s" if len(waits) else "none"


def _compare_layouts(claim: str, measure: str, published: Any, differences: Any) -> Claim:
    means, margins = summarize_seeds(differences)
    verdicts = (
        judge_effect(published[layout], means[layout], is_paper_data=False, margin=margins[layout])
        for layout in means.index
    )
    return build_claim(
        claim,
        measure,
        combine_verdicts(verdicts),
        paper=format_values(published.add_prefix("layout ")),
        paper_method=format_values(means.add_prefix("layout ")),
    )
