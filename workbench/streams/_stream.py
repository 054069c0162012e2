"""``Stream``: the items that a miner still holds, at 16 bytes each."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from workbench.streams._counting import CASE_SEPARATOR
from workbench.streams._validation import Chunk
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import NO_TIME, Clock
from workbench.utils._serialization import State
from workbench.utils._typing import Array, Ints

MAX_UNUSED_NAMES = 4096  # how many more names than items may be kept before unused ones are dropped


class CaseLayout(NamedTuple):
    """Items laid out case by case, with a ``CASE_SEPARATOR`` between two cases."""

    codes: Array
    rows: Ints | None  # each index's row in the stream; None if there is one case, so no moving

    def reorder_column(self, values: Array) -> Array:
        """A column of the stream in this layout."""
        return values if self.rows is None else values[self.rows]

    def find_pattern(self, pattern: list[int]) -> Ints:
        """The index of each occurrence's last item."""
        starts = np.flatnonzero(
            self.codes[: max(0, len(self.codes) - len(pattern) + 1)] == pattern[0]
        )
        for step, code in enumerate(pattern[1:], 1):
            starts = starts[self.codes[starts + step] == code]
        return starts + len(pattern) - 1


class _Vocabulary(dict[Any, int]):
    """The code of each name, in order of arrival. Code 0 is ``None``."""

    def __init__(self, names: Iterable[Any] = (None,)) -> None:
        self.names = list(names)
        super().__init__((name, code) for code, name in enumerate(self.names))

    def __missing__(self, name: Any) -> int:
        self[name] = code = len(self.names)
        self.names.append(name)
        return code

    def encode_names(self, names: Sequence[Any]) -> Array:
        return np.fromiter(map(self.__getitem__, names), np.int32, len(names))

    def drop_unused(self, codes: Array) -> "_Vocabulary":
        """The names that ``codes`` uses, to which it is renumbered in place."""
        used = np.union1d(codes, [0])
        codes[:] = used.searchsorted(codes)
        return _Vocabulary(self.names[code] for code in used)


