"""Temporal concepts, and ontologies of them as approximate reasoning schemes (section 3).

A concept is a question about a window. Its classifier reads temporal patterns, the answers of the
concepts below it, or both, and is learnt from answers given for some windows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.behaviour.temporal import Pattern, pattern_table
from workbench.behaviour.windows import Windows
from workbench.roughsets._classifier import RoughSetClassifier
from workbench.roughsets._codes import pick_representatives
from workbench.roughsets.approximations import indiscernibility
from workbench.utils._parameters import ParameterMixin
from workbench.utils._typing import Array, Floats
from workbench.utils._validation import check_choice

ANSWERS = YES, NO, DOES_NOT_CONCERN = "Yes", "No", "Does not concern"
ELSEWHERE = "elsewhere"  # the node of a window in which none of a graph's concepts holds


@dataclass(frozen=True)
class Concept:
    """A temporal concept: a question about a window, answered from patterns and lower concepts.

    Parameters
    ----------
    name : hashable
        The concept's name.
    patterns : sequence, default ()
        The temporal patterns.
    below : sequence, default ()
        The names of the concepts whose answers it reads.
    """

    name: Any
    patterns: Sequence[Pattern] = ()
    below: Sequence[Any] = ()


def answer(holds: Any, concerns: Any = True) -> "pd.Categorical[Any]":
    """Encode training answers.

    Parameters
    ----------
    holds : array-like of bool
        Whether the concept holds in each window.
    concerns : array-like of bool, default True
        Whether the concept applies to each window.

    Returns
    -------
    Categorical
        Yes, No or Does not concern, for each window.
    """
    return pd.Categorical.from_codes(
        np.where(concerns, np.where(holds, 0, 1), 2), pd.Index(ANSWERS)
    )


class Ontology(ParameterMixin):
    """A hierarchy of concepts, learnt from the bottom up.

    Parameters
    ----------
    concepts : iterable
        The concepts, in any order.
    classifier : RoughSetClassifier, default None
        The classifier that is cloned for each concept.
    """

    def __init__(
        self, concepts: Iterable[Concept], classifier: RoughSetClassifier | None = None
    ) -> None:
        self.concepts = concepts = tuple(concepts)
        named = {concept.name: concept for concept in concepts}
        if len(named) < len(concepts):
            raise ValueError("Two concepts have the same name. Rename one.")
        for concept in concepts:
            if not concept.patterns and not concept.below:
                raise ValueError(f'"{concept.name}" reads nothing. Give it patterns or below=.')
            for name in concept.below:
                check_choice("concept", name, named)
        try:
            order = list(TopologicalSorter({c.name: c.below for c in concepts}).static_order())
        except CycleError as error:
            raise ValueError(
                f"Concepts lie below each other in a circle: {error.args[1]}"
            ) from None
        self._sorted_concepts = [named[name] for name in order]
        self.classifier = classifier or RoughSetClassifier(n_covers=3, extra_cuts=0, max_rows=None)
        self.classifiers_: dict[Any, RoughSetClassifier] = {}

    def fit(self, windows: Windows, answers: Any) -> Self:
        """Learn every concept from the predictions of those below it, errors included.

        Parameters
        ----------
        windows : Windows
            The time windows.
        answers : DataFrame
            One column for each concept, of booleans or values from ``answer``. Missing values are
            skipped.

        Returns
        -------
        Self
            The fitted ontology.
        """
        answers = pd.DataFrame(answers)
        if len(answers) != len(windows):
            raise ValueError(f"There are {len(windows)} windows but {len(answers)} answers.")
        patterns, found, learnt = self._compute_patterns(windows), dict[Any, Any](), {}
        for concept in self._sorted_concepts:
            check_choice("column of answers", concept.name, answers.columns)
            given = answers[concept.name].astype(object).replace({True: YES, False: NO})
            known = given.notna().to_numpy()
            if not known.any():
                raise ValueError(f'No window has an answer for "{concept.name}".')
            for value in given[known].unique():
                check_choice(f'answer to "{concept.name}":', value, ANSWERS)
            table = _build_concept_table(concept, patterns, found)
            learnt[concept.name] = clone(self.classifier).fit(
                table[known], given[known].to_numpy(str)
            )
            found[concept.name] = _predict_concept(learnt[concept.name], table)[0]
        self.classifiers_ = learnt
        return self

    def predict(
        self, windows: Windows, nodes: Sequence[Any] = (), *, force: bool = False
    ) -> pd.DataFrame:
        """Predict each concept's answer in each window.

        Parameters
        ----------
        windows : Windows
            The time windows.
        nodes : sequence, default ()
            Concepts of which the column ``node`` names the most certain. It is ``"elsewhere"`` if
            all are denied, and missing if that is unknown.
        force : bool, default False
            Always choose the most probable node, for graphs that cover every situation.

        Returns
        -------
        DataFrame
            One column for each concept, missing where no rule matches; and ``node`` if requested.
        """
        if not self.classifiers_:
            raise ValueError("This ontology has not learnt its concepts. Call fit first.")
        for node in nodes:
            check_choice("concept", node, self.classifiers_)
        patterns, found, degrees = self._compute_patterns(windows), dict[Any, Any](), {}
        for concept in self._sorted_concepts:
            table = _build_concept_table(concept, patterns, found)
            found[concept.name], degrees[concept.name] = _predict_concept(
                self.classifiers_[concept.name], table
            )
        answers = pd.DataFrame(found)
        if not len(nodes):
            return answers
        holds = np.array([force | (found[node] == YES) for node in nodes])
        surest = np.where(holds, [degrees[node] for node in nodes], -1).argmax(axis=0)
        otherwise = np.where(answers[list(nodes)].isna().any(axis=1), -1, len(nodes))
        codes = np.where(holds.any(axis=0), surest, otherwise)
        return answers.assign(node=pd.Categorical.from_codes(codes, pd.Index([*nodes, ELSEWHERE])))

    def _compute_patterns(self, windows: Windows) -> Any:
        return pattern_table(
            windows, (p for concept in self._sorted_concepts for p in concept.patterns)
        )


def _build_concept_table(concept: Concept, patterns: Any, found: dict[Any, Any]) -> Any:
    """The concept's temporal pattern table."""
    own = {pattern.name: patterns[pattern.name] for pattern in concept.patterns}
    return pd.DataFrame(own | {f'"{name}"': found[name] for name in concept.below})


def _predict_concept(classifier: RoughSetClassifier, table: Any) -> tuple[Any, Floats]:
    """The answers, and the share of votes for Yes. Equal rows are asked about once."""
    if table.empty:
        return answer([]), np.zeros(0)
    classes = indiscernibility(table)
    shares, covered = classifier.count_votes(table.iloc[pick_representatives(classes)])
    codes: Array = pd.Index(ANSWERS).get_indexer(pd.Index(classifier.classes_))[
        shares.argmax(axis=1)
    ]
    answers = pd.Categorical.from_codes(np.where(covered, codes, -1)[classes], pd.Index(ANSWERS))
    return answers, (shares @ (classifier.classes_ == YES))[classes]
