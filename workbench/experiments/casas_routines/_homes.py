"""The homes of the routines experiment: their logs, rooms and floor plans."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.datasets.source import Source
from workbench.events._log import EventLog
from workbench.io._read import read_events
from workbench.simulate.apartment import SENSORS

# Where Figure 9 draws each sensor on the two floor plans: pixels, as a model read them off.
PIXELS = {
    1: "M001 529 50, M002 562 124, M003 446 100, M004 247 151, M005 259 40, M006 390 53, "
    "M007 390 150, M008 261 217, M009 510 243, M010 387 322, M011 507 367, M012 153 402, "
    "M013 464 420, M014 188 27, M015 572 97, M016 224 110, M017 328 171, M018 575 392, "
    "M019 27 231, M020 166 267, D021 574 153, D022 545 153, D023 574 139, D024 574 52, "
    "D025 500 53, D026 500 33, D027 451 138, D028 449 62, D029 475 62, D030 380 12, "
    "D031 353 72, D032 271 150",
    2: "M001 99 428, M002 100 380, M003 207 409, M004 479 355, M005 514 459, M006 280 456, "
    "M007 282 358, M008 397 353, M009 110 283, M010 92 161, M011 115 86, M012 499 175, "
    "M015 54 404, M016 471 388, M017 32 276, M018 295 31, M019 572 66, M020 347 176, "
    "D021 87 354, D022 50 354, D023 180 338, D024 218 338, D025 166 370, D026 194 370, "
    "D027 221 370, D028 201 440, D029 148 467, D030 100 467, D031 280 489, D032 551 358",
}


@dataclass(frozen=True, eq=False)
class Apartment:
    """A log, with what is known of its sensors. ``positions`` are pixels if there is a ``plan``."""

    log: EventLog
    regions: dict[str, str] = field(default_factory=dict)
    key_sensors: list[str] | None = None
    positions: Any = None
    plan: Path | None = None


def add_simulated_rooms(log: EventLog) -> Apartment:
    """Attach the rooms and positions of ``simulate_apartment`` to its log.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    Apartment
        The home.
    """
    return Apartment(log, dict(SENSORS["room"]), list(SENSORS.index[SENSORS["key"]]), SENSORS)


def load_apartments(source: Source) -> dict[str, Apartment]:
    """Load the paper's apartments if the source has their files, else its one real home.

    Parameters
    ----------
    source : Source
        The result of ``choose_source``.

    Returns
    -------
    dict of Apartment
        The homes, by name.
    """
    files = {Path(name).name: path for name, path in source.files.items()}
    homes = {
        f"apartment {n}": _load_paper_apartment(n, files)
        for n in PIXELS
        if f"b{n}.translate" in files
    }
    if homes or not source.real:
        return homes
    return {
        source.name: Apartment(_read_joined([source.path] if source.path else [*files.values()]))
    }


def _read_joined(paths: list[Path]) -> EventLog:
    if len(paths) == 1:
        return read_events(paths[0])
    return EventLog.from_frame(pd.concat([read_events(path).to_frame() for path in paths]))


def _load_paper_apartment(number: int, files: dict[str, Path]) -> Apartment:
    log = _read_joined([path for path in sorted(files.values()) if path.match(f"b{number}*.txt")])
    rows = (line.split() for line in files[f"b{number}.translate"].read_text().splitlines())
    regions = {row[0]: row[1] for row in rows if row and row[0] in log.events.categories}
    if (plan := files.get(f"home{number}.png")) is None:
        return Apartment(log, regions)
    entries = (entry.split() for entry in PIXELS[number].split(","))
    return Apartment(log, regions, None, {name: (int(x), int(y)) for name, x, y in entries}, plan)
