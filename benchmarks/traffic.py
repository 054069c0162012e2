"""Classifiers trained on our simulator, tried on SUMO's traffic and on a real motorway."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from defusedxml import ElementTree

from benchmarks.harness import Table, install_peer
from workbench.datasets.store import fetch
from workbench.experiments.traffic_overtaking import _trials as study
from workbench.io.trajectories import read_trajectories
from workbench.simulate.road import Road, find_true_overtakes, simulate_road

NODES = '<nodes><node id="a" x="0" y="0"/><node id="b" x="6000" y="0"/></nodes>'
EDGES = '<edges><edge id="road" from="a" to="b" numLanes="{lanes}" speed="33.33"/></edges>'
ROUTES = """<routes>
<vType id="car" speedFactor="normc(1,0.12,0.6,1.4)"/>
<vType id="lorry" vClass="truck" maxSpeed="24"/>
<route id="through" edges="road"/>
<flow id="car" type="car" route="through" end="1200" probability="{cars}" departSpeed="max"
      departLane="free"/>
<flow id="lorry" type="lorry" route="through" end="1200" probability="0.05" departSpeed="max"/>
</routes>"""


def simulate_sumo_road(lanes: int) -> Road:
    """1,200 s on 6 km, with SUMO's own models of following and changing lanes."""
    # The programs load libraries from the second wheel, which must be of the same build.
    programs = install_peer("sumo", "eclipse-sumo==1.29.0.1", "sumo-data==1.29.0.1").parent
    commands = [
        "netconvert -n nodes.xml -e edges.xml -o net.xml",
        "sumo -n net.xml -r routes.xml --end 1200 --step-length 0.5 --seed 2 --fcd-output fcd.xml",
    ]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "nodes.xml").write_text(NODES)
        (directory / "edges.xml").write_text(EDGES.format(lanes=lanes))
        (directory / "routes.xml").write_text(ROUTES.format(cars=0.1 * lanes))
        for program, *arguments in map(str.split, commands):
            call = [programs / program, *arguments, "--xml-validation", "never"]
            subprocess.run(call, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        rows = [
            (car.get("id"), step.get("time"), car.get("pos"), car.get("lane").split("_")[1])
            for step in ElementTree.parse(directory / "fcd.xml").getroot()
            for car in step
        ]
        pd.DataFrame(rows, columns=["vehicle", "time", "position", "lane"]).to_csv(
            directory / "run.csv"
        )
        exact = read_trajectories(directory / "run.csv")
    return Road(exact, exact, find_true_overtakes(exact))


def run_benchmark() -> Iterator[Table]:
    trained = study.Classifiers(simulate_road(random_state=0))
    rows = []
    for lanes in (2, 3):
        road = simulate_sumo_road(lanes)
        # Without noise the median filter is the labels' own definition, so it is not scored.
        marks = study.compute_sequence_f1(trained.classify_run(road)).drop(index=study.BASELINE)
        marks = marks.assign(unit="60 s sequences")
        events = study.compute_event_f1(trained.recognizer.find(road.readings), road.overtakes)
        marks = pd.concat([marks, events.assign(unit="whole overtakes")]).reset_index()
        rows += marks.assign(lanes=lanes)[["lanes", "unit", *marks.columns[:-1]]].to_dict("records")
    method = (
        "Simulated by SUMO 1.29. The classifiers are trained on one run of our two-lane simulator, "
        "and read SUMO's positions and lanes with no added noise. True overtakes come from the "
        "same exact positions."
    )
    yield Table("Overtaking in SUMO", method, rows)

    (path,) = fetch("highsim").values()
    real = read_trajectories(path, frame_rate=30)
    found, direct = trained.recognizer.find(real), find_true_overtakes(real)
    row = {
        "vehicles": real["vehicle"].nunique(),
        "lane changes": int((real.groupby("vehicle")["lane"].diff().abs() > 0).sum()),
        "overtakes that BP finds": len(found),
        "out, past and back in the table": len(direct),
        "in both": int(study.compute_event_f1(found, direct)["hits"].item()),
    }
    method = (
        "Real data: HIGH-Sim, at 30 frames a second. It has no labels, so this is no score. The "
        "comparison applies the definition of an overtake to the recorded lanes and positions."
    )
    yield Table("Overtaking on Interstate 75", method, [row])
