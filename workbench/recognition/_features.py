"""Transformers from sequences to features: typical patterns, and sensor counts."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from workbench.events._log import EventLog
from workbench.patterns import format_pattern
from workbench.recognition._channels import ChannelIndex
from workbench.sequences import Sequences
from workbench.sequential._matching import Matcher
from workbench.sequential._mine import sequential_patterns
from workbench.utils._typing import Array, Floats, Ints
from workbench.utils._validation import check_count, resolve_min_count


def check_sequences(db: object) -> None:
    """Raise ``TypeError`` unless ``db`` is a ``Sequences``."""
    if isinstance(db, EventLog):
        raise TypeError(
            "X must be Sequences with known boundaries, got an EventLog. To label the events of "
            "a continuous log, use ActivitySegmenter; otherwise pass log.sequences(spans=...)."
        )
    if not isinstance(db, Sequences):
        raise TypeError(
            f"X must be Sequences, got {type(db).__name__}. "
            "Use log.sequences(...) or Sequences.from_lists(...)."
        )


def check_labels(db: Sequences, y: Any) -> Array:
    """One label for each sequence, as an array."""
    check_sequences(db)
    labels = np.asarray(y)
    if labels.shape != db.shape or not len(db):
        raise ValueError(f"There are {len(db)} sequences and {labels.size} labels. Give one each.")
    if pd.isna(labels).any():
        raise ValueError(f"Sequence {np.argmax(pd.isna(labels))} has no label.")
    return labels


class PatternFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Transform sequences into one indicator column for each typical pattern.

    A pattern is typical of a class if it is in a share ``min_support`` of its sequences, and in
    at least two. Each class gives its ``per_class`` commonest. With no labels, all is one class.

    Parameters
    ----------
    min_support : float, default 0.8
        The share of a class's sequences that must contain a typical pattern.
    max_length : int, default None
        The maximum number of items in a pattern; ``None`` sets no limit.
    per_class : int, default 50
        The maximum number of patterns for each class.

    Examples
    --------
    >>> db = Sequences.from_lists(["ab", "acb", "ba", "bca"])
    >>> features = PatternFeatures().fit(db, ["in", "in", "out", "out"])
    >>> features.get_feature_names_out().tolist()
    ['a', 'b', 'a → b', 'b → a']
    """

    def __init__(
        self, min_support: float = 0.8, max_length: int | None = None, per_class: int = 50
    ) -> None:
        self.min_support = min_support
        self.max_length = max_length
        self.per_class = per_class

    def fit(self, X: Sequences, y: Any = None) -> Self:
        """Mine each class. ``typical_`` holds the patterns by class, and ``patterns_`` all of them.

        Parameters
        ----------
        X : Sequences
            The sequences.
        y : array-like of shape (sequences,), default None
            The label of each sequence.

        Returns
        -------
        Self
            The fitted transformer.
        """
        labels = check_labels(X, np.zeros(len(X), int) if y is None else y)
        top = check_count("per_class", self.per_class)
        self.typical_ = {}
        for label in np.unique(labels):
            members = X[labels == label]
            min_count = max(2, resolve_min_count(len(members), self.min_support, None))
            found = sequential_patterns(
                members, min_count=min_count, top_k=top, max_length=self.max_length
            )
            self.typical_[label] = found.to_frame()["pattern"].tolist()
        self.patterns_ = list(dict.fromkeys(p for each in self.typical_.values() for p in each))
        return self

    def transform(self, X: Sequences) -> Floats:
        """Test which sequences contain each pattern.

        Parameters
        ----------
        X : Sequences
            The sequences.

        Returns
        -------
        ndarray of shape (sequences, patterns)
            1 where the sequence contains the pattern, else 0.
        """
        check_sequences(X)
        check_is_fitted(self)
        matcher, present = Matcher(X), np.zeros((len(X), len(self.patterns_)))
        for column, pattern in enumerate(self.patterns_):
            present[matcher.match_pattern(pattern)[0], column] = 1
        return present

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the column names.

        Parameters
        ----------
        input_features : None, default None
            Unused; scikit-learn passes it.

        Returns
        -------
        ndarray of str
            The patterns as text.
        """
        return np.array([format_pattern(pattern) for pattern in self.patterns_], object)


class ItemCounts(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """How often each item that was seen in training occurs in each sequence."""

    def fit(self, X: Sequences, y: Any = None) -> Self:
        """Learn the items."""
        self.items_ = pd.Index(X.names, dtype=object)[np.unique(X.codes)]
        return self

    def transform(self, X: Sequences) -> Floats:
        """Return the counts, shape (sequences, items)."""
        return np.diff(self._index_items(X)[1]).T.astype(float)

    def sum_weights(self, X: Sequences, weights: Ints) -> Ints:
        """Return each item's sum of one weight per row of ``X``, shape (sequences, items)."""
        index, cursors = self._index_items(X)
        return np.diff(index.compute_prefix_sums(weights)[cursors]).T

    def compute_edge_proximity(self, X: Sequences) -> Floats:
        """Return 1 / (1 + itemsets) from the start to each item, then from each item to the end.

        The shape is (sequences, 2 * items). An absent item has 0.
        """
        index, cursors = self._index_items(X)
        positions = np.append(X.positions, 0)  # index -1 is valid even if X has no rows
        from_start = positions[index.find_next(cursors[:, :-1])]
        to_end = positions[X.offsets[1:] - 1] - positions[index.find_previous(cursors[:, 1:])]
        present = np.diff(cursors) > 0
        return np.vstack([present / (1 + from_start), present / (1 + np.abs(to_end))]).T

    def _index_items(self, X: Sequences) -> tuple[ChannelIndex, Ints]:
        """Return the index of the known items, and its cursors at the sequences' offsets."""
        channels = self.items_.get_indexer(pd.Index(X.names, dtype=object))[X.codes]
        index = ChannelIndex(channels, len(self.items_))
        return index, index.find_cursors(X.offsets)
