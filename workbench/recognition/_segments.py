"""Segments, which are the runs of one label in a log, and the scores of a segmentation."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from workbench.events._log import EventLog, check_log
from workbench.recognition._context import MAX_GAP
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Bools, Floats, Ints

NO_ACTIVITY = "No activity"


def resolve_labels(log: EventLog, labels: Any) -> Array:
    """Return ``labels``, or the log's if ``None``, with ``NO_ACTIVITY`` for the missing ones."""
    check_log(log)
    if labels is None and log.labels is None:
        raise ValueError(
            "The log has no label column. Read it with label=..., or pass one label per event."
        )
    values = np.asarray(log.labels if labels is None else labels)
    if values.shape != (len(log),):
        raise ValueError(f"Expected one label per event ({len(log)}), got shape {values.shape}.")
    codes, names = pd.factorize(values)
    if (codes >= 0).all():
        return values
    return np.array([*map(str, names), NO_ACTIVITY], object)[codes]


def sort_recordings(log: EventLog) -> tuple[Ints, Bools]:
    """Return the rows in case order, and a mask of those that start a case or follow a long gap."""
    rows = np.argsort(log.case_codes, kind="stable")
    starts = mark_run_starts(log.case_codes[rows])
    starts[1:] |= np.diff(log.times[rows]) >= MAX_GAP
    return rows, starts


def tabulate_segments(log: EventLog, labels: Array, confidences: Floats | None) -> pd.DataFrame:
    """Return one row per run of ``labels``, with the mean of ``confidences`` if given."""
    rows, starts = sort_recordings(log)
    first, last = find_run_bounds(starts | mark_run_starts(labels[rows]))
    sizes = last + 1 - first
    table = {
        "start": log.clock.to_index(log.times[rows[first]]),
        "end": log.clock.to_index(log.times[rows[last]]),
        "label": labels[rows[first]],
    }
    if confidences is not None:
        table["confidence"] = np.add.reduceat(confidences[rows], first, dtype=float) / sizes
    table["event_count"] = sizes
    if log.cases is not None:
        table["case"] = log.get_case_names(log.case_codes[rows[first]])
    return pd.DataFrame(table).iloc[np.argsort(rows[first])].reset_index(drop=True)


def find_segments(log: EventLog, labels: Any = None) -> pd.DataFrame:
    """List the runs of one label. A run also ends at a new case, and at a gap of a day or more.

    Parameters
    ----------
    log : EventLog
        The event log.
    labels : array-like of shape (events,), default None
        The label of each event; the log's own if ``None``. A missing one is ``"No activity"``.

    Returns
    -------
    DataFrame
        ``start`` and ``end`` (the times of the first and last event), ``label``, ``event_count``,
        and ``case`` if the log has cases.
    """
    return tabulate_segments(log, resolve_labels(log, labels), None)


def score_segmentation(log: EventLog, predicted: Any, expected: Any = None) -> pd.Series:
    """Score predicted labels by event and by segment.

    Parameters
    ----------
    log : EventLog
        The event log.
    predicted : array-like of shape (events,)
        The predicted label of each event. A missing one is ``"No activity"``.
    expected : array-like of shape (events,), default None
        The true label of each event; the log's own if ``None``.

    Returns
    -------
    Series
        ``accuracy`` and ``macro_f1`` over events, with ``"No activity"`` as a class.
        ``segment_f1`` over the other segments: a predicted and a true one match if they have the
        same label and share more than half of the union of their events. ``segment_ratio`` is the
        number of predicted segments divided by the number of true ones.
    """
    labels = [resolve_labels(log, expected), resolve_labels(log, predicted)]
    if not len(log):
        raise ValueError("log has no events to score.")
    rows, starts = sort_recordings(log)
    flat_codes, names = pd.factorize(np.concatenate([each[rows] for each in labels]))
    codes: Ints = flat_codes.reshape(2, -1)
    true_codes, predicted_codes = codes
    is_activity = np.array([name != NO_ACTIVITY for name in names])
    run_starts = [starts | mark_run_starts(each) for each in codes]
    segment_ids = [np.cumsum(each) - 1 for each in run_starts]
    # Each run of the two segmentations together is the intersection of one pair of segments.
    first, last = find_run_bounds(run_starts[0] | run_starts[1])
    intersections = last + 1 - first
    unions = sum(np.bincount(ids)[ids[first]] for ids in segment_ids) - intersections
    is_correct = true_codes == predicted_codes
    is_match = (is_correct & is_activity[true_codes])[first] & (2 * intersections > unions)
    activity_count = is_activity[codes[np.array(run_starts)]].sum()
    return pd.Series(
        {
            "accuracy": is_correct.mean(),
            "macro_f1": f1_score(true_codes, predicted_codes, average="macro"),
            "segment_f1": 2 * is_match.sum() / activity_count if activity_count else np.nan,
            "segment_ratio": run_starts[1].sum() / run_starts[0].sum(),
        }
    )
