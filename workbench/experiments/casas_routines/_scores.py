"""Score routines against a log's labels, which mining never sees, and against planted truth."""

from collections.abc import Sequence
from statistics import fmean, multimode
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.routines._miner import StreamDVSM
from workbench.routines._tables import build_frame
from workbench.routines.result import Routines
from workbench.simulate.home import FIRST_DAY, Home

NO_LABEL = "no label"
MAX_SCORED_PATTERNS = 30  # a longer list would find activities by chance
LABEL_ALIASES = {"Enter_Home": "Enter/Leave_Home", "Leave_Home": "Enter/Leave_Home"}
LABEL_ALIASES["Other_Activity"] = NO_LABEL
MEALS = ("Breakfast", "Lunch", "Dinner")  # some homes label each apart; the paper does not
LABEL_ALIASES |= {f"{verb}_{meal}": verb for verb in ("Cook", "Eat") for meal in MEALS}
LABEL_ALIASES |= {f"Wash_{meal}_Dishes": "Wash_Dishes" for meal in MEALS}


def label_instances(instances: Sequence[pd.DataFrame], log: EventLog) -> Any:
    """Every pattern's instances, with its ``row`` and the ``label`` of most of their activations.

    All activations from an instance's start to its end have a vote, and "no label" is a label.
    """
    if not instances:
        return pd.DataFrame(columns=["row", "start", "end", "variation", "label"])
    rows = log.symbols.rows[log.symbols.mask_active()]
    given = np.full(len(rows), None) if log.labels is None else np.asarray(log.labels, object)[rows]
    codes, names = pd.factorize(pd.Series(given).fillna(NO_LABEL).replace(LABEL_ALIASES), sort=True)
    running = np.vstack([np.zeros(len(names), int), np.eye(len(names), dtype=int)[codes].cumsum(0)])
    table = pd.concat(
        [each.assign(row=row) for row, each in enumerate(instances)], ignore_index=True
    )
    times = log.clock.to_index(log.times[rows])
    votes = running[times.searchsorted(table["end"], "right")]
    votes = votes - running[times.searchsorted(table["start"])]
    return table.assign(label=names[votes.argmax(axis=1)])


def _label_routines(found: Routines, log: EventLog) -> Any:
    return label_instances([found.instances(row, log) for row in range(len(found))], log)


def compute_label_shares(labelled: pd.DataFrame) -> pd.DataFrame:
    """Each row's commonest ``label`` among the labelled instances, and its ``share`` of them."""
    rows = [
        (row, label := min(multimode(labels)), (labels == label).mean())
        for row, labels in labelled.groupby("row")["label"]
    ]
    return build_frame(rows, {"row": int, "label": "str", "share": float}).set_index("row")


def _compute_consistency(labelled: Any, on_record: Any) -> float:
    """Where commonest labels tie, each counts in equal part."""
    pairs = list(zip(labelled["variation"].tolist(), labelled["label"].tolist(), strict=True))
    own = [multimode(label for name, label in pairs if name == each) for each in on_record]
    own, whole = [labels for labels in own if labels], set(multimode(labelled["label"]))
    agree = [len(whole.intersection(labels)) / len(labels) / len(whole) for labels in own]
    return fmean(agree) if len(agree) > 1 else np.nan


def score_patterns(found: Routines, log: EventLog) -> Any:
    """Each pattern's commonest ``label``, its ``share`` of the instances, and ``consistency``.

    Consistency (Equation 12) is the share of a pattern's variations that have its label, both taken
    on labelled instances. It is missing unless several variations on record have such instances.
    """
    labelled = _label_routines(found, log)
    consistency = {
        row: _compute_consistency(own, found.variations(row)["variation"])
        for row, own in labelled[labelled["label"] != NO_LABEL].groupby("row")
    }
    table = compute_label_shares(labelled).assign(consistency=pd.Series(consistency, dtype=float))
    readable = found.readable().drop(columns=["label", "label_share"], errors="ignore")
    return readable.join(table)


def list_found_activities(scores: pd.DataFrame) -> list[str]:
    """List the activities that label over half the instances of one of the first 30 routines.

    Parameters
    ----------
    scores : DataFrame
        The routines with their ``label``, ``share`` and ``consistency``.

    Returns
    -------
    list of str
        The names, sorted.
    """
    first = scores.head(MAX_SCORED_PATTERNS)
    return sorted(set(first["label"][first["share"] > 0.5]) - {NO_LABEL})


def summarize_scores(scores: pd.DataFrame) -> dict[str, float]:
    """Summarise the scores of a list of routines.

    Parameters
    ----------
    scores : DataFrame
        The routines with their ``label``, ``share`` and ``consistency``.

    Returns
    -------
    dict of float
        Its length, the activities found, and the mean consistency.
    """
    return {
        "patterns": len(scores),
        "activities found": len(list_found_activities(scores)),
        "consistency": scores["consistency"].head(MAX_SCORED_PATTERNS).mean(),
    }


def list_activities(log: EventLog) -> list[str]:
    """List the labelled activities of a log.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    list of str
        The names, sorted.
    """
    given = () if log.labels is None else log.labels.dropna().unique()
    return sorted({LABEL_ALIASES.get(label, label) for label in given} - {NO_LABEL})


def score_planted_routines(found: Routines, home: Home) -> pd.DataFrame:
    """Match routines to the planted activities.

    A pattern is a routine's if that labels more than half of its instances. ``recall`` is the share
    of the routine's activities in which an instance of such a pattern starts or ends.

    Parameters
    ----------
    found : Routines
        The mined routines.
    home : Home
        One home.

    Returns
    -------
    DataFrame
        Each activity's number ``planted``, matching ``rows`` and ``recall``.
    """
    instances = _label_routines(found, home.log)
    share = instances.groupby(["row", "label"])["start"].transform("size")
    own = instances[share > instances.groupby("row")["start"].transform("size") / 2]
    rows = []
    for name, planted in home.activities.groupby("label"):
        matched = own[own["label"] == name]
        times = pd.concat([matched["start"], matched["end"]]).sort_values()
        met = times.searchsorted(planted["end"], "right") > times.searchsorted(planted["start"])
        rows.append((name, len(planted), tuple(map(int, matched["row"].unique())), met.mean()))
    return pd.DataFrame(rows, columns=["routine", "planted", "rows", "recall"]).set_index("routine")


def score_planted_changes(miner: StreamDVSM, home: Home) -> pd.DataFrame:
    """Measure the delay until each planted change is flagged.

    The last week ends with the log. Only an alert of that kind on the routine's patterns counts.

    Parameters
    ----------
    miner : StreamDVSM
        The miner, updated with the home's log.
    home : Home
        One home.

    Returns
    -------
    DataFrame
        The ``days`` from each change to the end of the week that flagged it.
    """
    found, alerts = miner.patterns(), miner.changes()
    names, routines = found.to_frame()["pattern"], score_planted_routines(found, home)
    rows, end = [], (home.log.clock.to_index(home.log.times)[-1] - FIRST_DAY).days + 1
    for change in home.changes:
        own = [names[row] for row in routines["rows"].get(change.routine, ())]
        days = [
            min((week - FIRST_DAY).days + 7, end) - change.day
            for week, kind, pattern in alerts[["week", "kind", "pattern"]].to_numpy()
            if kind == change.kind and pattern in own
        ]
        first = min((delay for delay in days if delay > 0), default=float("nan"))
        rows.append((change.routine, change.kind, change.day, first))
    return pd.DataFrame(rows, columns=["routine", "kind", "day", "days"])
