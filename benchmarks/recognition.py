"""The default recogniser beside the baselines, in homes other than the MIT ones."""

from collections.abc import Iterator

import workbench as wb
from benchmarks.harness import Table
from workbench.datasets.source import choose_source
from workbench.datasets.store import fetch
from workbench.experiments import mit_recognition as study


def run_benchmark() -> Iterator[Table]:
    bosch = fetch("bosch")
    homes = {
        "Kasteren": ("kasteren", "yes"),
        "CASAS apartment 1, part 1": (bosch["casas/bosch/b1_part1.txt"], "yes"),
        "CASAS apartment 2": (bosch["casas/bosch/b2.txt"], "no"),
        "CASAS hh103": ("hh103", "yes"),
    }
    models = {
        "default": wb.ActivityRecognizer(),
        "plain forest": study.create_baselines()["Plain forest"],
    }
    rows = []
    for name, (data, seen) in homes.items():
        home = study.load_homes(choose_source(data))["subject1"]
        scores = study.compute_accuracy(models, {name: home}, 0, n_jobs=2).droplevel("home")
        rows.append({"home": name, "activities": len(home.db), "used in design": seen, **scores})
    method = "Real data. Accuracy with one day left out, seed 0, on classes of 7 examples or more."
    yield Table("Activity recognition in other homes", method, rows)
