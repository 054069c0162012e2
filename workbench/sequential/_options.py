"""Check the options of ``sequential_patterns``, and put them in the search's terms."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from workbench.sequences import Sequences
from workbench.sequential._database import GapLimits
from workbench.utils._clock import Duration, parse_duration
from workbench.utils._typing import Ints
from workbench.utils._validation import check_choice, check_count, make_name_error

NO_LIMIT = 2**60


class SearchOptions(NamedTuple):
    """What a pattern must meet, other than its count. Items are codes."""

    min_length: int
    max_length: int
    include: Ints
    exclude: Ints
    gaps: GapLimits
    closed: bool
    maximal: bool
    top_k: int | None
    max_patterns: int

    @property
    def condensed(self) -> bool:
        """Whether a pattern can be dropped for lying inside another."""
        return self.closed or self.maximal


def check_sequences(db: object) -> None:
    """Reject anything but ``Sequences``."""
    if not isinstance(db, Sequences):
        raise TypeError("Give Sequences: use log.sequences(...) or Sequences.from_lists(...).")


def check_lengths(min_length: int, max_length: int | None) -> tuple[int, int]:
    """The least and the most items in a pattern."""
    minimum = check_count("min_length", min_length)
    maximum = NO_LIMIT if max_length is None else check_count("max_length", max_length)
    if minimum > maximum:
        raise ValueError(f"min_length={minimum} is more than max_length={maximum}.")
    return minimum, maximum


def check_items(db: Sequences, include: Any, exclude: Any) -> tuple[Ints, Ints]:
    """The codes of the items that must occur, and of those that must not."""
    codes = {name: [code] for code, name in enumerate(db.names)}
    sensors: dict[Any, list[int]] = {}
    for code, (sensor, _) in enumerate(db.parts or ()):
        sensors.setdefault(sensor, []).append(code)
    included, excluded = _encode_names(include, codes), _encode_names(exclude, sensors | codes)
    if both := included & excluded:
        raise ValueError(f'"{db.names[min(both)]}" is in both include and exclude.')
    return np.array(sorted(included), np.int64), np.array(sorted(excluded), np.int64)


def _encode_names(names: Any, known: dict[Any, list[int]]) -> set[int]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = () if names is None else (names,)
    codes = set()
    for name in names:
        if name not in known and str(name) not in known:  # the items of a file are text
            raise make_name_error("item", name, known)
        codes.update(known.get(name) or known[str(name)])
    return codes


def check_gaps(db: Sequences, gap_unit: str | None, **limits: Duration | None) -> GapLimits:
    """``min_gap``, ``max_gap`` and ``max_span``: in time if the sequences have times."""
    if gap_unit is not None:
        check_choice("gap_unit", gap_unit, ("time", "positions"))
    if gap_unit == "time" and db.times is None:
        raise ValueError('These sequences have no times. Use gap_unit="positions".')
    timed = db.times is not None and gap_unit != "positions"
    given = {
        name: parse_duration(name, value, zero=True) if timed else _check_positions(name, value)
        for name, value in limits.items()
        if value is not None
    }
    for name in ("max_gap", "max_span"):
        if given.get("min_gap", 0) > given.get(name, NO_LIMIT):
            raise ValueError(f"min_gap={limits['min_gap']!r} is more than {name}={limits[name]!r}.")
    return GapLimits(given.get("min_gap"), given.get("max_gap"), given.get("max_span"), timed)


def _check_positions(name: str, value: Any) -> int:
    is_integer = isinstance(value, Real) and math.isfinite(value) and value == math.floor(value)
    if isinstance(value, bool) or not is_integer or value < 0:
        raise ValueError(
            f"{name} counts positions here, so it must be a whole number of at least 0, not "
            f"{value!r}. Limits in time need sequences with times, from log.sequences(...)."
        )
    return min(int(value), NO_LIMIT)
