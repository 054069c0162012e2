import numpy as np
import pandas as pd
import pytest

import workbench as wb

FRAME = pd.DataFrame(
    {
        "time": [4, 3, 2, 1, 0],
        "event": list("abcab"),
        "case": list("xxyyz"),
        "group": ["control", "control", "NA", "NA", "treated"],
        "age": ["85", "NA", "", "40", ""],
        "weight": [1.5, 1.5, np.nan, 2, 3],
        "smoker": ["true", "", "FALSE", "FALSE", ""],
        "code": ["007", "007", "7", "7", "8"],
        "reading": [1, 2, 3, 3, 4],
        "empty": "",
        "lists": [[1]] * 5,
    }
)


def test_columns_constant_in_each_case_are_kept():
    attributes = wb.EventLog.from_frame(FRAME).case_attributes
    assert attributes.index.name == "case"
    assert attributes.astype(object).where(attributes.notna(), None).to_dict("list") == {
        "group": ["control", "NA", "treated"],
        "age": [85, 40, None],
        "weight": [1.5, 2, 3],
        "smoker": [True, False, None],
        "code": ["007", "7", "8"],
    }


def test_variation_after_the_screened_rows_is_detected():
    frame = pd.DataFrame({"time": range(3000), "event": "a", "case": "x", "late": 0, "fixed": 1})
    frame.loc[2999, "late"] = 1
    assert list(wb.EventLog.from_frame(frame).case_attributes) == ["fixed"]


def test_attributes_survive_filtering_and_select_cases():
    log = wb.EventLog.from_frame(FRAME)
    assert log.filter(events="a").case_attributes["age"].to_dict() == {"x": 85, "y": 40}
    assert list(log.filter(cases=log.case_attributes["age"] > 50).case_attributes.index) == ["x"]
    assert len(log.filter(attributes={"group": ["control", "treated"], "weight": 3})) == 1
    assert log[:0].case_attributes.shape == (0, 5)
    with pytest.raises(ValueError, match='Did you mean "group"'):
        log.filter(attributes={"grop": "control"})
    with pytest.raises(ValueError, match="value of group"):
        log.filter(attributes={"group": "contol"})


def test_log_without_cases_has_no_attributes():
    assert wb.EventLog.from_frame(FRAME, case=False).case_attributes.shape == (0, 0)


def test_sepsis_attributes(real_file):
    attributes = wb.read_events(real_file("logs/sepsis.csv")).case_attributes
    assert len(attributes) == 1050
    assert attributes.loc["A", ["Age", "Diagnose", "Hypoxie"]].tolist() == [85, "A", False]
    assert "CRP" not in attributes
