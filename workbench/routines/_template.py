"""The definition of a routine, and its instances."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from workbench.utils._typing import Array, Floats, Ints

Variation = tuple[str, ...]
HALF_HOURS = 48
MAX_TICKS = 2**62


class RoutineTemplate(NamedTuple):
    """The definition of a general pattern.

    ``kind`` is ``"route"`` for events in order, or one of the kinds of ``_stays.py``.
    """

    events: Variation
    core: Variation  # an instance of a route has more than half of these
    gap: int = 0  # the longest gap inside an instance, in ticks
    loops: bool = False  # an instance goes on for as long as its sensors keep firing
    only: str = ""  # names the subset of instances that the remaining fields select
    kind: str = "route"
    first_slot: int = 0  # the half hour of the day from which an instance may start
    slot_count: int = HALF_HOURS
    min_duration: int = 0  # ticks
    max_duration: int = MAX_TICKS  # ticks, excluded

    @property
    def is_route(self) -> bool:
        return self.kind == "route"

    @property
    def is_group(self) -> bool:
        return self.kind == "stay" and len(self.core) > 1

    @property
    def relaxed(self) -> "RoutineTemplate":
        """The template with twice the gap, so that a slower route still matches in full."""
        return self._replace(gap=2 * self.gap) if self.is_route and not self.loops else self


@dataclass(frozen=True, eq=False)
class Instances:
    """A general pattern's instances in a timeline, in order of case and time."""

    first: Ints  # (instances,) the first step
    last: Ints  # the last step
    starts: Ints
    ends: Ints
    events: Ints  # its own events, not those that interrupt it
    continuity: Floats
    similarity: Floats
    variation_keys: Array  # the arguments of ``decode``, one row for each instance
    decode: Callable[[Any], Variation]

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, indices: Any) -> "Instances":
        """Select instances by a mask, indices or a slice."""
        arrays = {name: getattr(self, name)[indices] for name in _ARRAYS}
        return Instances(**arrays, decode=self.decode)

    def list_variations(self) -> list[Variation]:
        """Each instance's variation."""
        return list(map(self.decode, self.variation_keys.tolist()))


_ARRAYS = [field.name for field in fields(Instances)[:-1]]