class Stream:
    """A queue of items, each with its case and time."""

    def __init__(self) -> None:
        self.items, self.case_names = _Vocabulary(), _Vocabulary()
        self.devices: dict[Any, Any] = {}  # for the items that came from a log
        self.latest: dict[str | None, int] = {}  # each case's last time
        self.now = NO_TIME  # the latest of all
        self.clock: Clock | None = None
        self.notes: dict[str, None] = {}
        self.seen = 0
        self._columns: list[Array] = [np.zeros(0, kind) for kind in (np.int32, np.int32, np.int64)]
        self._start = self._stop = 0

    def __len__(self) -> int:
        return self._stop - self._start

    @property
    def codes(self) -> Array:
        return self._columns[0][self._start : self._stop]

    @property
    def cases(self) -> Array:
        return self._columns[1][self._start : self._stop]

    @property
    def times(self) -> Ints:
        return self._columns[2][self._start : self._stop]

    def append_chunk(self, chunk: Chunk, *, by_time: bool = False) -> None:
        """Add items, or reject them all. With ``by_time``, even new cases can't go back in time."""
        if len(chunk.codes):
            latest = self._check_times(chunk, by_time)
            self._ensure_capacity(len(chunk.codes))
            new = slice(self._stop, self._stop + len(chunk.codes))
            self._columns[0][new] = self.items.encode_names(chunk.names)[chunk.codes]
            self._columns[1][new] = self.case_names.encode_names(chunk.case_names)[chunk.cases]
            self._columns[2][new] = NO_TIME if chunk.times is None else chunk.times
            if chunk.devices is not chunk.names:
                self.devices.update(zip(chunk.names, chunk.devices, strict=True))
            self.latest |= latest
            self.now, self.clock = max([self.now, *latest.values()]), self.clock or chunk.clock
            self._stop, self.seen = new.stop, self.seen + len(chunk.codes)
        self.notes |= dict.fromkeys(chunk.notes)

    def _check_times(self, chunk: Chunk, by_time: bool) -> dict[str | None, int]:
        """The last time of each case in the chunk."""
        if chunk.times is None or chunk.clock is None:
            if by_time:
                raise ValueError("A window or landmark in time needs times: give a log, or times=.")
            return {}
        order = np.argsort(chunk.cases, kind="stable")
        first, last = (order[rows] for rows in find_run_bounds(mark_run_starts(chunk.cases[order])))
        cases = [chunk.case_names[code] for code in chunk.cases[first].tolist()]
        for case, start in zip(cases, chunk.times[first].tolist(), strict=True):
            before = self.now if by_time else self.latest.get(case, NO_TIME)
            if start < before:
                new, old = chunk.clock.to_index(np.array([start, before]))
                where = "" if case is None else f' in case "{case}"'
                raise ValueError(
                    f"The times go backwards{where}: {new} is before {old}, which was already "
                    "seen. Nothing was added; feed the events in time order."
                )
        return dict(zip(cases, chunk.times[last].tolist(), strict=True))

    def _ensure_capacity(self, extra: int) -> None:
        if self._stop + extra > len(self._columns[0]):
            self._resize_buffers(2 * len(self) + extra)

    def _resize_buffers(self, capacity: int) -> None:
        columns = [np.empty(capacity, column.dtype) for column in self._columns]
        for new, old in zip(columns, self._columns, strict=True):
            new[: len(self)] = old[self._start : self._stop]
        self._columns, self._start, self._stop = columns, 0, len(self)

    def drop_oldest(self, count: int, *, keep_devices: bool = False) -> None:
        """Forget the oldest items, and in time the names and cases that only they used."""
        self._start += count
        if len(self._columns[0]) > 4 * len(self) + MAX_UNUSED_NAMES:
            self._resize_buffers(2 * len(self))
        if len(self.items.names) > 2 * len(self) + MAX_UNUSED_NAMES:
            self.items = self.items.drop_unused(self.codes)
            if not keep_devices:
                self.devices = {k: v for k, v in self.devices.items() if k in self.items}
        if len(self.case_names.names) > 2 * len(self) + MAX_UNUSED_NAMES:
            self.case_names = self.case_names.drop_unused(self.cases)
            self.latest = {k: v for k, v in self.latest.items() if k in self.case_names}

    def group_by_case(self, rows: slice = slice(None)) -> CaseLayout:
        """These rows, laid out so that no run crosses from one case into another."""
        codes, cases = self.codes[rows], self.cases[rows]
        if len(self.case_names.names) == 1:
            return CaseLayout(codes, None)
        order = np.argsort(cases, kind="stable")
        breaks = np.flatnonzero(mark_run_starts(cases[order]))[1:]
        return CaseLayout(
            np.insert(codes[order], breaks, CASE_SEPARATOR), np.insert(order, breaks, 0)
        )

    def encode_pattern(self, pattern: Iterable[Any]) -> list[int]:
        """Each item's code, or -1, which matches nothing."""
        return [self.items.get(item) or -1 for item in pattern]

    def get_state(self) -> State:
        """What ``from_state`` needs."""
        return {
            "codes": self.codes,
            "cases": self.cases,
            "times": self.times,
            "names": self.items.names,
            "case_names": self.case_names.names,
            "devices": self.devices,
            "latest": list(self.latest.items()),
            "now": self.now,
            "clock": self.clock,
            "notes": list(self.notes),
            "seen": self.seen,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The stream that had this state."""
        stream = cls()
        stream._columns = [state["codes"], state["cases"], state["times"]]
        stream._stop = len(state["codes"])
        stream.items, stream.case_names = (
            _Vocabulary(state["names"]),
            _Vocabulary(state["case_names"]),
        )
        stream.devices, stream.latest = state["devices"], dict(state["latest"])
        stream.now, stream.clock, stream.seen = state["now"], state["clock"], state["seen"]
        stream.notes = dict.fromkeys(state["notes"])
        return stream
