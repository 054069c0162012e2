"""StrPMiner equals the paper's PBuilder in every window, however the stream is cut."""

from collections import Counter, defaultdict
from itertools import pairwise
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.reference.pbuilder import PBuilder
from workbench.streams import _counting, _forecast, _stream, _strpminer

phrases = st.tuples(st.text("abcd", min_size=1, max_size=4), st.sampled_from([1, 1, 2, 9]))
texts = st.lists(phrases, min_size=1, max_size=8).map(lambda ps: [*"".join(t * n for t, n in ps)])
questions = st.fixed_dictionaries(
    {},
    optional={"top_k": st.integers(1, 25), "min_length": st.integers(1, 3)}
    | {"cross_device": st.booleans()},
).flatmap(
    lambda options: st.sampled_from(
        [{"min_count": n} for n in (1, 2, 4, 7)]
        + [{"min_support": share} for share in (0.013, 0.11, 0.27)]
        + [{}] * 4 * ("top_k" in options)
    ).map(lambda threshold: options | threshold)
)
WINDOWS = {
    "landmark": ({}, {}),
    "items": ({"window": 17}, {"window": 17}),
    "time": ({"window": "9s"}, {"seconds": 9}),
    "damped": ({"decay": 0.9}, {"decay": 0.9}),
    "halving": ({"decay": 0.5}, {"decay": 0.5}),
}


def assert_equal(miner, reference, question):
    table = miner.patterns(**question).to_frame()
    all_rows = reference.build_table()
    rows = {
        pattern: (*row, row[2] / all_rows[pattern[-1:]][1])
        for pattern, row in all_rows.items()
        if row[0] >= question.get("min_count", 1e-30) * (1 - 1e-12)
        and row[1] >= question.get("min_support", 0) * (1 - 1e-12)
        and len(pattern) >= question.get("min_length", 1)
        and len(set(pattern)) > question.get("cross_device", 0)
    }
    best = sorted(rows, key=lambda p: (-rows[p][0], len(p), p))[: question.get("top_k")]
    if reference.decay == 1:  # rounding may swap weights that are all but equal
        assert table["pattern"].tolist() == best
    assert table["pattern"].is_unique
    np.testing.assert_allclose(table["count"], [rows[p][0] for p in best], rtol=1e-9)
    expected = np.reshape([rows[pattern] for pattern in table["pattern"]], (-1, 4))
    np.testing.assert_allclose(table.iloc[:, 1:].to_numpy(float), expected, rtol=1e-9)


@pytest.mark.parametrize("window", WINDOWS)
@given(texts, st.sampled_from([1, 3, 40]), st.sampled_from([1, 1, 3]), questions, st.data())
@settings(max_examples=35)
def test_every_window_equals_the_reference(window, items, max_length, n_cases, question, data):
    random = np.random.default_rng(data.draw(st.integers(0, 99)))
    frame = pd.DataFrame({"time": random.integers(0, 3, len(items)).cumsum(), "event": items})
    if n_cases > 1:
        frame["case"] = random.integers(0, n_cases, len(items))
    log = wb.EventLog.from_frame(frame)
    ours, theirs = WINDOWS[window]
    miner, reference = wb.StrPMiner(max_length, **ours), PBuilder(max_length, **theirs)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(items)), max_size=3)))
    candidates = data.draw(st.sampled_from([1, 200, 10**6]))  # few make for many rounds
    with (
        mock.patch.object(_counting, "MAX_CANDIDATES", candidates),
        mock.patch.object(_stream, "MAX_UNUSED_NAMES", -30),
    ):
        for start, stop in pairwise([0, *cuts, len(items)]):
            miner.update(log[start:stop])
            for time, item, *case in frame[start:stop].itertuples(index=False):
                reference.add_item(item, time, *case)
            assert_equal(miner, reference, question)
            if data.draw(st.integers(0, 4)) == 4:
                reference.landmark += data.draw(st.integers(0, 9))
                miner.set_landmark(reference.landmark)


