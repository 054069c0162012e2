"""What every miner, and every result, must do alike."""

import copy
import inspect
import io
import pickle

import pandas as pd
import pytest
from sklearn.base import clone

import workbench as wb
from workbench.behaviour.traffic.recognizer import OvertakeRecognizer
from workbench.prediction.lempel_ziv import ActiveLeZi
from workbench.prediction.patterns import TPatternPredictor
from workbench.simulate.apartment import simulate_apartment

MINERS = {
    "t_patterns": lambda log: wb.t_patterns(log, max_length=3),
    "sequential_patterns": lambda log: wb.sequential_patterns(log.sequences(gap="10min"), 0.1),
    "StrPMiner": lambda log: wb.StrPMiner().update(log).patterns(min_support=0.01),
    "SSBE": lambda log: wb.SSBE().update(log).patterns(min_support=0.01),
    "StreamDVSM": lambda log: wb.StreamDVSM().update(log).patterns(),
}
NAMES = {"sofa": "$a_$", "rug": "<b>x</b>", "window": "007"}


@pytest.fixture(scope="module")
def frame():
    return simulate_apartment(weeks=1).log.to_frame().replace({"event": NAMES})


@pytest.fixture(scope="module", params=MINERS)
def mine(request):
    return MINERS[request.param]


@pytest.fixture(scope="module")
def found(mine, frame):
    return mine(wb.EventLog.from_frame(frame))


def test_table_is_the_same_each_time_and_is_the_callers_own(mine, frame, found):
    table = found.to_frame()
    assert len(table) == len(found) > 0
    assert list(table)[:2] == ["pattern", "count"]
    assert all(isinstance(pattern, tuple) for pattern in table["pattern"])
    table.loc[0, "count"] = -1
    pd.testing.assert_frame_equal(found.to_frame(), mine(wb.EventLog.from_frame(frame)).to_frame())


def test_pattern_leads_back_to_its_events(frame, found):
    log, first = wb.EventLog.from_frame(frame), found.to_frame().iloc[0]
    occurrences = found.occurrences(first["pattern"], log)
    assert list(occurrences)[:3] == ["case", "start", "end"]
    assert len(occurrences) >= first["count"] > 0  # SS-BE undercounts
    assert occurrences["start"].isin(frame["time"]).all()
    assert (occurrences["start"] <= occurrences["end"]).all()
    pd.testing.assert_frame_equal(occurrences, found.occurrences(0, log))


def test_occurrences_searches_the_given_log(frame, found):
    log, delay = wb.EventLog.from_frame(frame), pd.Timedelta(days=7, milliseconds=1)
    cutoff = frame["time"].iloc[0].normalize() + pd.Timedelta(days=3)
    earlier = frame[frame["time"] < cutoff].drop(columns="end")
    other_log = wb.EventLog.from_frame(earlier.assign(time=earlier["time"] + delay))
    for row in range(min(5, len(found))):
        starts = found.occurrences(row, log)["start"]
        expected = starts[starts < cutoff] + delay
        assert found.occurrences(row, other_log)["start"].tolist() == expected.tolist() != []


def test_plot_uses_the_given_log(frame, found):
    unrelated_log = wb.EventLog.from_frame(frame.assign(event="other"))
    assert found.plot(0, unrelated_log).texts[0].get_text() == "The pattern does not occur."


def test_unlisted_pattern_is_searched_and_may_have_no_rows(frame, found):
    times = pd.Timestamp("2030-01-07 10:00") + pd.to_timedelta([0, 5], "s")
    log = wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": ["new", "newer"]}))
    assert found.occurrences(("new", "newer"), log)[["start", "end"]].stack().tolist() == [*times]
    absent = found.occurrences(("missing", "new"), log)
    assert absent.empty
    assert absent.dtypes.equals(found.occurrences(0, wb.EventLog.from_frame(frame)).dtypes)


