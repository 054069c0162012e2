"""``ActivitySegmenter``: label each event of a continuous log, with no boundaries given."""

import warnings
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from workbench.events._log import EventLog, check_log
from workbench.events._summary import format_names
from workbench.recognition._context import ContextFeatures
from workbench.recognition._ensemble import EventClassifier
from workbench.recognition._segments import (
    NO_ACTIVITY,
    find_segments,
    resolve_labels,
    tabulate_segments,
)
from workbench.recognition._smoothing import (
    compute_contexts,
    estimate_transitions,
    smooth_causally,
    smooth_offline,
)
from workbench.utils._clock import MINUTE
from workbench.utils._typing import Array, Floats, Ints
from workbench.utils._validation import check_choice, check_count, check_jobs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLASSES = 100
MAX_NEIGHBOUR_DISTANCE = 10 * MINUTE


class ActivitySegmenter(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learn from a labelled log to label each event of another, as a scikit-learn classifier.

    Events without a label form the class ``"No activity"``. Readings, dropouts and events of
    unseen sensors are not features. Each takes the prediction of the nearest other event within
    ten minutes, or else the commonest class.

    Parameters
    ----------
    causal : bool, default False
        If true, an event's label never depends on later events. If false, both sides are used.
    n_estimators : int, default 40
        The number of trees. A long log is trained in batches, each with at least one tree.
    n_jobs : int, default None
        The number of threads for the trees; -1 uses every core.
    random_state : int, default 0
        The seed of the random number generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    """

    def __init__(
        self,
        *,
        causal: bool = False,
        n_estimators: int = 40,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.causal = causal
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: EventLog, y: Any = None) -> Self:
        """Learn the activities of a labelled log.

        Parameters
        ----------
        X : EventLog
            The training log.
        y : array-like of shape (events,), default None
            The label of each event, in the log's order; the log's label column if ``None``.

        Returns
        -------
        Self
            The fitted estimator.
        """
        check_choice("causal", self.causal, (False, True))
        check_jobs(self.n_jobs)
        tree_count = check_count("n_estimators", self.n_estimators)
        codes, classes = pd.factorize(resolve_labels(X, y), sort=True)
        if all(label == NO_ACTIVITY for label in classes):
            raise ValueError("X has no labelled events.")
        if len(classes) > MAX_CLASSES:
            raise ValueError(f"X has {len(classes):,} distinct labels; the limit is {MAX_CLASSES}.")
        self.features_ = ContextFeatures(bool(self.causal)).fit(X)
        stream = self.features_.build_stream(X)
        targets = codes[stream.rows]
        self.classifier_ = EventClassifier(tree_count, self.n_jobs, self.random_state).fit(
            partial(self.features_.transform, stream), targets, len(classes)
        )
        self.transitions_ = estimate_transitions(stream, targets, len(classes))
        self.class_prior_ = np.bincount(codes) / len(codes)
        self.ignored_sensors_ = X.numeric
        self.classes_ = np.asarray(classes)
        return self

    def predict_proba(self, X: EventLog) -> Floats:
        """Predict each event's class probabilities, after smoothing.

        Parameters
        ----------
        X : EventLog
            The log. Its labels are not used.

        Returns
        -------
        ndarray of shape (events, classes)
            The probabilities, in the order of ``classes_``.
        """
        _, smoothed, sources = self._predict_stream(X)
        return np.asarray(smoothed[sources], float)

    def predict(self, X: EventLog) -> Array:
        """Predict each event's activity.

        Parameters
        ----------
        X : EventLog
            The log. Its labels are not used.

        Returns
        -------
        ndarray of shape (events,)
            The labels, in the log's order.
        """
        _, smoothed, sources = self._predict_stream(X)
        return np.asarray(self.classes_[smoothed.argmax(axis=1)[sources]])

    def predict_segments(self, X: EventLog) -> pd.DataFrame:
        """Predict the runs of one activity, those of ``"No activity"`` included.

        Parameters
        ----------
        X : EventLog
            The log. Its labels are not used.

        Returns
        -------
        DataFrame
            ``start`` and ``end`` (the times of the first and last event), ``label``, ``confidence``
            (the label's mean probability before smoothing), ``event_count``, and ``case`` if the
            log has cases.
        """
        unsmoothed, smoothed, sources = self._predict_stream(X)
        codes = smoothed.argmax(axis=1)[sources]
        return tabulate_segments(X, self.classes_[codes], unsmoothed[sources, codes])

    def score(self, X: EventLog, y: Any = None, sample_weight: Any = None) -> float:
        """Compute the accuracy over events.

        Parameters
        ----------
        X : EventLog
            The log.
        y : array-like of shape (events,), default None
            The true label of each event; the log's label column if ``None``.
        sample_weight : array-like of shape (events,), default None
            The weight of each event.

        Returns
        -------
        float
            The share of events that are labelled correctly.
        """
        return float(super().score(X, resolve_labels(X, y), sample_weight))

    def plot(self, X: EventLog, *, ax: "Axes | None" = None) -> "Axes":
        """Plot the predicted segments with one row per day, below the log's own labels if any.

        Parameters
        ----------
        X : EventLog
            The log.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        from workbench.plots._segments import plot_segments

        predicted = self.predict_segments(X)
        expected = None if X.labels is None else find_segments(X)
        return plot_segments(predicted, expected, background=NO_ACTIVITY, ax=ax)

    def _predict_stream(self, log: EventLog) -> tuple[Array, Array, Ints]:
        """Return probabilities before and after smoothing, and their row for each event of ``log``.

        The rows are the events of known channels, and then the class prior.
        """
        check_log(log)
        check_is_fitted(self, "classes_")
        unseen = set(log.events.unique()) - self.features_.sensors_ - self.ignored_sensors_
        if unseen := unseen - log.numeric:
            message = f"Sensors not seen in fit are ignored: {format_names(sorted(unseen))}."
            warnings.warn(message, stacklevel=3)
        stream, causal = self.features_.build_stream(log), self.features_.causal
        unsmoothed = self.classifier_.predict_proba(
            partial(self.features_.transform, stream), len(stream)
        )
        smooth = smooth_causally if causal else smooth_offline
        smoothed = smooth(unsmoothed, self.transitions_, compute_contexts(stream))
        unsmoothed = np.vstack([unsmoothed, self.class_prior_], dtype=np.float32)
        smoothed = np.vstack([smoothed, self.class_prior_], dtype=np.float32)
        return unsmoothed, smoothed, _find_nearest_known(log, stream.rows, causal)


def _find_nearest_known(log: EventLog, known_rows: Ints, causal: bool) -> Ints:
    """Return for each event the index in ``known_rows`` of the nearest one of its case, or -1."""
    nearest = np.full(len(log), -1)
    if not len(known_rows):
        return nearest
    keys = log.case_codes * len(log) + np.arange(len(log))
    previous = np.searchsorted(keys[known_rows], keys, "right") - 1
    best_distances = np.full(len(log), MAX_NEIGHBOUR_DISTANCE + 1)
    for candidates in [previous] if causal else [previous, previous + 1]:
        rows = known_rows.take(candidates, mode="clip")
        distances = np.abs(log.times[rows] - log.times)
        is_valid = (candidates >= 0) & (candidates < len(known_rows))
        is_nearer = is_valid & (log.case_codes[rows] == log.case_codes)
        is_nearer &= distances < best_distances
        nearest[is_nearer], best_distances[is_nearer] = candidates[is_nearer], distances[is_nearer]
    return nearest