@pytest.mark.parametrize("window", ["landmark", "items", "time", "damped"])
@given(texts, st.sampled_from([1, 2, 6]), st.sampled_from([1, 3]), questions, st.integers(2, 9))
@settings(max_examples=30)
def test_tracked_answers_equal_the_reference(window, items, max_length, n_cases, question, step):
    cases = np.random.default_rng(step).integers(0, n_cases, len(items))
    frame = pd.DataFrame({"time": np.arange(len(items)) // 3, "event": items, "case": cases})
    log = wb.EventLog.from_frame(frame, case=None if n_cases > 1 else False)
    ours, theirs = WINDOWS[window]
    miner, reference = wb.StrPMiner(max_length, **ours), PBuilder(max_length, **theirs)
    limits = {"MIN_TRACKED_COUNT": 2, "MIN_TRACKED_WINDOW": 1, "MAX_NEW_SHARE": 0.9, "MIN_FADE": 0}
    for start in range(0, len(items), step):
        with mock.patch.multiple(_strpminer, **limits):
            miner.update(log[start : start + step])
            for time, item, case in frame[start : start + step].itertuples(index=False):
                reference.add_item(item, time, case)
            assert_equal(miner, reference, question)


@pytest.mark.parametrize("window", [{}, {"window": 300}, {"decay": 0.99}])
@pytest.mark.parametrize("n_cases", [1, 40])
def test_indexed_predictions_equal_the_reference(window, n_cases):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"time": range(700), "event": random.choice(list("aaabbcd"), 700)})
    frame["case"] = random.integers(0, n_cases, len(frame))
    log, miner = wb.EventLog.from_frame(frame), wb.StrPMiner(**window)
    rows = list(zip(frame["event"], frame["case"], strict=True))
    for stop in range(7, len(rows), 7):
        context = random.choice(list("abcdx"), random.integers(0, 6), p=[0.4, 0.3, 0.1, 0.1, 0.1])
        with mock.patch.object(_forecast, "MIN_INDEXED_WINDOW", 1):
            table = miner.update(log[stop - 7 : stop]).predict(context.tolist(), top_k=None)
        histories, weights = defaultdict(str), defaultdict(Counter)
        for index in range(max(0, stop - window.get("window", stop)), stop):
            item, case = rows[index]
            for length in range(len(context) + 1):
                if histories[case].endswith("".join(context[len(context) - length :])):
                    weights[length][item] += window.get("decay", 1) ** (stop - 1 - index)
            histories[case] += item
        actual = dict(zip(table["item"], table["count"], strict=True))
        assert actual == pytest.approx(weights[max(weights)])


def test_ties_at_the_kth_count_are_not_enumerated():
    found = wb.StrPMiner().update(list(range(30_000))).patterns(top_k=5, min_length=2)
    assert found.to_frame()["pattern"].tolist() == [(i, i + 1) for i in range(5)]


@pytest.mark.parametrize("window", [{}, {"window": 5000}, {"decay": 0.9998}])
@pytest.mark.parametrize("question", [{"min_support": 0.02}, {"min_count": 40}, {"top_k": 30}])
def test_drifting_stream_is_mostly_tracked_and_stays_exact(question, window):
    random = np.random.default_rng(0)
    items = np.r_[random.zipf(2, 6000) % 9, [20, 21] * 300, random.zipf(1.5, 5400) % 30]
    miner = wb.StrPMiner(12, **window).update(items[:5000])
    with mock.patch.object(miner, "_create_tracker", wraps=miner._create_tracker) as made:
        for stop in range(5200, len(items) + 1, 200):
            found = miner.update(items[stop - 200 : stop]).patterns(**question).to_frame()
            expected = wb.StrPMiner(12, **window).update(items[:stop]).patterns(**question)
            pd.testing.assert_frame_equal(found, expected.to_frame(), rtol=1e-9)
    assert 1 < made.call_count < 20


def test_damped_window_forgets_only_what_no_float_can_show():
    items = np.random.default_rng(0).choice(list("abc"), 600).tolist()
    miner, reference = wb.StrPMiner(5, decay=0.5), PBuilder(5, decay=0.5)
    for item in items:
        miner.update(item), reference.add_item(item)
    assert len(miner._stream) < 200
    assert_equal(miner, reference, {"top_k": 1000})
