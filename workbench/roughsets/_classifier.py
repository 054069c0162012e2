"""``RoughSetClassifier``: discretise, decompose, cover each part with minimal rules, and vote.

This is the scheme of the RSES system, on which Bazan, Peters and Skowron (2005) build.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from workbench.roughsets._codes import as_frame, count_pairs
from workbench.roughsets._covering import RuleInducer
from workbench.roughsets._decomposition import Part, Template, decompose_table
from workbench.roughsets._descriptors import (
    Columns,
    Descriptors,
    count_rows,
    pack_rows,
    read_column,
)
from workbench.roughsets.discretise import find_column_cuts, find_cuts, is_numeric
from workbench.roughsets.rules import Rule
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Bools, Floats, Ints
from workbench.utils._validation import check_choice, check_count, check_share

COLUMN_SHARE = 0.3  # of the columns that a step chooses among, in covers after the first
TEMPLATE_DEPTH = 5  # how often each numeric column is halved to give templates


class RoughSetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify by the votes of minimal decision rules, as a scikit-learn classifier.

    Parameters
    ----------
    n_covers : int, default 10
        The number of rule sets that each cover the table. One is easiest to read; more are more
        accurate.
    min_confidence : float, default 1.0
        The minimum share of a rule's rows that have its decision.
    min_count : int, default 1
        The minimum number of rows that support a rule.
    depth : int, default 4
        The number of times that each numeric column is first bisected on its own.
    extra_cuts : int, default 100
        The maximum number of further cuts, which separate rows still in conflict; ``None`` sets no
        limit.
    grouping : bool, default True
        Allow a condition to name several values.
    max_rows : int, default 5000
        A larger table is decomposed; ``None`` disables decomposition.
    voting : str, default "support"
        Weight rules by their ``"support"``, or make them ``"equal"``.
    abstain : label, default None
        The prediction for a row that no rule matches. ``None`` predicts the most frequent class.
    random_state : int or RandomState, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> table = pd.DataFrame({"sky": ["sun", "sun", "rain", "snow"], "wind": [1, 9, 2, 3]})
    >>> model = RoughSetClassifier(n_covers=1).fit(table, ["go", "go", "stay", "stay"])
    >>> print(model.describe())
    If sky is sun, then go (2 of 2 rows)
    If sky is rain or snow, then stay (2 of 2 rows)
    """

    def __init__(
        self,
        *,
        n_covers: int = 10,
        min_confidence: float = 1.0,
        min_count: int = 1,
        depth: int = 4,
        extra_cuts: int | None = 100,
        grouping: bool = True,
        max_rows: int | None = 5000,
        voting: str = "support",
        abstain: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_covers = n_covers
        self.min_confidence = min_confidence
        self.min_count = min_count
        self.depth = depth
        self.extra_cuts = extra_cuts
        self.grouping = grouping
        self.max_rows = max_rows
        self.voting = voting
        self.abstain = abstain
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn ``rules_``. Indiscernible rows are covered as their most frequent class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.
        y : array-like of shape (rows,)
            The class of each row.

        Returns
        -------
        Self
            The fitted estimator.
        """
        check_count("n_covers", self.n_covers)
        check_count("min_count", self.min_count)
        check_share("min_confidence", self.min_confidence)
        check_choice("voting", self.voting, ["support", "equal"])
        columns = self._read_columns(X, reset=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(next(iter(columns.values())), y)
        if pd.isna(y).any():
            raise ValueError(f"y has no class in row {pd.isna(y).argmax()}. Drop such rows.")
        check_classification_targets(y)
        self.classes_, target = np.unique(y, return_inverse=True)
        if self.abstain is not None and self.abstain in self.classes_.tolist():
            raise ValueError(f"abstain={self.abstain!r} is one of the classes. Choose another.")

        templates = [Template()]
        if self.max_rows is not None and len(y) > check_count("max_rows", self.max_rows):
            numeric = [name for name in columns if self.numeric_[name]]
            cuts = {
                name: find_column_cuts(columns[name], target, TEMPLATE_DEPTH) for name in numeric
            }
            templates = list(decompose_table(Descriptors(columns, cuts), target, self.max_rows))
        random = check_random_state(self.random_state)
        self.parts_ = [
            self._fit_part(template, columns, target, random)
            for template in track_progress(templates, "Learning rules")
        ]
        self.rules_ = [rule for part in self.parts_ for rule in part.rules]
        return self

    def predict(self, X: Any) -> Array:
        """Predict the class with the most votes; the first in a tie.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.

        Returns
        -------
        ndarray of shape (rows,)
            The classes.
        """
        shares, covered = self.count_votes(X)
        answers: Array = self.classes_[shares.argmax(axis=1)]
        if self.abstain is None:
            return answers
        blank = np.asarray(self.abstain)
        alike = blank.dtype.kind == answers.dtype.kind or {
            blank.dtype.kind,
            answers.dtype.kind,
        } <= set("iuf")
        return np.where(covered, answers if alike else answers.astype(object), blank.item())

    def predict_proba(self, X: Any) -> Floats:
        """Compute each class's share of the votes, which is not a calibrated probability.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.

        Returns
        -------
        ndarray of shape (rows, classes)
            The shares.
        """
        return self.count_votes(X)[0]

    def coverage(self, X: Any) -> float:
        """Measure the coverage of the rules.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.

        Returns
        -------
        float
            The share of rows that some rule matches.
        """
        return float(self.count_votes(X)[1].mean())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the accuracy, in which an abstention counts as wrong.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.
        y : array-like of shape (rows,)
            The class of each row.
        sample_weight : array-like of shape (rows,), default None
            The weight of each row.

        Returns
        -------
        float
            The share of all rows that are predicted correctly.
        """
        answers, y = self.predict(X), column_or_1d(y)
        check_consistent_length(answers, y)
        return float(np.average(answers == y, weights=sample_weight))

    def count_votes(self, X: Any) -> tuple[Floats, Bools]:
        """Count the votes of the matching rules.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The attributes: numbers, text and missing values.

        Returns
        -------
        tuple of ndarray
            The shares, of shape (rows, classes), and whether any rule matched each row.
        """
        check_is_fitted(self)
        columns = self._read_columns(X, reset=False)
        rows = len(next(iter(columns.values())))
        votes, covered = np.zeros((rows, len(self.classes_))), np.zeros(rows, bool)
        for part in self.parts_:
            inside = part.template.match_rows(columns)
            tally = part.count_votes({name: values[inside] for name, values in columns.items()})
            covered[inside] = tally.any(axis=1)
            votes[inside] = np.where(covered[inside, None], tally, part.sizes)
        return votes / votes.sum(axis=1, keepdims=True), covered

    def describe(self, top: int | None = None) -> str:
        """Format the rules, in descending order of support.

        Parameters
        ----------
        top : int, default None
            The number of rules of each part; all if ``None``.

        Returns
        -------
        str
            One rule a line.
        """
        check_is_fitted(self)
        lines = []
        for part in self.parts_:
            lines += [f"Where {part.template}:"] if part.template.steps else []
            lines += ["  " * bool(part.template.steps) + str(rule) for rule in part.rules[:top]]
        return "\n".join(lines)

    def _read_columns(self, X: Any, *, reset: bool) -> Columns:
        if isinstance(X, pd.DataFrame) and X.size:
            validate_data(self, as_frame(X), reset=reset, skip_check_array=True)
        else:
            # NumPy would turn a list of mixed rows into text.
            cells = np.array(X, object) if isinstance(X, list) else X
            X = pd.DataFrame(
                validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False)
            )
        X = X.infer_objects()
        if reset:
            names = getattr(self, "feature_names_in_", [f"x{c}" for c in range(X.shape[1])])
            self.numeric_ = dict(zip(names, (is_numeric(c) for _, c in X.items()), strict=True))
        pairs = zip(self.numeric_.items(), X.items(), strict=True)
        return {name: read_column(name, column, numeric) for (name, numeric), (_, column) in pairs}

    def _fit_part(self, template: Template, columns: Columns, target: Ints, random: Any) -> Part:
        inside = template.match_rows(columns)
        columns, target = {name: values[inside] for name, values in columns.items()}, target[inside]
        cuts = find_cuts(columns, target, depth=self.depth, extra_cuts=self.extra_cuts)
        descriptors = Descriptors(columns, cuts)
        classes, decisions = descriptors.classes, len(self.classes_)
        counts = count_pairs(classes, target, (classes.max() + 1, decisions))
        commonest = counts.argmax(axis=1)[classes]
        coverer = RuleInducer(descriptors, commonest, self.min_confidence, self.grouping, random)
        members = pack_rows(target == np.arange(decisions)[:, None])
        found = {}
        for cover in range(self.n_covers):
            for conditions, (decision, rows) in coverer.cover_table(
                COLUMN_SHARE if cover else 1
            ).items():
                matched = count_rows(members & rows)
                if matched[decision] >= self.min_count:
                    name = self.classes_.tolist()[decision]
                    rule = Rule(conditions, name, int(matched[decision]), int(matched.sum()))
                    found[rule] = matched / (rule.matched if self.voting == "equal" else 1)
        rules = sorted(found, key=lambda rule: (-rule.support, len(rule.conditions)))
        votes = np.array([found[rule] for rule in rules]).reshape(len(rules), decisions)
        return Part(template, rules, votes, counts.sum(axis=0))