@pytest.mark.parametrize("method", ["calibrated", "gmm", "exhaustive", "shrinking", "tree"])
def test_t_pattern_occurrences_in_the_mined_log_equal_the_count(frame, method):
    log = wb.EventLog.from_frame(frame)
    found = wb.t_patterns(log, method=method, max_length=3, min_count=20)
    rows = range(0, len(found), len(found) // 20 + 1)
    counts = [len(found.occurrences(row, log)) for row in rows]
    assert counts == found.to_frame()["count"][rows].tolist() != []


def test_sequences_split_at_spans_reject_another_log():
    home = simulate_apartment(weeks=1)
    found = wb.sequential_patterns(home.log.sequences(spans=home.activities), 0.1)
    assert found.occurrences(0, home.log).equals(found.occurrences(0))
    with pytest.raises(ValueError, match="spans of another log"):
        found.occurrences(0, home.log[:100])


def test_result_heading_is_html_escaped(found):
    result = copy.copy(found)
    result.notes = ("Left out: <script>",)
    assert "Left out: &lt;script&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("estimator_class", "options"),
    [
        (wb.StrPMiner, {"window": "2h"}),
        (wb.SSBE, {"batch_size": 77}),
        (wb.StreamDVSM, {"max_gap": "7min"}),
        (wb.ActivityRecognizer, {"n_estimators": 7}),
        (wb.PatternFeatures, {"per_class": 7}),
        (wb.RoughSetClassifier, {"n_covers": 7}),
        (TPatternPredictor, {"alpha": 0.07}),
        (OvertakeRecognizer, {"tolerance": 7}),
        (ActiveLeZi, {}),
    ],
)
def test_estimators_clone_display_and_reject_unknown_arguments(estimator_class, options):
    estimator = clone(estimator_class(**options))
    assert estimator.get_params().items() >= options.items()
    assert all(f"{name}={value!r}" in repr(estimator) for name, value in options.items())
    with pytest.raises(TypeError):
        estimator_class(alpah=1)


def test_names_stay_text(frame, found):
    assert "<b>x</b>" in repr(found)
    assert "<b>x</b>" not in found._repr_html_()
    row = int(found.readable()["pattern"].str.contains("$a_$", regex=False).idxmax())
    for ax in (found.plot(), found.plot(row, wb.EventLog.from_frame(frame))):
        ax.figure.savefig(io.BytesIO(), dpi=20)  # mathtext would reject $a_$


def test_empty_result_keeps_its_columns_and_its_plot_shows_a_message(mine, frame, found):
    empty = mine(wb.EventLog.from_frame(frame.iloc[:0]))
    assert len(empty) == 0
    assert empty.to_frame().dtypes.equals(found.to_frame().dtypes)
    assert "No " in empty.plot().texts[0].get_text()


def test_numeric_sensors_are_left_out_with_a_note(mine, frame):
    meter = frame.iloc[::50].assign(event="meter", value=21.5)
    found = mine(wb.EventLog.from_frame(pd.concat([frame, meter])))
    assert "Numeric sensors left out: 1" in repr(found)
    assert not found.readable()["pattern"].str.contains("meter").any()


def test_no_pattern_crosses_cases(mine, frame):
    found = mine(wb.EventLog.from_frame(frame.assign(case=frame["event"])))
    assert all(len(set(pattern)) == 1 for pattern in found.to_frame()["pattern"])


def test_result_can_go_to_another_process(found):
    assert pickle.loads(pickle.dumps(found)).to_frame().equals(found.to_frame())


@pytest.mark.parametrize("kind", [wb.StrPMiner, wb.SSBE, wb.StreamDVSM])
def test_stream_may_be_cut_anywhere(kind, frame):
    log = wb.EventLog.from_frame(frame)
    in_parts = kind().update(log[:333]).update(log[:0]).update(log[333:])
    assert in_parts.patterns().to_frame().equals(kind().update(log).patterns().to_frame())


@pytest.mark.parametrize("kind", [wb.StrPMiner, wb.StreamDVSM])
def test_saved_miner_resumes(kind, frame, tmp_path):
    log = wb.EventLog.from_frame(frame)
    kind().update(log[:333]).save(tmp_path / "miner")
    resumed = kind.load(tmp_path / "miner").update(log[333:])
    assert resumed.patterns().to_frame().equals(kind().update(log).patterns().to_frame())


@pytest.mark.parametrize(
    "call",
    [
        wb.t_patterns,
        wb.sequential_patterns,
        wb.StrPMiner().patterns,
        wb.SSBE().patterns,
        wb.StreamDVSM,
    ],
)
def test_parameter_names_are_consistent(call):
    parameters = inspect.signature(call).parameters
    assert parameters["min_count"].kind is inspect.Parameter.KEYWORD_ONLY
    assert not parameters.keys() & {"minsup", "seed", "jobs", "max_len", "k", "limit"}
