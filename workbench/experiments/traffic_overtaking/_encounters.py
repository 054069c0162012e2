"""The examples on which overtaking is scored: sequences of a pair's windows, with their truth.

Labels come from exact positions and lanes and from the drivers' intent. No classifier has a say.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.behaviour.groups import group_windows, shared_windows
from workbench.behaviour.temporal import pattern_table, sensory, sequence_table
from workbench.behaviour.traffic._pair import (
    MAX_PAIR_DISTANCE,
    PAIR_NODES,
    RELATIONS,
    build_early_indicators,
    find_near_pairs,
)
from workbench.behaviour.traffic._vehicle import LENGTH, STEP, cut_vehicle_windows
from workbench.behaviour.traffic.recognizer import ClassifiedWindows, OvertakeRecognizer
from workbench.behaviour.windows import Windows
from workbench.datasets.source import Source
from workbench.io.trajectories import read_trajectories
from workbench.simulate.road import Road
from workbench.utils._typing import Ints
from workbench.utils._validation import check_count

STRIDE = 10  # windows from one sequence to the next
HIGHSIM_FRAME_RATE = 30


class Encounters(NamedTuple):
    """``members`` holds the vehicles' window indices for each of the ``pairs``' windows.

    ``sequences`` holds rows of ``pairs``. ``flat`` and ``truth`` have a row for each sequence.
    """

    vehicles: ClassifiedWindows
    members: pd.DataFrame
    pairs: Windows
    sequences: Ints
    flat: Any
    truth: Any


def load_trajectories(source: Source, **options: Any) -> pd.DataFrame:
    """Read the trajectories of a real source.

    Parameters
    ----------
    source : Source
        The result of ``choose_source``.
    **options
        Arguments of ``read_trajectories``. Those that are ``None`` are inferred, and HIGH-Sim has
        its own ``frame_rate``.

    Returns
    -------
    DataFrame
        The result of ``read_trajectories``.
    """
    is_highsim = source.name == "highsim" and source.path is None
    defaults: dict[str, Any] = {"frame_rate": HIGHSIM_FRAME_RATE} if is_highsim else {}
    given = {name: value for name, value in options.items() if value is not None}
    return read_trajectories(source.path or next(iter(source.files.values())), **defaults | given)


def build_encounters(recognizer: OvertakeRecognizer, road: Road, seconds: int = 60) -> Encounters:
    """Every sequence of that length in which a pair comes within ``MAX_PAIR_DISTANCE``.

    ``truth`` has ``overtake`` (a whole one lies inside), ``behind`` (A starts behind B) and the
    ``kind`` of sequence.
    """
    vehicles = recognizer.classify_vehicles(road.readings)
    members = shared_windows(vehicles.windows, find_near_pairs(vehicles.windows))
    pairs = group_windows(vehicles.windows, vehicles.table["node"], members, RELATIONS)
    sequences = find_near_sequences(pairs, seconds, STRIDE)
    if not len(sequences):
        raise ValueError(f"No two vehicles are seen together for {seconds} s. Give a longer run.")

    patterns = [*sensory("lead", "mean", "slope"), *sensory("lane offset", "mean")]
    own = pattern_table(vehicles.windows, sensory("lane", "mean", "change"))
    tables = [pattern_table(pairs, patterns)] + [
        own.iloc[members[role]].add_suffix(f" of {role}").reset_index(drop=True) for role in "AB"
    ]
    flat = sequence_table(pd.concat(tables, axis=1), sequences)
    truth = _label_sequences(road, pairs, sequences)
    return Encounters(vehicles, members, pairs, sequences, flat, truth)


def classify_pair_windows(
    recognizer: OvertakeRecognizer, encounters: Encounters, rows: Ints, *, indicators: bool = True
) -> pd.DataFrame:
    """Compute the node of these windows of pairs, and the columns that elimination rules read."""
    members = encounters.members.iloc[rows].reset_index(drop=True)
    windows, answers = recognizer.classify_members(encounters.vehicles, members)
    table: pd.DataFrame = answers.drop(columns=list(PAIR_NODES))
    return table.join(pattern_table(windows, build_early_indicators())) if indicators else table


def compute_margins(spans: pd.DataFrame, overtakes: pd.DataFrame) -> Any:
    """Compute the seconds from each span's nearer end to an overtake of the same pair.

    The margin is positive if a whole overtake lies inside, and missing if none overlaps.
    """
    met = spans.reset_index().merge(overtakes, on=["A", "B"], suffixes=("", "_true"))
    met = met[(met["start_true"] < met["end"]) & (met["end_true"] > met["start"])]
    margin: Any = np.minimum(met["start_true"] - met["start"], met["end"] - met["end_true"])
    return margin.groupby(met["index"]).max().reindex(spans.index)


def find_near_sequences(pairs: Windows, seconds: int, stride: int = 1) -> Ints:
    """Find the sequences, one every ``stride`` windows, within ``MAX_PAIR_DISTANCE``."""
    length = (check_count("seconds", seconds, 10) - LENGTH) // STEP + 1
    sequences = pairs.sequences(length, stride)
    near = np.abs(pairs["lead"].mean(axis=1)) <= MAX_PAIR_DISTANCE
    return np.compress(near[sequences].any(axis=1), sequences, axis=0)


def _find_member_rows(vehicles: Windows, pairs: Windows, role: str) -> Ints:
    return vehicles.find_rows(pairs.objects[[role]], pairs.slots)


def _label_sequences(road: Road, pairs: Windows, sequences: Ints) -> Any:
    frame = pairs.to_frame()
    spans = frame.iloc[sequences[:, 0]].assign(end=frame["end"].to_numpy()[sequences[:, -1]])
    spans = spans.reset_index(drop=True)
    margin = compute_margins(spans, road.overtakes)

    # Another simulator's truth may not tell what its drivers meant.
    intent = road.truth.reindex(columns=["intent", "target"])
    gives_up_on = intent["target"].astype(object).where(intent["intent"] == "give up", None)
    truth = road.truth.assign(gives_up_on=gives_up_on)
    exact = cut_vehicle_windows(truth, ("position", "lane", "gives_up_on"))
    a, b = (_find_member_rows(exact, pairs, role)[sequences] for role in "AB")
    position, lane = exact["position"].mean(axis=1), exact["lane"]
    behind = position[a] < position[b]
    passes = (behind[:, :-1] & ~behind[:, 1:]).any(axis=1)
    changes = (lane[:, 0] != lane[:, -1])[a].any(axis=1)
    kinds = {
        "overtake": margin > 0,
        "part of an overtake": margin.notna(),
        "aborted overtake": (exact["gives_up_on"][:, 0][a] == spans[["B"]].to_numpy()).any(axis=1),
        "pass without a lane change": passes & ~changes,
        "lane change without a pass": changes & behind.all(axis=1),
    }
    return spans.assign(
        overtake=margin > 0,
        behind=behind[:, 0],
        kind=pd.Categorical(
            np.select(list(kinds.values()), list(kinds), "other"), [*kinds, "other"]
        ),
    )
