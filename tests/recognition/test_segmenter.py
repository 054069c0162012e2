import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import workbench as wb
from tests.reference import segmenter as reference
from workbench.recognition import (
    NO_ACTIVITY,
    _ensemble,
    _smoothing,
    find_segments,
    score_segmentation,
)
from workbench.recognition._context import ContextFeatures
from workbench.simulate.apartment import simulate_apartment
from workbench.utils._clock import SECOND


def create_log(**columns):
    return wb.EventLog.from_frame(pd.DataFrame(columns))


@pytest.fixture(scope="module")
def logs():
    log = simulate_apartment(1).log
    return log[:1400], log[1400:]


@pytest.fixture(scope="module", params=[False, True], ids=["offline", "causal"])
def model(request, logs):
    return wb.ActivitySegmenter(causal=request.param, n_estimators=10).fit(logs[0])


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_features_of_each_case_equal_the_reference(causal, seed):
    random, size = np.random.default_rng(seed), 300
    gaps = random.choice([0, 1, 10, 30, 170, 4000, 90_000], size, p=[0.165] * 6 + [0.01])
    log = create_log(
        time=gaps.cumsum(),
        end=gaps.cumsum() + random.integers(9, size=size),
        event=random.choice(list("abc"), size),
        value=random.choice(["ON", "OFF"], size),
        case=random.choice(["x", "y"], size),
    )
    features = ContextFeatures(causal).fit(log)
    expected = [
        reference.compute_features(
            (case["time"] * SECOND).astype(int).tolist(),
            case["event"].map("abc".index).tolist(),
            (case["value"] == "ON").tolist(),
            (case["time"] / 3600 % 24).tolist(),
            ((case["end"] - case["time"]) * SECOND).tolist(),
            3,
            causal,
        )
        for _, case in log.to_frame().groupby("case")
    ]
    indices = np.flatnonzero(random.random(size) < 0.8)
    actual = features.transform(features.build_stream(log), indices)
    np.testing.assert_allclose(actual, np.vstack(expected)[indices], atol=1e-5)


def test_offline_smoothing_equals_the_sum_over_all_paths():
    random = np.random.default_rng(0)
    probabilities, transitions = random.random((5, 2)), random.random((2, 2, 2))
    contexts, expected = np.array([-1, 0, 1, -1, 1]), np.zeros((5, 2))
    for path in itertools.product(range(2), repeat=5):
        steps = [transitions[contexts[i], path[i - 1], path[i]] for i in (1, 2, 4)]
        emissions = probabilities[range(5), path] + _smoothing.MIN_PROBABILITY
        expected[range(5), path] += emissions.prod() * np.prod(steps) ** _smoothing.OFFLINE_EXPONENT
    actual = _smoothing.smooth_offline(probabilities, transitions, contexts)
    np.testing.assert_allclose(actual, expected / expected.sum(axis=1, keepdims=True))


def test_activities_are_learnt_without_boundaries(model, logs):
    predicted = model.predict(logs[1])
    scores = score_segmentation(logs[1], predicted)
    assert scores["accuracy"] == model.score(logs[1]) > 0.85
    assert scores["macro_f1"] > 0.75
    assert scores["segment_ratio"] < 1.3
    assert NO_ACTIVITY in predicted
    assert (model.classes_[model.predict_proba(logs[1]).argmax(axis=1)] == predicted).all()


def test_only_the_offline_mode_depends_on_later_events(model, logs):
    frame = logs[1].to_frame()[:200]
    frame["time"] = frame["time"].dt.floor("min")  # ties across the cuts
    frame.loc[::7, "event"] = "unseen"
    with pytest.warns(UserWarning, match="unseen"):
        full = model.predict_proba(wb.EventLog.from_frame(frame))
        prefixes = [
            model.predict_proba(wb.EventLog.from_frame(frame[:size].drop(columns="end")))
            for size in (1, 8, 50, 51, 52, 120)
        ]
    is_equal = [np.allclose(each, full[: len(each)], atol=1e-5) for each in prefixes]
    assert all(is_equal) if model.causal else not any(is_equal[1:])


def test_test_labels_are_not_an_input(model, logs):
    unlabelled = wb.EventLog.from_frame(logs[1].to_frame().drop(columns="label"))
    np.testing.assert_array_equal(model.predict_proba(unlabelled), model.predict_proba(logs[1]))


