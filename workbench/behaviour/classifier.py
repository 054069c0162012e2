"""A behavioural graph as a classifier of sequences of windows: BP and BP-E (sections 6 to 8)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.behaviour._elimination import Elimination, Indicator, fit_eliminations
from workbench.behaviour.graph import BehaviouralGraph
from workbench.utils._parameters import ParameterMixin
from workbench.utils._typing import Bools, Ints
from workbench.utils._validation import check_choice, check_count

# about how many sequences without the behaviour measure what a rule saves
NEGATIVE_SAMPLE_SIZE = 3000


class BehaviourClassifier(ParameterMixin):
    """Classify sequences of windows by whether they complete a graph's behaviour (BP).

    After ``learn_to_eliminate`` it is BP-E, and stops reading once a rule eliminates a sequence.

    Parameters
    ----------
    graph : BehaviouralGraph
        The behavioural graph.
    tolerance : int, default 1
        The maximum number of consecutive misclassified windows that a path may contain.
    """

    def __init__(self, graph: BehaviouralGraph, tolerance: int = 1) -> None:
        if not graph.through:
            raise ValueError("Say which nodes complete the graph's behaviour, with through=.")
        self.graph, self.tolerance = graph, check_count("tolerance", tolerance, 0)
        self.eliminations_: list[Elimination] = []
        self.length_: int | None = None

    def learn_to_eliminate(self, table: pd.DataFrame, sequences: Ints, risk: float = 0.01) -> Self:
        """Learn elimination rules from BP's own predictions.

        Pass sequences that start at every window, so that the rules see every alignment.

        Parameters
        ----------
        table : DataFrame
            The result of ``Ontology.predict``: ``node``, and any other columns with few values for
            rules to read.
        sequences : ndarray of shape (sequences, length)
            Window indices, from ``Windows.sequences``.
        risk : float, default 0.01
            The maximum share of BP's positive training sequences that the rules may eliminate.

        Returns
        -------
        Self
            The classifier.
        """
        if not 0 <= risk < 1:
            raise ValueError(f"risk is a share from 0 up to 1, got {risk!r}.")
        occurs = self._detect_behaviour(table, sequences)
        draws = np.random.default_rng(0).random(len(occurs))
        used = occurs | (draws * len(occurs) < NEGATIVE_SAMPLE_SIZE)
        indicators = self._build_indicators(table, sequences[used])
        self.eliminations_ = fit_eliminations(indicators, occurs[used], self.graph.name, risk)
        self.length_ = sequences.shape[1]
        return self

    def predict(self, table: pd.DataFrame, sequences: Ints) -> pd.DataFrame:
        """Classify sequences.

        There is no answer if nothing is found and more windows are unknown than the tolerance.

        Parameters
        ----------
        table : DataFrame
            The result of ``Ontology.predict``: ``node``, and any other columns with few values for
            rules to read.
        sequences : ndarray of shape (sequences, length)
            Window indices, from ``Windows.sequences``.

        Returns
        -------
        DataFrame
            Each sequence's ``answer``, and the number of windows ``read``.
        """
        return self.predict_on_demand(table.take, sequences)

    def predict_on_demand(
        self, classify_windows: Callable[[Ints], pd.DataFrame], sequences: Ints
    ) -> pd.DataFrame:
        """Classify sequences as ``predict`` does, and compute only the windows that are read.

        Parameters
        ----------
        classify_windows : callable
            A function from sorted window indices to their rows of ``Ontology.predict``, such as
            ``lambda rows: ontology.predict(windows.take_rows(rows), nodes)``. No window is
            requested twice.
        sequences : ndarray of shape (sequences, length)
            Window indices, from ``Windows.sequences``.

        Returns
        -------
        DataFrame
            Each sequence's ``answer``, and the number of windows ``read``.
        """
        count, length = sequences.shape
        if self.length_ not in (None, length):
            raise ValueError(
                f"The rules are for sequences of {self.length_} windows, not {length}."
            )
        read, active = np.full(count, length), np.arange(count)
        table_rows = np.full(sequences.max(initial=-1) + 1, -1)  # by window; -1 until computed
        table = pd.DataFrame()
        for stop in sorted({length, *(rule.window for rule in self.eliminations_)}):
            prefixes = sequences[active, :stop]
            missing = np.unique(prefixes[table_rows[prefixes] < 0])
            if len(missing) or table.columns.empty:
                table_rows[missing] = len(table) + np.arange(len(missing))
                table = pd.concat([table, classify_windows(missing)], ignore_index=True)
            if rules := [rule for rule in self.eliminations_ if rule.window == stop]:
                indicators = self._build_indicators(table, table_rows[prefixes])
                for rule in rules:
                    check_choice("pattern", rule.pattern, indicators)
                    read[active[rule.mask_eliminated(indicators[rule.pattern])]] = stop
                active = active[read[active] == length]
        occurs, abstains = np.zeros(count, bool), np.zeros(count, bool)
        paths = table_rows[sequences[active]]
        occurs[active] = self._detect_behaviour(table, paths)
        abstains[active] = table["node"].isna().to_numpy()[paths].sum(axis=1) > self.tolerance
        answers = pd.arrays.BooleanArray(occurs, abstains & ~occurs)
        return pd.DataFrame({"answer": answers, "read": read})

    def _mask_reached_stages(self, table: Any, sequences: Ints) -> dict[str, Bools]:
        """For each stage of the behaviour, whether a sequence has been there by each window."""
        check_choice("column", "node", table.columns)
        return {
            " or ".join(sorted(map(str, stage))): np.logical_or.accumulate(
                table["node"].isin(stage).to_numpy()[sequences], axis=1
            )
            for stage in self.graph.through
        }

    def _detect_behaviour(self, table: Any, sequences: Ints) -> Bools:
        reached = self._mask_reached_stages(table, sequences).values()
        occurs: Bools = np.all([there[:, -1] for there in reached], axis=0)
        paths = table["node"].to_numpy(object)[sequences[occurs]].tolist()
        occurs[occurs] = [bool(self.graph.find(path, self.tolerance)) for path in paths]
        return occurs

    def _build_indicators(self, table: Any, sequences: Ints) -> dict[str, Indicator]:
        """What is known on reading each window: its values, and how far the path has come."""
        own = {}
        for name, column in table.items():
            values = pd.Categorical(column)
            title = "the node" if name == "node" else f'"{name}"'
            own[title] = Indicator(values.codes[sequences], values.categories.tolist())
        indicators = dict(own)
        for stage, there in self._mask_reached_stages(table, sequences).items():
            indicators[f'"has reached {stage}"'] = Indicator(there.view(np.int8), ["No", "Yes"])
            for title, indicator in own.items():
                early = indicator._replace(codes=np.where(there, -1, indicator.codes))
                indicators[f"{title}, unless {stage} has been reached,"] = early
        return indicators
