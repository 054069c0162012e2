import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.datasets.source import SIMULATED, choose_source
from workbench.experiments import mit_recognition as study
from workbench.recognition import _kernel, _timing
from workbench.recognition._features import ItemCounts
from workbench.recognition._recognizer import GROUPS, _compute_dwell_ticks
from workbench.recognition.preprocess import event_ids
from workbench.utils._clock import SECOND


@pytest.fixture(scope="module")
def home():
    return study.load_homes(SIMULATED, days=8)["subject1"]


def split_at_spans(starts, ends, **columns):
    log = wb.EventLog.from_frame(pd.DataFrame(columns))
    return log.sequences(spans=pd.DataFrame({"start": starts, "end": ends}))


def test_event_ids_of_the_papers_example():
    db = split_at_spans(
        [0], [140], time=[36, 57, 87, 104], end=[97, 84, 91, 560], event=[70, 132, 132, 70]
    )
    ids = ["70-1-1", "132-1-1", "132-0-1", "132-1-2", "132-0-2", "70-0-1", "70-1-2"]
    assert event_ids(db)[0] == [(name,) for name in ids]
    assert event_ids(db, late=True)[0][-1] == ("70-0-2",)


def test_states_give_the_same_ids():
    db = split_at_spans([0], [9], time=[1, 2, 3], event="m", value=["ON", "OFF", "ON"])
    assert event_ids(db)[0] == [("m-1-1",), ("m-0-1",), ("m-1-2",)]


def test_classes_of_time_at_their_edges():
    starts = np.array([6.99, 7, 12, 18, 23.5]) * 3600
    db = split_at_spans(starts, starts + np.array([300, 301, 900, 3600, 3601]), time=[0], event="a")
    assert list(_timing.classify_start(db)) == [
        "Night",
        "Morning",
        "Morning",
        "Afternoon",
        "Evening",
    ]
    assert list(_timing.classify_duration(db)) == [
        "Ultra-Short",
        "Short",
        "Short",
        "Medium",
        "Long",
    ]


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_true_labels_are_learnt_and_shuffled_ones_score_at_chance(home, recipe):
    model = wb.ActivityRecognizer(recipe, n_estimators=20)
    shuffled = study.LabelledHome(home.db, np.random.default_rng(0).permutation(home.labels))
    scores = study.compute_accuracy({recipe: model}, {"true": home, "shuffled": shuffled}, 0)[
        recipe
    ]
    probability = pd.Series(home.labels).value_counts(normalize=True).max()
    assert scores["shuffled"] < probability + 0.05 < 0.6 < scores["true"]


def test_predictions_follow_time_not_the_order_of_rows(home):
    model = wb.ActivityRecognizer(features=GROUPS, n_estimators=20).fit(home.db, home.labels)
    np.testing.assert_allclose(
        model.predict_proba(home.db[::-1])[::-1], model.predict_proba(home.db)
    )
    assert len(model.predict(home.db[:0])) == 0


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_items_are_matched_by_name_and_times_are_optional(recipe):
    train = wb.Sequences.from_lists(["bc", "xy"] * 4)
    model = wb.ActivityRecognizer(recipe, n_estimators=20).fit(train, ["one", "two"] * 4)
    assert model.predict(wb.Sequences.from_lists(["axy", "abc"])).tolist() == ["two", "one"]


def test_invalid_arguments_are_named(home):
    with pytest.raises(ValueError, match="labels"):
        wb.ActivityRecognizer().fit(home.db, home.labels[1:])
    with pytest.raises(ValueError, match='Did you mean "sensors"'):
        wb.ActivityRecognizer(features=["sensor"]).fit(home.db, home.labels)


@pytest.mark.slow
def test_mit_homes(real_file):
    real_file("mit")
    homes = study.load_homes(choose_source("mit"))
    assert [len(home.db) for home in homes.values()] == [280, 171]
    assert [len(set(home.days)) for home in homes.values()] == [16, 16]
    scores = study.score_models({"ours": wb.ActivityRecognizer()}, homes, range(5))
    assert (scores["accuracy"].groupby("home").mean() >= [0.75, 0.68]).all()


def test_dwell_lasts_until_the_end_or_the_next_event_within_the_sequence():
    db = split_at_spans(
        [0], [100], time=[10, 15, 40, 70], end=[None, 20, 500, None], event=list("abcd")
    )
    assert (_compute_dwell_ticks(db) / SECOND).tolist() == [5, 5, 60, 30]


def test_predecessor_is_the_previous_sequence_of_the_same_day():
    starts = [500, 100, 86_500, 300]
    db = split_at_spans(starts, [start + 10 for start in starts], time=starts, event=list("abcd"))
    assert _timing.find_predecessors(db).tolist() == [3, -1, -1, 1]


def test_event_log_input_names_the_segmenter(home):
    log = wb.EventLog.from_frame(pd.DataFrame({"time": [1], "event": "a"}))
    model = wb.ActivityRecognizer(n_estimators=2).fit(home.db, home.labels)
    for call in (model.predict, model.predict_proba, lambda X: model.fit(X, ["a"])):
        with pytest.raises(TypeError, match="ActivitySegmenter"):
            call(log)


def test_edge_proximity_counts_itemsets_from_both_ends():
    counts = ItemCounts().fit(wb.Sequences.from_lists(["ab"]))
    proximity = counts.compute_edge_proximity(wb.Sequences.from_lists(["abax", "", "b"]))
    np.testing.assert_allclose(proximity, [[1, 1 / 2, 1 / 2, 1 / 3], [0, 0, 0, 0], [0, 1, 0, 1]])


def test_partitioned_kernel_model_learns_every_class(monkeypatch):
    monkeypatch.setattr(_kernel, "MAX_PARTITION_SIZE", 7)
    targets = np.arange(30) % 3
    model = _kernel.KernelClassifier().fit(np.eye(3)[targets], targets)
    assert len(model.models_) == 5
    assert (model.predict_proba(np.eye(3)[targets]).argmax(1) == targets).all()