def test_unseen_sensor_takes_its_neighbours_label_and_changes_no_other(model, logs):
    frame = logs[1].to_frame()
    extended = wb.EventLog.from_frame(pd.concat([frame, frame.assign(event="new")]))
    with pytest.warns(UserWarning, match="not seen in fit are ignored: new"):
        predicted = model.predict(extended)
    is_new = np.asarray(extended.events == "new")
    np.testing.assert_array_equal(predicted[~is_new], model.predict(logs[1]))
    assert np.mean(predicted[is_new] == predicted[~is_new]) > 0.99


def test_log_with_no_known_sensor_or_no_events(model, logs):
    with pytest.warns(UserWarning, match="not seen"):
        assert model.predict(create_log(time=[1], event="new")).tolist() == ["Pottering"]
    assert len(model.predict(logs[1][:0])) == 0
    assert list(model.predict_segments(logs[1][:0]))[:4] == ["start", "end", "label", "confidence"]


def test_segments_expand_to_the_event_labels(model, logs):
    segments = model.predict_segments(logs[1])
    labels = segments["label"].repeat(segments["event_count"])
    assert labels.tolist() == model.predict(logs[1]).tolist()
    assert segments["confidence"].between(0, 1).all()


def test_estimator_conventions(model, logs):
    expected = model.predict_proba(logs[1])
    with pytest.raises(NotFittedError):
        clone(model).predict(logs[1])
    for copy in (clone(model).fit(logs[0]), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(logs[1]), expected)


def test_training_in_batches(logs, monkeypatch):
    monkeypatch.setattr(_ensemble, "MAX_BATCH_CELLS", 150_000)
    monkeypatch.setattr(_ensemble, "MAX_BLOCK_CELLS", 50_000)
    model = wb.ActivitySegmenter(n_estimators=12).fit(logs[0])
    assert len(model.classifier_.forests_) > 2
    assert model.score(logs[1]) > 0.85


@pytest.mark.parametrize("class_count", [1, 2, 3])
def test_states_of_one_sensor_and_integer_labels(class_count):
    targets = np.arange(90) // 5 % class_count
    log = create_log(time=range(90), event="room", value=np.array(["bed", "hall", "bath"])[targets])
    assert wb.ActivitySegmenter(n_estimators=3).fit(log, targets).score(log, targets) == 1


@pytest.mark.parametrize(
    ("columns", "labels", "message"),
    [
        ({}, None, "no label column"),
        ({}, ["a"], "one label per event"),
        ({}, [None, None], "no labelled events"),
        ({"value": [20.5, 21.5]}, ["a", "b"], "switches"),
    ],
)
def test_invalid_training_input(columns, labels, message):
    with pytest.raises(ValueError, match=message):
        wb.ActivitySegmenter().fit(create_log(time=[1, 2], event="x", **columns), labels)


def test_segments_end_at_cases_and_long_gaps():
    log = create_log(time=[0, 1, 2, 3, 90_000], event="x", case=list("pqpqq"), label="a")
    assert find_segments(log)[["start", "end", "case"]].to_numpy().tolist() == [
        [0, 2, "p"],
        [1, 3, "q"],
        [90_000, 90_000, "q"],
    ]


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", None])] * 2), min_size=1, max_size=20))
def test_segment_f1_equals_the_reference(pairs):
    expected, predicted = zip(*pairs, strict=True)
    scores = score_segmentation(create_log(time=range(len(pairs)), event="x"), predicted, expected)
    np.testing.assert_equal(scores["segment_f1"], reference.compute_segment_f1(expected, predicted))


def test_plot_splits_at_midnight_and_draws_true_above_predicted():
    times = pd.to_datetime(["2024-01-01 22:00", "2024-01-02 06:00"]).tz_localize("Asia/Tokyo")
    segments = pd.DataFrame({"start": times[:1], "end": times[1:]})
    ax = wb.plots.plot_segments(segments.assign(label="$nap"), segments.assign(label="_sleep"))
    boxes = {c.get_label(): [p.get_extents() for p in c.get_paths()] for c in ax.collections}
    assert [(box.x0, box.x1) for box in boxes["_sleep"]] == [(22, 24), (0, 6)]
    assert ax.yaxis_inverted() and boxes["_sleep"][0].y1 < boxes[r"\$nap"][0].y0
    assert len(ax.get_legend().get_texts()) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("causal", "minima"), [(False, [0.88, 0.73]), (True, [0.84, 0.68])])
def test_hh103(real_file, causal, minima):
    log = wb.read_events(real_file("casas/hh103.txt"))
    train, test = log[: 2 * len(log) // 3], log[2 * len(log) // 3 :]
    scores = score_segmentation(test, wb.ActivitySegmenter(causal=causal).fit(train).predict(test))
    assert (scores[["accuracy", "macro_f1"]] >= minima).all()
    assert scores["segment_ratio"] <= 1.3
