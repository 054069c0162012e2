"""The cases of a comparison: their lengths, labels and strata, and which of them were mined."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.sequences import Sequences
from workbench.utils._arrays import compute_segment_ids
from workbench.utils._typing import Bools, Ints
from workbench.utils._validation import make_name_error

MIN_LENGTH_STRATUM_SIZE = 10


def tabulate_cases(data: Any) -> pd.DataFrame:
    """Return each case's ``length`` in events and a ``checksum`` of its events, indexed by case."""
    if isinstance(data, EventLog) and data.cases is not None:
        data = data.sequences(by="case")
    if not isinstance(data, Sequences):
        raise ValueError(
            "Groups are sets of cases, but the data has no cases. Read the log with case=, or "
            'mine sequences such as log.sequences(by="day").'
        )
    name_hashes = pd.util.hash_array(np.array([str(name) for name in data.names], object))
    instants = data.positions if data.times is None else data.times
    hashes = pd.util.hash_array(name_hashes[data.codes] + instants.astype(np.uint64))
    checksums = np.zeros(len(data), np.uint64)
    np.add.at(checksums, compute_segment_ids(data.lengths), hashes)
    table = pd.DataFrame({"length": data.lengths, "checksum": checksums}, pd.Index(data.ids))
    return table.groupby(level=0, sort=False).sum()


def resolve_labels(parameter: str, labels: Any, data: Any) -> pd.Series:
    """Convert ``groups`` or ``strata`` to a Series indexed by the cases' names as text."""
    if isinstance(labels, str):
        attributes = getattr(data, "case_attributes", None)
        if attributes is None:
            raise ValueError(
                f'{parameter}="{labels}" names a case attribute, but the data has none. Pass a '
                f'Series indexed by case, such as log.case_attributes["{labels}"].'
            )
        if labels not in attributes:
            raise make_name_error("case attribute", labels, attributes.columns)
        labels = attributes[labels]
    if not isinstance(labels, pd.Series | Mapping):
        raise TypeError(
            f"{parameter} must be a Series or mapping indexed by case, or the name of a case "
            f"attribute, got a {type(labels).__name__}."
        )
    series = pd.Series(labels)
    series = series.set_axis(series.index.astype("str")).dropna()
    pairs = pd.DataFrame({"case": series.index, "label": series.array})
    series = series[~pairs.duplicated().to_numpy()]
    if series.index.has_duplicates:
        case = series.index[series.index.duplicated()][0]
        raise ValueError(f'{parameter} has several values for the case "{case}".')
    return series


def mask_mined_cases(cases: pd.DataFrame, mined_cases: pd.DataFrame) -> Bools:
    """Mark the cases that the miner saw. Both tables are from ``tabulate_cases``."""
    if (
        not pd.api.types.is_integer_dtype(cases.index)
        and cases.index.dtype == mined_cases.index.dtype
    ):
        return np.asarray(cases.index.isin(mined_cases.index))
    # Numbered sequences have no names, so only their events identify them.
    keys, mined_keys = (t.set_index("checksum", append=True).index for t in (cases, mined_cases))
    is_mined = np.asarray(keys.isin(mined_keys))
    checksums, mined_checksums = Counter(cases["checksum"]), Counter(mined_cases["checksum"])
    if checksums <= mined_checksums:
        return np.ones(len(cases), bool)
    if is_mined.sum() < len(mined_cases) and mined_checksums <= checksums:
        raise ValueError(
            "log holds the mined cases under other numbers, and more cases. Mine all cases "
            "together, or pass only cases that were not mined."
        )
    return is_mined


def stratify_by_length(strata: Ints, lengths: Ints) -> Ints:
    """Split each stratum by length, and pool adjacent lengths that have few cases.

    >>> stratify_by_length(np.zeros(33, int), np.repeat([1, 2, 3, 9], [12, 6, 6, 9]))[[0, 12, 32]]
    array([0, 1, 1])
    """
    pairs, inverse, counts = np.unique(
        np.c_[strata, lengths], axis=0, return_inverse=True, return_counts=True
    )
    remaining = np.bincount(strata).tolist()
    labels, label, size, previous = [], -1, 0, None
    for stratum, count in zip(pairs[:, 0].tolist(), counts.tolist(), strict=True):
        if stratum != previous or min(size, remaining[stratum]) >= MIN_LENGTH_STRATUM_SIZE:
            label, size, previous = label + 1, 0, stratum
        labels.append(label)
        size, remaining[stratum] = size + count, remaining[stratum] - count
    return np.array(labels, np.int64)[inverse.ravel()]
