"""Several batches as one sequence of steps, so that an instance can cross the end of a week."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from workbench.routines._batch import Batch
from workbench.routines._settings import Settings
from workbench.routines._template import HALF_HOURS, Instances, RoutineTemplate
from workbench.utils._arrays import compute_offsets, concatenate_ranges, mark_run_starts
from workbench.utils._clock import DAY, Clock
from workbench.utils._typing import Bools, Ints

OSCILLATION_SHARE = 0.35  # of an event's steps


class Timeline:
    """The steps of some batches, in order of case and then time. See ``Batch`` for the arrays."""

    def __init__(self, batches: Sequence[Batch], clock: Clock, settings: Settings) -> None:
        self.batches, self.clock, self.settings = batches, clock, settings
        self.names, codes = _merge_codes([(b.names, b.codes) for b in batches])
        self.case_names, cases = _merge_codes([(b.case_names, b.cases) for b in batches])
        self._order = np.argsort(cases, kind="stable") if len(self.case_names) > 1 else slice(None)
        self.codes, self.cases = codes[self._order], cases[self._order]
        self.starts, self.ends, self.sizes, self.off_times = (
            np.concatenate([getattr(batch, name) for batch in batches])[self._order]
            for name in ("starts", "ends", "sizes", "off_times")
        )
        weeks = np.repeat([b.week for b in batches], [len(b.codes) for b in batches])
        self.weeks: Ints = weeks[self._order]
        self.code_of = {name: code for code, name in enumerate(self.names)}
        self.step_counts = np.bincount(self.codes, minlength=len(self.names))  # (names,)
        self.matches: dict[RoutineTemplate, Instances] = {}  # the cache of ``match_templates``

    def _list_by_name(self, attribute: str) -> list[str]:
        values: dict[str, str] = {}
        for batch in self.batches:
            values.update(zip(batch.names, getattr(batch, attribute), strict=True))
        return [values[name] for name in self.names]

    @cached_property
    def sensors(self) -> list[str]:
        """The sensor of each name."""
        return self._list_by_name("sensors")

    @cached_property
    def states(self) -> list[str]:
        """The state of each name."""
        return self._list_by_name("states")

    @cached_property
    def is_key(self) -> Bools:
        """Whether each name is of a sensor on a door or an object."""
        return np.array(list(map(self.settings.is_key_sensor, self.sensors, self.states)), bool)

    @cached_property
    def days(self) -> Ints:
        """The local day on which each step starts."""
        return self.clock.to_days(self.starts)

    @cached_property
    def is_oscillating(self) -> Bools:
        """Whether each name often comes straight back after another, as overlapping sensors do."""
        codes, lags = self.codes, self.starts[2:] - self.ends[:-2]
        returns = (codes[2:] == codes[:-2]) & (lags <= self.settings.debounce_interval)
        returns &= self.cases[2:] == self.cases[:-2]
        return np.bincount(codes[2:], returns - OSCILLATION_SHARE, len(self.names)) > 1e-9

    @cached_property
    def idle_ticks(self) -> Ints:
        """The time from each step's last firing to the next step, or -1 at the end of a case."""
        is_last = np.roll(mark_run_starts(self.cases), -1)
        return np.where(is_last, -1, np.roll(self.starts, -1) - self.ends)

    @cached_property
    def _steps_by_name(self) -> tuple[Ints, list[int]]:
        keys = self.codes.astype(np.min_scalar_type(len(self.names)))  # enables the radix sort
        return np.argsort(keys, kind="stable"), compute_offsets(self.step_counts).tolist()

    def list_codes(self, names: Iterable[str]) -> list[int]:
        """The codes of those of ``names`` that occur."""
        return [self.code_of[name] for name in dict.fromkeys(names) if name in self.code_of]

    def find_steps(self, names: Iterable[str]) -> Ints:
        """The sorted steps of some names, in time proportional to their number."""
        steps, offsets = self._steps_by_name
        parts = [steps[offsets[code] : offsets[code + 1]] for code in self.list_codes(names)]
        return np.sort(np.concatenate([steps[:0], *parts]), kind="stable")

    def to_slots(self, ticks: Ints) -> Ints:
        """The local half hour of the day of each tick."""
        return self.clock.to_local(ticks) % DAY // (DAY // HALF_HOURS)

    @cached_property
    def _labels(self) -> tuple[list[str], Ints, Ints]:
        names, labels = _merge_codes([(b.label_names, b.labels) for b in self.batches])
        offsets = compute_offsets(np.concatenate([batch.sizes for batch in self.batches]))
        if not isinstance(self._order, slice):
            labels = labels[concatenate_ranges(offsets[self._order], self.sizes)]
        return names, labels, compute_offsets(self.sizes)

    def vote_labels(self, first: Ints, last: Ints) -> list[str]:
        """The commonest label of the firings in each range of steps; "" stands for no label."""
        names, labels, offsets = self._labels
        lengths = offsets[last + 1] - offsets[first]
        keys = np.repeat(np.arange(len(first)) * len(names), lengths)
        keys += labels[concatenate_ranges(offsets[first], lengths)]
        keys, votes = np.unique(keys, return_counts=True)
        ranges, codes = np.divmod(keys[np.lexsort((-votes, keys // len(names)))], len(names))
        return [names[code] for code in codes[mark_run_starts(ranges)].tolist()]


def _merge_codes(columns: Sequence[tuple[list[str], Ints]]) -> tuple[list[str], Ints]:
    """Concatenate columns, each with its own sorted names, under the union of the names."""
    names = sorted({name for own_names, _ in columns for name in own_names})
    index = {name: code for code, name in enumerate(names)}
    parts = [
        codes if len(own) == len(names) else np.array([index[n] for n in own], np.int64)[codes]
        for own, codes in columns
    ]
    return names, np.concatenate(parts)
