"""Activity F1 of a list of routines, and the baseline of clustered sensor bouts.

An instance matches an annotated span that covers at least half of it. A pattern's precision for an
activity is the share of its instances that match, and its recall the share of the spans matched.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from workbench.events._log import EventLog
from workbench.experiments.casas_routines._scores import MAX_SCORED_PATTERNS
from workbench.routines.result import Routines
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import MINUTE, NO_TIME, SECOND

MIN_SPANS = 7  # of an activity, for it to be scored
UNSCORED_LABEL = "Other_Activity"
MAX_BOUT_GAP = 2 * MINUTE
MAX_ACTIVATION = 10 * MINUTE  # of one with no end time
BOUTS_PER_CLUSTER = 20
MAX_CLUSTERS = 2  # of one sensor's bouts; 3 and 4 give a lower mean F1 on real homes


def list_label_spans(log: EventLog) -> pd.DataFrame:
    """List the runs of consecutive events that have one label.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    DataFrame
        Columns ``start``, ``end`` and ``label``, with no rows if the log has no labels.
    """
    labels = pd.Categorical([None] * len(log)) if log.labels is None else log.labels
    first, last = find_run_bounds(mark_run_starts(labels.codes))
    times = log.clock.to_index(log.times)
    spans = {"start": times[first], "end": times[last], "label": np.asarray(labels[first], object)}
    return pd.DataFrame(spans).dropna(ignore_index=True)


def list_instances(found: Routines, log: EventLog) -> list[pd.DataFrame]:
    """Find the instances of the first 30 routines.

    Parameters
    ----------
    found : Routines
        The mined routines.
    log : EventLog
        The event log.

    Returns
    -------
    list of DataFrame
        Each routine's occurrences, with ``start`` and ``end``.
    """
    return [found.occurrences(row, log) for row in range(min(len(found), MAX_SCORED_PATTERNS))]


def score_activities(instances: Sequence[pd.DataFrame], spans: pd.DataFrame) -> pd.Series:
    """Compute each activity's best F1 over the first 30 patterns.

    Parameters
    ----------
    instances : sequence of DataFrame
        The ``start`` and ``end`` of each pattern's instances.
    spans : DataFrame
        The annotated activities: ``start``, ``end`` and ``label``.

    Returns
    -------
    Series
        The F1 of each activity with at least seven spans. Their mean is the activity F1.
    """
    patterns = [
        _get_bounds(each)[..., None] for each in instances[:MAX_SCORED_PATTERNS] if len(each)
    ]
    scores = {}
    for label, own in spans[spans["label"] != UNSCORED_LABEL].groupby("label", observed=True):
        if len(own) >= MIN_SPANS:
            (span_starts, span_ends), scores[label] = _get_bounds(own), 0.0
            for starts, ends in patterns:
                overlaps = np.minimum(ends, span_ends) - np.maximum(starts, span_starts)
                matches = 2 * overlaps >= ends - starts  # (instances, spans)
                precision, recall = matches.any(axis=1).mean(), matches.any(axis=0).mean()
                f1 = 2 * precision * recall / (precision + recall or 1)
                scores[label] = max(scores[label], f1)
    return pd.Series(scores, dtype=float, name="F1").rename_axis("activity")


def _get_bounds(table: pd.DataFrame) -> np.ndarray:
    """The starts and ends as numbers, of shape (2, rows)."""
    columns = table["start"], table["end"]
    return np.array(
        [c.dt.as_unit("us").astype("int64") if c.dtype.kind == "M" else c for c in columns]
    )


def find_sensor_bouts(log: EventLog, random_state: int = 0) -> list[pd.DataFrame]:
    """Cluster each sensor's bouts by time of day and log duration: the baseline.

    A bout joins activations that are under two minutes apart. Each lasts until its end if it has
    one, else until the next activation, ten minutes at most.

    Parameters
    ----------
    log : EventLog
        The event log.
    random_state : int, default 0
        The seed of the Gaussian mixtures.

    Returns
    -------
    list of DataFrame
        The ``start`` and ``end`` of the bouts in the 30 clusters with the most time.
    """
    is_active = log.symbols.mask_active()
    rows, codes = log.symbols.rows[is_active], log.symbols.codes[is_active]
    times = log.times[rows]
    stops = np.minimum(np.append(times[1:], times[-1:]), times + MAX_ACTIVATION)
    if log.ends is not None:
        stops = np.where(log.ends[rows] == NO_TIME, stops, log.ends[rows])
    clusters = []
    for code in np.unique(codes):
        own_times, own_stops = times[codes == code], np.maximum.accumulate(stops[codes == code])
        first, last = find_run_bounds(np.r_[True, own_times[1:] - own_stops[:-1] >= MAX_BOUT_GAP])
        starts, ends = own_times[first], own_stops[last]
        angles = log.clock.to_hours(starts) * np.pi / 12
        ids = _cluster_bouts(
            np.c_[np.cos(angles), np.sin(angles), np.log1p((ends - starts) / SECOND)], random_state
        )
        clusters += [np.array([starts, ends])[:, ids == each] for each in np.unique(ids)]
    clusters.sort(key=lambda bounds: (bounds[0] - bounds[1]).sum())
    return [
        pd.DataFrame({"start": log.clock.to_index(starts), "end": log.clock.to_index(ends)})
        for starts, ends in clusters[:MAX_SCORED_PATTERNS]
    ]


def _cluster_bouts(features: np.ndarray, random_state: int) -> np.ndarray:
    """The cluster of each bout, in the Gaussian mixture with the lowest BIC."""
    max_count = min(MAX_CLUSTERS, len(np.unique(features, axis=0)) // BOUTS_PER_CLUSTER)
    if max_count < 2:
        return np.zeros(len(features), int)
    mixtures = (
        GaussianMixture(count, covariance_type="diag", reg_covar=0.1, random_state=random_state)
        for count in range(1, max_count + 1)
    )
    best = min((each.fit(features) for each in mixtures), key=lambda each: each.bic(features))
    return np.asarray(best.predict(features))
