"""``find_unusual_days`` on real homes with planted changes, and on stable simulated homes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import workbench as wb
from benchmarks.harness import Table
from workbench.datasets.store import fetch
from workbench.simulate.apartment import simulate_apartment
from workbench.simulate.home import simulate_home

ALPHA = 0.05
HOMES = {  # the data set, the file, and whether it was used in design
    "hh103": ("hh103", "casas/hh103.txt", "yes"),
    "b1_part1": ("bosch", "casas/bosch/b1_part1.txt", "yes"),
    "b1_part2": ("bosch", "casas/bosch/b1_part2.txt", "yes"),
    "b2": ("bosch", "casas/bosch/b2.txt", "no"),
    "Kasteren": ("kasteren", "logs/kasteren_sensors.txt", "yes"),
}


def mask_hours(frame: pd.DataFrame, day: pd.Timestamp, start: int, end: int) -> pd.Series:
    hours = (frame["time"] - day) / pd.Timedelta(hours=1)
    return (hours >= start) & (hours < end)


def plant_night_awake(frame: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Copy the day's events of 17:00 to 21:00 to 01:00 to 05:00."""
    evening = frame[mask_hours(frame, day, 17, 21)]
    return pd.concat([frame, evening.assign(time=evening["time"] - pd.Timedelta(hours=16))])


def plant_missed_morning(frame: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Remove the day's events of 05:00 to 12:00."""
    return frame[~mask_hours(frame, day, 5, 12)]


def flag_by_daily_count(log: wb.EventLog) -> pd.Series:
    """The baseline: a two-sided t test of the day's log event count against the other days'."""
    counts = np.log(log.to_frame()["time"].dt.normalize().value_counts().sort_index().iloc[1:-1])
    size = len(counts) - 1
    errors = [(n - counts.drop(day).mean()) / counts.drop(day).std() for day, n in counts.items()]
    threshold = stats.t.isf(ALPHA / 2, size - 1) * np.sqrt(1 + 1 / size)
    return pd.Series(np.abs(errors) > threshold, counts.index)


def flag_unusual_days(log: wb.EventLog) -> pd.Series:
    return wb.find_unusual_days(log, alpha=ALPHA).set_index("day")["unusual"]


def measure_detection(log: wb.EventLog) -> dict[str, object]:
    """Plant each change on each complete day in turn, and count the days flagged."""
    frame, table = log.to_frame().drop(columns="end", errors="ignore"), wb.find_unusual_days(log)
    scored = table.dropna(subset="p_value")
    days = scored["day"][~scored["description"].str.contains("away|the log (?:starts|ends)")]
    row: dict[str, object] = {"flagged as recorded": f"{scored['unusual'].sum()}/{len(scored)}"}
    for name, plant in {"night": plant_night_awake, "morning": plant_missed_morning}.items():
        frames = {day: plant(frame, day) for day in days}
        logs = {d: wb.EventLog.from_frame(f) for d, f in frames.items() if len(f) != len(frame)}
        for suffix, flag in {"": flag_unusual_days, ", daily count": flag_by_daily_count}.items():
            hits = sum(flag(planted).get(day, False) for day, planted in logs.items())
            row[name + suffix] = f"{hits}/{len(logs)}"
    return row


def measure_false_alerts(simulate: Callable[[int], wb.EventLog], count: int) -> dict[str, object]:
    tables = [wb.find_unusual_days(simulate(seed)) for seed in range(count)]
    p_values = pd.concat(tables)["p_value"].dropna()
    rates = {f"alpha {alpha}": float((p_values <= alpha).mean()) for alpha in (0.01, 0.05, 0.1)}
    return {"days scored": len(p_values), **rates}


def run_benchmark() -> Iterator[Table]:
    yield Table(
        "Unusual days: planted changes",
        "Real homes, with one change planted on each complete day in turn: the days flagged at "
        "alpha 0.05. A night awake copies the events of 17:00 to 21:00 to 01:00; a missed morning "
        "removes those of 05:00 to 12:00. The baseline is a t test of the day's log event count.",
        [
            {"home": name, "used in design": seen}
            | measure_detection(wb.read_events(fetch(dataset)[path]))
            for name, (dataset, path, seen) in HOMES.items()
        ],
    )
    simulators = {
        "home": lambda weeks, seed: simulate_home(7 * weeks, random_state=seed).log,
        "apartment": lambda weeks, seed: simulate_apartment(weeks, random_state=seed).log,
    }
    yield Table(
        "Unusual days: false alerts",
        "Simulated stable homes: the share of days flagged.",
        [
            {"simulator": name, "weeks": weeks}
            | measure_false_alerts(partial(simulate, weeks), 120 // weeks)
            for name, simulate in simulators.items()
            for weeks in (2, 4, 12)
        ],
    )
