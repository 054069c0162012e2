"""``OvertakeRecognizer``: from trajectories to vehicles' paths, pairs' paths, and overtakes."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from workbench.behaviour.concepts import Ontology
from workbench.behaviour.groups import group_windows, shared_windows
from workbench.behaviour.traffic import _pair
from workbench.behaviour.traffic._vehicle import (
    NODES,
    build_vehicle_concepts,
    cut_vehicle_windows,
    label_vehicles,
)
from workbench.behaviour.windows import Windows
from workbench.roughsets._classifier import RoughSetClassifier
from workbench.utils._parameters import ParameterMixin
from workbench.utils._progress import track_progress

PAIRS_PER_BATCH = 2000


class ClassifiedWindows(NamedTuple):
    """Windows, and for each the concepts' answers and the ``node``."""

    windows: Windows
    table: Any


class OvertakeRecognizer(ParameterMixin):
    """Recognise overtakes with the paper's network of classifiers.

    Windows overlap, so one wrong reading can affect two.

    Parameters
    ----------
    tolerance : int, default 2
        The maximum number of consecutive misclassified windows that a path may contain.
    max_windows : int, default 20000
        The size of the random training samples of vehicle windows and of pair windows.
    random_state : int, default 0
        The seed of the random number generator.
    """

    def __init__(
        self, *, tolerance: int = 2, max_windows: int = 20_000, random_state: int = 0
    ) -> None:
        self.tolerance, self.max_windows, self.random_state = tolerance, max_windows, random_state
        rules = RoughSetClassifier(
            n_covers=1, extra_cuts=0, max_rows=None, random_state=random_state
        )
        self.vehicles = Ontology(build_vehicle_concepts(), rules)
        self.pairs = Ontology(_pair.build_pair_concepts(), rules)

    def fit(self, readings: Any, truth: Any) -> Self:
        """Learn the concepts of vehicles and of pairs.

        Parameters
        ----------
        readings : DataFrame
            Measured trajectories, as from ``read_trajectories``.
        truth : DataFrame
            The exact trajectories.

        Returns
        -------
        Self
            The fitted recogniser.
        """
        random = np.random.default_rng(self.random_state)
        windows, exact = cut_vehicle_windows(readings), cut_vehicle_windows(truth)
        rows = exact.find_rows(windows.objects, windows.slots)
        if not len(rows) or (rows < 0).any():
            raise ValueError("Training needs readings, and the truth for every vehicle and time.")
        exact = exact.take_rows(rows)
        sample = random.permutation(len(windows))[: self.max_windows]
        self.vehicles.fit(windows.take_rows(sample), label_vehicles(exact.take_rows(sample)))

        members = shared_windows(windows, _pair.find_near_pairs(windows))
        members = members.iloc[random.permutation(len(members))[: self.max_windows]]
        nodes = self._classify_vehicles(windows).table["node"]
        answers = _pair.label_pairs(*(exact.take_rows(members[role].to_numpy()) for role in "AB"))
        self.pairs.fit(group_windows(windows, nodes, members, _pair.RELATIONS), answers)
        return self

    def classify_vehicles(self, trajectories: pd.DataFrame) -> ClassifiedWindows:
        """Classify each vehicle's windows as nodes of Figure 1.

        Parameters
        ----------
        trajectories : DataFrame
            Columns ``vehicle``, ``time``, ``position`` (metres) and ``lane``.

        Returns
        -------
        ClassifiedWindows
            The ``windows``, and their ``table`` of answers.
        """
        return self._classify_vehicles(cut_vehicle_windows(trajectories))

    def classify_pairs(
        self, vehicles: ClassifiedWindows, pairs: pd.DataFrame | None = None
    ) -> ClassifiedWindows:
        """Classify each pair's windows as nodes of Figure 2.

        Parameters
        ----------
        vehicles : ClassifiedWindows
            The result of ``classify_vehicles``.
        pairs : DataFrame, default None
            Columns ``A`` and ``B``. By default every pair that comes within 100 m.

        Returns
        -------
        ClassifiedWindows
            The ``windows``, and their ``table`` of answers.
        """
        pairs = _pair.find_near_pairs(vehicles.windows) if pairs is None else pairs[["A", "B"]]
        return self.classify_members(vehicles, shared_windows(vehicles.windows, pairs))

    def classify_members(
        self, vehicles: ClassifiedWindows, members: pd.DataFrame
    ) -> ClassifiedWindows:
        """Classify single windows of pairs as nodes of Figure 2.

        Parameters
        ----------
        vehicles : ClassifiedWindows
            The result of ``classify_vehicles``.
        members : DataFrame
            Columns ``A`` and ``B``: any rows of the result of ``shared_windows``.

        Returns
        -------
        ClassifiedWindows
            The ``windows``, one for each row of ``members``, and their ``table`` of answers.
        """
        windows = group_windows(vehicles.windows, vehicles.table["node"], members, _pair.RELATIONS)
        table = self.pairs.predict(windows, list(_pair.PAIR_NODES))
        # The graph knows one left lane, so a move between lanes that are both left of B is passing.
        offset = windows["lane offset"]
        far_left = (offset.min(axis=1) > 0) & (offset.max(axis=1) > 1)
        table.loc[far_left & table["node"].isin([2, 3, 5]), "node"] = 4
        return ClassifiedWindows(windows, table)

    def find(self, trajectories: pd.DataFrame) -> pd.DataFrame:
        """Find every overtake, of any duration.

        Parameters
        ----------
        trajectories : DataFrame
            Columns ``vehicle``, ``time``, ``position`` (metres) and ``lane``.

        Returns
        -------
        DataFrame
            Columns ``A``, ``B``, ``start`` and ``end``, in time order.
        """
        vehicles = self.classify_vehicles(trajectories)
        pairs = _pair.find_near_pairs(vehicles.windows)
        found = []
        for first in track_progress(range(0, max(1, len(pairs)), PAIRS_PER_BATCH), "Reading pairs"):
            windows, table = self.classify_pairs(
                vehicles, pairs.iloc[first : first + PAIRS_PER_BATCH]
            )
            found.append(_pair.OVERTAKING.occurrences(windows, table["node"], self.tolerance))
        return pd.concat(found).sort_values(["start", "A", "B"], ignore_index=True)

    def _classify_vehicles(self, windows: Windows) -> ClassifiedWindows:
        return ClassifiedWindows(windows, self.vehicles.predict(windows, list(NODES), force=True))
