import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.experiments.office_prediction import run_bayes_filter
from workbench.prediction.lempel_ziv import LZ78, LZW, ActiveLeZi
from workbench.prediction.patterns import TPatternPredictor
from workbench.prediction.windows import window_hits
from workbench.simulate.office import simulate_office

EXAMPLE = "aaababbbbbaabccddcbaaaa"
PREDICTORS = [LZ78, LZW, ActiveLeZi, TPatternPredictor]


def build_log(events, times=None, **columns):
    times = range(len(events)) if times is None else times
    return wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": list(events), **columns}))


def format_phrases(model, phrases):
    return ["".join(model.names_[symbol] for symbol in phrase) for phrase in phrases]


def test_active_lezi_example():
    model = ActiveLeZi().fit(build_log(EXAMPLE))
    assert " ".join(format_phrases(model, model.phrases_)) == "a aa b ab bb bba abc c d dc ba aaa"
    counts = dict(zip(format_phrases(model, model.counts_), model.counts_.values(), strict=True))
    assert [counts[run] for run in ("a", "b", "c", "d", "aa", "aaa")] == [10, 8, 3, 2, 5, 2]
    expected = [73 / 115, 8 / 23, 6 / 575, 4 / 575]
    assert model.predict_next(build_log(EXAMPLE))["confidence"].tolist() == pytest.approx(expected)
    assert model.predict_proba(build_log(EXAMPLE + "d")).iloc[-1].tolist() == pytest.approx(
        expected
    )


def test_lzw_starts_each_phrase_with_the_end_of_the_last():
    model = LZW().fit(build_log("abababa"))
    assert format_phrases(model, model.phrases_) == ["a", "b", "ab", "ba", "aba"]


@pytest.mark.parametrize("predictor", PREDICTORS)
def test_prediction_sees_only_the_past(predictor):
    log = simulate_office(2, 2, 900).log
    model = predictor().fit(log[:800])
    frame = log[800:].to_frame()
    frame.loc[60:, "event"] = "new"
    probabilities = model.predict_proba(log[800:])
    assert probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    changed = model.predict_proba(wb.EventLog.from_frame(frame))
    assert changed[:61].to_numpy() == pytest.approx(probabilities[:61].to_numpy())


@pytest.mark.parametrize("predictor", PREDICTORS)
def test_what_comes_next_and_when(predictor):
    starts = np.random.default_rng(0).uniform(0, 10**6, 40).round()
    model = predictor().fit(build_log("a" * 40 + "b" * 40, [*starts, *(starts + 6)]))
    best = model.predict_next(build_log("a", [100])).iloc[0]
    assert (best["event"], best["start"], best["end"]) == ("b", 106, 106)
    assert best["confidence"] > 0.8
    apart = model.predict_proba(build_log("aab", [0, 0, 6], case=[1, 1, 2]))
    assert apart.iloc[2].tolist() == pytest.approx(apart.iloc[0].tolist())
    assert model.predict(build_log("")).empty
    with pytest.raises(ValueError, match="fit"):
        predictor().predict(build_log("a"))


def test_delays_beat_order_when_two_people_walk():
    office = simulate_office(2, 2, 1500)
    train, test = office.log[:1000], office.log[1000:]
    order, delays = (
        model.fit(train).score(test) for model in (ActiveLeZi(), TPatternPredictor(30))
    )
    assert order + 0.073 < delays < np.mean(run_bayes_filter(office)[1000:])


def test_windows_and_their_baseline():
    starts = np.random.default_rng(0).uniform(0, 10**6, 40).round()
    found = wb.t_patterns(build_log("a" * 40 + "b" * 40, [*starts, *(starts + 6)]))
    hits = window_hits(found, build_log("abaaxb", [0, 6, 100, 200, 250, 386]))
    assert hits.loc["a"].tolist() == pytest.approx([3, 1 / 3, 1 / 3])
    assert list(hits.index) == ["a", "b"]


def test_predictor_backs_off_where_there_is_no_pattern():
    times = np.random.default_rng(0).uniform(0, 10**7, 90).round()
    log = build_log("abc" * 30, np.sort(times))
    model = TPatternPredictor(horizon=10).fit(log[:60])
    assert not len(model.found_)
    assert model.score(log[60:]) >= 29 / 30
    assert model.predict_next(log)["event"].tolist() == ["a"]
