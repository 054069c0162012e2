"""``ActivityRecognizer``: name the activity of a sequence (section 3.3).

Features come in groups, and each group has a form for trees and one for a kernel model. The
default averages extra trees with kernel ridge regression: with a dozen examples of an activity they
make different mistakes.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.utils.validation import check_is_fitted

from workbench.recognition import _timing
from workbench.recognition._features import (
    ItemCounts,
    PatternFeatures,
    check_labels,
    check_sequences,
)
from workbench.recognition._kernel import KernelClassifier
from workbench.recognition.preprocess import event_ids
from workbench.sequences import Sequences
from workbench.utils._arrays import compute_segment_ids, find_run_bounds, mark_run_starts
from workbench.utils._clock import NO_TIME, SECOND
from workbench.utils._typing import Array, Floats, Ints
from workbench.utils._validation import check_choice

PAPER_FEATURES = ("start_period", "duration_class", "density", "previous")
RECIPES = {
    "default": ("sensors", "dwell", "time", "order"),
    "paper": ("patterns", *PAPER_FEATURES),
}
GROUPS = (*RECIPES["default"], *RECIPES["paper"])
MAX_ITEMS = 10_000  # each has several columns of features
UNTIMED_GROUPS = ("sensors", "order", "patterns")


class ActivityRecognizer(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify sequences as activities, as a scikit-learn classifier.

    Parameters
    ----------
    recipe : str, default "default"
        ``"default"`` averages extra trees and kernel ridge regression. ``"paper"`` is a random
        forest on typical patterns and the paper's four features. Without times, a recipe uses
        ``patterns`` instead of the features that need them.
    features : sequence, default None
        Feature groups that replace the recipe's: sensors, dwell, time, order, patterns,
        start_period, duration_class, density, previous.
    min_support : float, default 0.8
        The share of a class's sequences that must contain a typical pattern.
    n_estimators : int, default 100
        The number of trees.
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core.
    random_state : int, default 0
        The seed of the random number generator.
    """

    def __init__(
        self,
        recipe: str = "default",
        *,
        features: Sequence[str] | None = None,
        min_support: float = 0.8,
        n_estimators: int = 100,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.recipe = recipe
        self.features = features
        self.min_support = min_support
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any) -> Self:
        """Learn from labelled sequences. Patterns are mined from these alone.

        Parameters
        ----------
        X : Sequences
            The sequences.
        y : array-like of shape (sequences,)
            The label of each sequence.

        Returns
        -------
        Self
            The fitted estimator.
        """
        check_choice("recipe", self.recipe, RECIPES)
        self.classes_, targets = np.unique(check_labels(X, y), return_inverse=True)
        self.groups_ = list(RECIPES[self.recipe] if self.features is None else self.features)
        if self.features is None and X.bounds is None:
            self.groups_ = [g for g in UNTIMED_GROUPS if g in (*self.groups_, "patterns")]
        for group in self.groups_ or [""]:
            check_choice("group of features", group, GROUPS)
        if (item_count := len(np.unique(X.codes))) > MAX_ITEMS:
            raise ValueError(
                f"X has {item_count:,} distinct items; the limit is {MAX_ITEMS:,}. "
                "Pool them with log.rename_events, or select some with log.filter(events=...)."
            )
        self.counts_ = ItemCounts().fit(X)
        self.rarity_ = 1 + np.log((1 + len(X)) / (1 + (self.counts_.transform(X) > 0).sum(0)))
        if "patterns" in self.groups_:
            self.patterns_ = PatternFeatures(self.min_support).fit(
                event_ids(X), self.classes_[targets]
            )
        tables = self._build_features(X)
        if "previous" in self.groups_:
            tables = self._append_previous(
                tables, np.append(targets, -1)[_timing.find_predecessors(X)]
            )
        self.models_ = [
            m.fit(t, targets) for m, t in zip(self._create_models(), tables, strict=False)
        ]
        return self

    def _create_models(self) -> list[Any]:
        forest = {"n_jobs": self.n_jobs, "random_state": self.random_state}
        if self.recipe == "paper" or len(self.classes_) == 1:
            return [RandomForestClassifier(self.n_estimators, **forest)]
        trees = ExtraTreesClassifier(self.n_estimators, max_features=0.1, **forest)
        return [trees, KernelClassifier()]

    def _build_features(self, db: Sequences) -> list[Floats]:
        """The features for trees and for the kernel model, without the previous activity."""
        constant = np.zeros((len(db), 1))  # so that a table is never empty
        pairs = [self._build_group(group, db) for group in self.groups_ if group != "previous"]
        return [np.column_stack([constant, *(pair[side] for pair in pairs)]) for side in (0, 1)]

    def _build_group(self, group: str, db: Sequences) -> tuple[Array, Array]:
        match group:
            case "sensors":
                counts = self.counts_.transform(db)
                weighted = _normalize_rows(np.log1p(counts) * self.rarity_)
                sizes = np.log1p([counts.sum(1), (counts > 0).sum(1)]).T
                return np.hstack([weighted, sizes]), np.hstack([weighted, 0.3 * sizes])
            case "dwell":
                dwell = np.log1p(self.counts_.sum_weights(db, _compute_dwell_ticks(db)) / SECOND)
                return dwell, 0.5 * _normalize_rows(dwell * self.rarity_)
            case "time":  # repeated, or these few columns would seldom be drawn for a split
                repeated = np.tile(_timing.encode_time_for_trees(db), 4)
                return repeated, _timing.encode_time_smoothly(db)
            case "order":
                proximity = self.counts_.compute_edge_proximity(db)
                return proximity, 0.5 * _normalize_rows(proximity)
            case "patterns":
                present = self.patterns_.transform(event_ids(db))
                return present, 0.5 * _normalize_rows(present)
            case "density":
                return _timing.compute_density(db), np.log1p(_timing.compute_density(db))
        codes = (_timing.classify_start if group == "start_period" else _timing.classify_duration)(
            db
        ).codes
        return codes, 0.5 * np.eye(4)[codes]

    def _append_previous(self, tables: list[Floats], previous: Ints) -> list[Floats]:
        """The tables with a column for each previous class. -1 is none."""
        marks = 0.5 * (previous[:, None] == np.arange(len(self.classes_)))
        return [np.hstack([table, marks]) for table in tables]

    def _average_probabilities(self, tables: list[Floats]) -> Floats:
        votes = [m.predict_proba(t) for m, t in zip(self.models_, tables, strict=False)]
        return np.asarray(np.mean(votes, axis=0))

    def predict_proba(self, X: Sequences) -> Floats:
        """Predict class probabilities. The previous activity is the one predicted within ``X``.

        Parameters
        ----------
        X : Sequences
            The sequences.

        Returns
        -------
        ndarray of shape (sequences, classes)
            The probabilities, in the order of ``classes_``.
        """
        check_sequences(X)
        check_is_fitted(self)
        if not len(X):
            return np.zeros((0, len(self.classes_)))
        tables = self._build_features(X)
        if "previous" not in self.groups_:
            return self._average_probabilities(tables)
        # Score each sequence after every possible class at once, then walk through them in time.
        options = np.append(np.arange(len(self.classes_)), -1)
        repeated = [np.repeat(table, len(options), axis=0) for table in tables]
        scores = self._average_probabilities(
            self._append_previous(repeated, np.tile(options, len(X)))
        )
        scores = scores.reshape(len(X), len(options), -1)
        chosen, before = np.zeros_like(scores[:, 0]), _timing.find_predecessors(X)
        for row in np.argsort(_timing.get_bounds(X)[:, 0], kind="stable"):
            chosen[row] = scores[row, -1 if before[row] < 0 else chosen[before[row]].argmax()]
        return chosen

    def predict(self, X: Sequences) -> Array:
        """Predict the most probable activity of each sequence.

        Parameters
        ----------
        X : Sequences
            The sequences.

        Returns
        -------
        ndarray of shape (sequences,)
            The labels.
        """
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])


def _normalize_rows(table: Floats) -> Floats:
    return np.asarray(table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12))


def _compute_dwell_ticks(db: Sequences) -> Ints:
    """How long each event held within its sequence: until its end, else until the next event."""
    sequence = compute_segment_ids(db.lengths)
    close = _timing.get_bounds(db)[sequence, 1]
    assert db.times is not None
    first, last = find_run_bounds(mark_run_starts(sequence, db.positions))
    following = np.repeat(last + 1, last + 1 - first)  # the first row of the next instant
    inside = following < db.offsets[1:][sequence]
    held = np.where(inside, db.times.take(following, mode="clip"), close)
    if db.item_ends is not None:
        held = np.where(db.item_ends == NO_TIME, held, db.item_ends)
    return np.asarray(np.minimum(held, close) - db.times)
