from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workbench.datasets import choose_source
from workbench.experiments import traffic_overtaking as study
from workbench.runs._notebooks import open_notebook
from workbench.simulate.road import find_true_overtakes


def test_median_filter_removes_misread_lanes_and_bridges_lost_readings():
    time = np.arange(0, 60, 0.5)
    lane = ((time >= 10) & (time < 30)).astype(int)
    a = pd.DataFrame({"vehicle": "a", "time": time, "position": 25 * time, "lane": lane})
    b = a.assign(vehicle="b", position=100 + 20 * time, lane=np.isin(time, [15, 15.5]) * 1)
    readings = pd.concat([a.drop(index=44), b])
    assert find_true_overtakes(readings).empty
    assert study.find_by_definition(readings).to_numpy().tolist() == [["a", "b", 10, 30]]


def test_claims_show_precision_and_judge_the_measured_time():
    predictions = {
        "BP": [1, 1, 1],
        "BP-E": [1, 1, 0],
        "RS-D": [1, 0, 0],
        "Median filter": [1, 1, 0],
    }
    verdicts = pd.concat(
        pd.DataFrame(
            {"overtake": [True, True, False], "answer": pd.array(answers, "boolean")}
        ).assign(method=method, read=0.5)
        for method, answers in predictions.items()
    ).reset_index(drop=True)
    tables = study.compute_table_1(verdicts), study.compute_sequence_f1(verdicts)
    for ratio, expected in [(0.5, "reproduced"), (3, "not reproduced")]:
        costs = pd.DataFrame(
            {"pair windows computed": [10, 4, None], "relative to BP": [1, ratio, 0.2]},
            ["BP", "BP-E", "Median filter"],
        )
        recall, precision, *_, timing = study.build_claims(*tables, costs)
        assert timing["verdict"] == expected
    assert recall["verdict"] == "reproduced"
    assert precision["paper_method"] == "BP: 0.667 and 0.800; RS-D: 1.000 and 0.667"
    assert precision["baseline"] == "median filter: 1.000 and 1.000"


def test_users_frames_need_a_frame_rate(tmp_path):
    path = tmp_path / "highsim"
    path.write_text("vehicle,frame,position,lane\na,0,0,1\na,25,30,1\n")
    with pytest.raises(ValueError, match="frame_rate"):
        study.load_trajectories(choose_source(path), frame_rate=None)


def test_notebook_passes_the_trajectory_options_and_names_the_file(tmp_path, capsys):
    path = tmp_path / "mine.csv"
    path.write_text("who,tick,along,track\na,0,0,1\na,25,100,2\n")
    given = {"vehicle": "who", "time": "tick", "position": "along", "lane": "track"}
    given |= {"data": path, "frame_rate": "25", "position_unit": "ft", "lanes_from": "left"}
    notebook = open_notebook(Path(__file__).parents[2] / "notebooks/traffic_overtaking.ipynb")
    cells = [cell.source for cell in notebook.content.cells if cell.cell_type == "code"]
    namespace = notebook.resolve_parameters(given)
    exec(cells[0] + "\n" + cells[2].partition("seeds = range")[0], namespace)
    assert namespace["trajectories"].to_numpy().tolist() == [["a", 0, 0, 1], ["a", 1, 30.48, 0]]
    assert "real data: mine.csv" in capsys.readouterr().out
    assert list(namespace["run"].source.compute_checksums()) == ["mine.csv"]
