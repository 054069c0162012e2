"""Stream DVSM: real homes' scores, planted routines and changes, false alerts, and speed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.harness import Table, time_call
from tests.reference.routines import Week
from workbench.datasets.source import choose_source
from workbench.experiments.casas_routines import (
    compare_methods,
    find_sensor_bouts,
    list_instances,
    list_label_spans,
    load_apartments,
    score_activities,
    score_planted_changes,
    score_planted_routines,
)
from workbench.experiments.casas_routines._homes import Apartment
from workbench.simulate.apartment import DAILY_LIFE, simulate_apartment
from workbench.simulate.home import FIRST_DAY, Change, simulate_home

SEED = 9000  # the seeds from here on played no part in setting the defaults
KINDS = ("appeared", "stopped", "moved", "longer")
DAILY = [routine.name for routine in DAILY_LIFE if len(routine.hours) == 1]
HOMES = {
    "apartment": partial(simulate_apartment, 4),
    "apartment, 200 stray events a day": partial(simulate_apartment, 4, strays=200),
    "shared sensors, a fifth of steps skipped": partial(simulate_home, 28),
}


def mine_routines(log: wb.EventLog, **options: Any) -> Any:
    return wb.StreamDVSM(**options).update(log).patterns()


def score_real_homes(homes: dict[str, Apartment]) -> Table:
    tables = {name: compare_methods(home) for name, home in homes.items()}
    rows = pd.concat(tables, names=["home"]).round(2).reset_index()
    method = (
        "Real data, default settings. The first 30 patterns are scored against the labels. "
        "Apartment 1 is both of its files; each apartment has 10 activities, and hh103 has 22."
    )
    return Table("Routines of real homes", method, rows.replace(np.nan, None).to_dict("records"))


def score_activity_f1() -> Table:
    files = {
        path.stem: path
        for name in ("kasteren", "hh103", "bosch")
        for path in choose_source(name).files.values()
        if path.suffix == ".txt"
    }
    rows = []
    for name in ("kasteren_sensors", "hh103", "b1_part1", "b2"):
        log = wb.read_events(files[name])
        spans = list_label_spans(log)
        if name == "kasteren_sensors":
            spans = wb.read_events(files["kasteren_activities"]).to_frame()
            spans = spans.rename(columns={"time": "start", "event": "label"})
        found = mine_routines(log)
        lists = {
            "paper's algorithm": list_instances(mine_routines(log, method="paper"), log),
            "ours": list_instances(found, log),
            "sensor bouts": find_sensor_bouts(log),
        }
        scores = {key: score_activities(each, spans).mean() for key, each in lists.items()}
        rows.append({"home": name.removesuffix("_sensors"), **scores, "our routines": len(found)})
    rows.append({"home": "mean", **pd.DataFrame(rows)[list(lists)].mean()})
    method = (
        "Real data, default settings, no regions. b2 was held out while the method was designed."
    )
    return Table("Activity F1", method, rows)


def score_routines(seeds: int = 10) -> Table:
    rows = []
    for name, simulate in HOMES.items():
        homes = [simulate(random_state=SEED + seed) for seed in range(seeds)]
        lists = [mine_routines(home.log) for home in homes]
        recall = pd.concat(map(score_planted_routines, lists, homes))["recall"]
        row = {"home": name, "planted": len(recall), "found": int((recall > 0).sum())}
        rows.append(
            row | {"mean recall": round(recall.mean(), 2), "longest list": max(map(len, lists))}
        )
    method = (
        f"Simulated: {seeds} homes of each kind, of 8 or 9 routines, for four weeks. Found means "
        "that the routine labels most of a pattern's instances. In the apartment, six daily "
        "routines stand beside one that runs 25 times a day."
    )
    return Table("Planted routines", method, rows)


def score_changes(seeds: int = 75) -> Table:
    trials = []
    for seed in range(SEED, SEED + seeds):
        random = np.random.default_rng(seed)
        day, names = int(random.integers(35, 56)), random.permutation(DAILY).tolist()
        changes = [Change(day, name, kind) for name, kind in zip(names, KINDS, strict=False)]
        home = simulate_apartment(10, changes=changes, random_state=seed)
        home = replace(home, log=home.log.filter(end=FIRST_DAY + pd.Timedelta(days=day + 14)))
        trials.append(score_planted_changes(wb.StreamDVSM().update(home.log), home))
    table = pd.concat(trials)
    flagged = pd.concat([table, table.assign(kind="all")]).groupby("kind", sort=False)["days"]
    rows = [
        {"change": kind, "planted": len(days), "flagged": round(days.notna().mean(), 3)}
        for kind, days in flagged
    ]
    method = (
        "Simulated apartments. On one day of weeks 6 to 8, a daily routine appears, one stops, one "
        "moves by two hours and one doubles in length. The log ends two weeks later."
    )
    return Table("Planted changes", method, rows)


def count_false_alerts(years: int = 15) -> Table:
    logs = (simulate_apartment(52, random_state=SEED + seed).log for seed in range(years))
    alerts = np.array([wb.StreamDVSM().update(log).changes()["p_value"].count() for log in logs])
    row = {"years": years, "alerts a year": round(alerts.mean(), 2), "most": int(alerts.max())}
    row["years with more than one"] = int((alerts > 1).sum())
    return Table("False alerts", "Simulated apartments in which nothing changes.", [row])


def mine_with_reference(log: wb.EventLog, settings: Any) -> Any:
    week = Week(log, settings)
    return week.summary(week.mine_templates())


def compare_with_reference(homes: dict[str, Apartment]) -> Table:
    rows = []
    for name, home in homes.items():
        weeks = wb.StreamDVSM().update(home.log).weeks()
        log = home.log.filter(start=weeks["week"][weeks["events"].idxmax()])[:12_000]
        ours, _ = time_call(partial(mine_routines, log, regions=home.regions), 5)
        theirs, _ = time_call(
            partial(mine_with_reference, log, wb.StreamDVSM(home.regions)._settings)
        )
        row = {"home": name, "StreamDVSM, s": round(ours, 3), "reference, s": round(theirs, 3)}
        rows.append(row | {"× reference": round(theirs / ours, 1)})
    method = (
        "Real data: the first 12,000 events of the fullest week. The reference "
        "implementation finds the same routes in plain Python, with no stays and no history."
    )
    return Table("Stream DVSM and its reference implementation", method, rows)


def measure_scaling() -> Table:
    rows = []
    for weeks in (2, 5, 10):
        logs = (simulate_apartment(n, random_state=SEED).log for n in (weeks, 10 * weeks))
        short, long = (time_call(partial(mine_routines, log))[0] for log in logs)
        row = {"weeks": weeks, "s": round(short, 2), "ten times the weeks, s": round(long, 2)}
        rows.append(row | {"ratio": round(long / short, 1)})
    return Table("Stream DVSM over more weeks", "A simulated apartment.", rows)


def generate_random_log(event_count: int, day_count: int, type_count: int) -> wb.EventLog:
    random = np.random.default_rng(SEED)
    times = FIRST_DAY + pd.to_timedelta(random.integers(86_400 * day_count, size=event_count), "s")
    events = random.integers(type_count, size=event_count).astype(str)
    return wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": events}))


def time_shapes() -> Table:
    logs = {
        "two years of an apartment": simulate_apartment(104, random_state=SEED).log,
        "random events over ten years": generate_random_log(4000, 3650, 10),
        "5,000 event types over four weeks": generate_random_log(100_000, 28, 5000),
    }
    rows = [
        {"log": name, "events": len(log), "s": time_call(partial(mine_routines, log))[0]}
        for name, log in logs.items()
    ]
    return Table("Stream DVSM on long, sparse and wide logs", "Simulated.", rows)


def run_benchmark() -> Iterator[Table]:
    homes = load_apartments(choose_source("bosch")) | load_apartments(choose_source("hh103"))
    yield score_real_homes(homes)
    yield score_activity_f1()
    yield score_routines()
    yield score_changes()
    yield count_false_alerts()
    yield compare_with_reference(homes)
    yield measure_scaling()
    yield time_shapes()
