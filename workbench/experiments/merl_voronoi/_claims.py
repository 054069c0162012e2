"""The claims of Figures 4 and 5, judged by the paper's own GMMTPat."""

from typing import Any

import pandas as pd

from workbench.datasets.source import Source
from workbench.experiments._verdicts import (
    build_claim,
    format_values,
    judge_level,
    judge_statement,
)
from workbench.experiments.merl_voronoi._scores import BASELINE, PUBLISHED, pool_hits

MIN_EDGE_F1, MIN_NEAR_SHARE = 0.8, 0.5
PREDICTION_CLAIM = "A sensor's two strongest patterns predict most of its events"
PREDICTION_MEASURE = "share of test events with a pattern completed in its interval"
GRAPH_CLAIM = "The pruned graph of patterns is the floor plan"
Claim = dict[str, Any]


def build_claims(
    scores: pd.DataFrame,
    hits: pd.DataFrame,
    edges: pd.DataFrame | None,
    peaks: pd.DataFrame,
    sweep: pd.DataFrame | None,
    is_paper_data: bool,
) -> list[Claim]:
    """Judge the paper's claims on the building.

    Parameters
    ----------
    scores : DataFrame
        ``predicted``, ``chance``, ``best sensor`` and, if the corridors are known, ``f1``. The rows
        are ``gmm``, ``calibrated`` and the baseline.
    hits : DataFrame
        GMMTPat's result of ``window_hits``.
    edges : DataFrame or None
        The true corridors, which tell the junctions, if they are known.
    peaks : DataFrame
        The ``mean`` and ``deviation`` of the lags to each next sensor along a corridor.
    sweep : DataFrame or None
        The result of ``sweep_stop_probability``, if the building is simulated.
    is_paper_data : bool
        Whether the log is MERL's.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    note = ""
    if sweep is not None:
        shares = sweep["predicted"]
        note = (
            f"The simulated share follows one constant: it goes from {shares.iloc[0]:.2f} to "
            f"{shares.iloc[-1]:.2f} as the probability of stopping under a sensor goes from "
            f"{shares.index[0]:g} to {shares.index[-1]:g}."
        )
    f1: Any = scores.reindex(columns=["f1"])["f1"]
    by_kind = {}
    if edges is not None:
        degrees = pd.concat([edges["source"], edges["target"]]).value_counts().reindex(hits.index)
        parts = {"corridors": hits[degrees == 2], "junctions": hits[degrees > 2]}
        by_kind = {name: pool_hits(part)["predicted"] for name, part in parts.items() if len(part)}
    steps = peaks[["mean", "deviation"]].diff().dropna()
    return [
        _judge_prediction(PREDICTION_CLAIM, scores, is_paper_data) | {"note": note},
        build_claim(
            GRAPH_CLAIM,
            "F1 of the edges against the true corridors",
            judge_statement(None if pd.isna(f1["gmm"]) else f1["gmm"] >= MIN_EDGE_F1),
            paper="checked by eye",
            paper_method=f1["gmm"],
            our_method=f1["calibrated"],
            baseline=format_values({BASELINE: f1[BASELINE]}),
            note=f"It holds from {MIN_EDGE_F1}.",
        ),
        build_claim(
            "The best sensor predicts nearly all of its events",
            "share of its events that are predicted",
            judge_level(
                PUBLISHED["best sensor"], scores["best sensor"]["gmm"], is_paper_data=is_paper_data
            ),
            paper=PUBLISHED["best sensor"],
            paper_method=scores["best sensor"]["gmm"],
            our_method=scores["best sensor"]["calibrated"],
        ),
        build_claim(
            "Prediction is worse at junctions than along corridors",
            "share of events that are predicted",
            judge_statement(
                by_kind["junctions"] < by_kind["corridors"] if len(by_kind) > 1 else None
            ),
            paper="shown on a map",
            paper_method=format_values(by_kind),
        ),
        build_claim(
            "The peak of the lags moves later and flattens along a corridor",
            "steps to the next sensor that do so",
            judge_statement((steps > 0).all(axis=None) if len(steps) else None),
            paper="all, in Figure 4",
            paper_method=f"{(steps > 0).all(axis=1).sum()} of {len(steps)}",
        ),
    ]


def build_apartment_claims(scores: pd.DataFrame, source: Source) -> list[Claim]:
    """Set the Kyoto apartment beside the paper's claims on MERL.

    Parameters
    ----------
    scores : DataFrame
        ``predicted``, ``chance`` and, if the positions are known, ``near`` and ``near by chance``.
        The rows are ``gmm``, ``calibrated`` and the baseline.
    source : Source
        The apartment's source.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    claims = [
        _judge_prediction(f"{PREDICTION_CLAIM}, in a real apartment", scores, False)
        | {"note": "A home is not the paper's office building."}
    ]
    if "near" in scores:
        near = scores["near"]
        claims.append(
            build_claim(
                f"{GRAPH_CLAIM}, in a real apartment",
                "share of edges that join near sensors",
                judge_statement(near["gmm"] > MIN_NEAR_SHARE, is_comparable=False),
                paper="checked by eye",
                paper_method=near["gmm"],
                our_method=near["calibrated"],
                baseline=format_values(
                    {BASELINE: near[BASELINE], "chance": scores["near by chance"]["gmm"]}
                ),
                note=f"The direction holds above {MIN_NEAR_SHARE}. Share of sensors with an edge, "
                f"{format_values(scores['sensors reached'], '.2f')}.",
            )
        )
    return [claim | {"source": source} for claim in claims]


def _judge_prediction(claim: str, scores: pd.DataFrame, is_paper_data: bool) -> Claim:
    predicted = scores["predicted"]
    return build_claim(
        claim,
        PREDICTION_MEASURE,
        judge_level(PUBLISHED["predicted"], predicted["gmm"], is_paper_data=is_paper_data),
        paper=PUBLISHED["predicted"],
        paper_method=predicted["gmm"],
        our_method=predicted["calibrated"],
        baseline=format_values({"chance": scores["chance"]["gmm"]}),
    )
