"""Check what is fed to a stream miner, and bring it into one form. Nothing is changed here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.parsing._times import convert_to_ticks, parse_times
from workbench.sequences import Sequences
from workbench.utils._arrays import compute_offsets
from workbench.utils._clock import NO_TIME, Clock
from workbench.utils._typing import Array, Ints

# in a shorter update, looking for repeated names costs more than it saves
MIN_FACTORIZED_ITEMS = 2000


@dataclass(frozen=True, eq=False)
class Chunk:
    """One update's items, in the order in which they are counted."""

    codes: Array  # (items,) indices in ``names``
    names: Sequence[Any]  # which may repeat
    devices: Sequence[Any]  # the sensor of each name
    cases: Array  # (items,) indices in ``case_names``
    case_names: Sequence[str | None] = (None,)
    times: Ints | None = None  # (items,) ticks, sorted
    clock: Clock | None = None
    notes: tuple[str, ...] = ()


def read_chunk(items: Any, times: Any = None, clock: Clock | None = None) -> Chunk:
    """From one item, several, a log, or a list of logs. ``clock`` is that of the stream so far."""
    if isinstance(items, EventLog | str | int | float | np.generic):
        items, times = [items], [times] if times is not None and np.ndim(times) == 0 else times
    if isinstance(items, Sequences | Mapping | set | frozenset | bytes | pd.DataFrame) or not (
        isinstance(items, Iterable) and getattr(items, "ndim", 1) == 1
    ):
        raise TypeError(
            "Give an item, a flat list or array of items, an EventLog or a list of EventLogs, "
            f"not this {type(items).__name__}."
        )
    items = items if isinstance(items, np.ndarray | list | pd.Series) else list(items)
    if isinstance(items, list) and items and isinstance(items[0], EventLog):
        if times is not None:
            raise ValueError("A log has its own times, so leave out times=.")
        return _merge_logs(items, clock)
    codes, names = _encode_items(items)
    cases = np.zeros(len(codes), np.int32)
    if times is None:
        return Chunk(codes, names, names, cases)
    ticks, clock = parse_times(times) if clock is None else (convert_to_ticks(clock, times), clock)
    if len(ticks) != len(codes) or (ticks == NO_TIME).any():
        raise ValueError(f"times= must hold one time for each of the {len(codes):,} items.")
    if len(back := np.flatnonzero(np.diff(ticks) < 0)):
        raise ValueError(f"The times go backwards at item {back[0] + 1}. Sort the items by time.")
    return Chunk(codes, names, names, cases, times=ticks, clock=clock)


def _encode_items(items: Any) -> tuple[Array, list[Any]]:
    if len(items) < MIN_FACTORIZED_ITEMS:
        codes, names = np.arange(len(items)), items if isinstance(items, list) else items.tolist()
    else:
        column = np.fromiter(items, object) if isinstance(items, list) else items
        try:
            codes, uniques = pd.factorize(column, use_na_sentinel=False)
        except TypeError:
            raise ValueError("An item must be text or a number, not a list of them.") from None
        names = uniques.tolist()
    if not set(map(type, names)) <= {str, int}:
        names = [name.item() if isinstance(name, np.generic) else name for name in names]
        if invalid := [n for n in names if not isinstance(n, str | int | float) or n != n]:
            raise ValueError(f"An item must be text or a number, and not missing: {invalid[0]!r}.")
    return codes, names


def _merge_logs(logs: list[Any], clock: Clock | None) -> Chunk:
    """The logs' events by time. At one instant, the earlier log goes first, in its own order."""
    if not all(isinstance(log, EventLog) for log in logs):
        raise TypeError("Give either logs or items, not both in one list.")
    logs = [log for log in logs if len(log)]
    if not logs:
        return read_chunk([])
    clock = clock or logs[0].clock
    for log in logs:
        clock.check_compatible(log.clock)
    symbols = [log.symbols for log in logs]
    first_name = compute_offsets(np.array([len(s.names) for s in symbols]))
    parts, case_number = [], dict[str | None, int]()
    for log, log_symbols, first in zip(logs, symbols, first_name, strict=False):
        cases, used = pd.factorize(log.case_codes[log_symbols.rows])
        shared = [
            case_number.setdefault(name, len(case_number)) for name in log.get_case_names(used)
        ]
        parts.append(
            (
                log_symbols.codes + first,
                np.array(shared, np.int32)[cases],
                log.times[log_symbols.rows],
            )
        )
    codes, cases, times = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(times, kind="stable") if len(logs) > 1 else slice(None)
    return Chunk(
        codes[order],
        [name for log_symbols in symbols for name in log_symbols.names],
        [sensor for log_symbols in symbols for sensor in log_symbols.sensors],
        cases[order],
        list(case_number),
        times[order],
        clock,
        tuple(note for log_symbols in symbols for note in log_symbols.notes),
    )
