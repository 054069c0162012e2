"""Inputs that trip other miners, bad arguments, and the limits of a search."""

import _thread
import itertools
import signal

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.sequential import _members, _search, _windows, _workers
from workbench.utils._validation import TooManyPatterns


def mine_counts(db, **options):
    db = db if isinstance(db, wb.Sequences) else wb.Sequences.from_lists(db)
    table = wb.sequential_patterns(db, **options).readable()
    return dict(zip(table["pattern"].str.replace(" → ", ""), table["count"], strict=True))


def build_timed_log(text):
    events, times = zip(*(each.split("@") for each in text.split()), strict=True)
    frame = pd.DataFrame({"time": [float(time) for time in times], "event": events})
    return wb.EventLog.from_frame(frame)


def generate_database(shape, n_items):
    return wb.Sequences.from_lists(np.random.default_rng(0).integers(0, n_items, shape).tolist())


def test_closed_maximal_and_skips():
    assert mine_counts(["DHK", "DHK", "DK"], min_count=2, closed=True) == {"DK": 3, "DHK": 2}
    assert mine_counts(["DH", "DH", "D", "D", "H"], min_count=2, maximal=True) == {"DH": 2}
    assert mine_counts(["DHK", "DLK"], min_count=2) == {"D": 2, "K": 2, "DK": 2}


def test_gap_is_met_through_a_later_event():
    db = build_timed_log("A@0 A@8 B@10").sequences(gap=60)
    found = wb.sequential_patterns(db, min_count=1, max_gap=3)
    assert "AB" in mine_counts(db, min_count=1, max_gap="3s")
    assert found.occurrences(["A", "B"])[["start", "end"]].to_numpy().tolist() == [[8, 10]]


def test_pattern_can_meet_a_gap_that_its_part_does_not():
    found = mine_counts(build_timed_log("A@0 B@2 C@4").sequences(gap=60), min_count=1, max_gap=2)
    assert "ABC" in found
    assert "AC" not in found


def test_share_is_not_moved_by_rounding():
    assert mine_counts(["a"] * 7 + ["b"] * 93, min_support=0.07) == {"b": 93, "a": 7}


@pytest.mark.parametrize("lists", [[], [[]], ["a", "b"]])
@pytest.mark.parametrize("options", [{}, {"closed": True}, {"top_k": 3}, {"max_gap": 1}])
def test_nothing_is_frequent(lists, options):
    found = wb.sequential_patterns(wb.Sequences.from_lists(lists), min_count=2, **options)
    assert list(found.to_frame()) == ["pattern", "count", "support", "lift"]
    assert len(found) == len(found.rules()) == len(found.occurrences("z")) == 0
    assert "No patterns" in found.plot().texts[0].get_text()


def test_order_of_sequences_and_their_ids_do_not_matter():
    frame = pd.DataFrame({"time": range(8), "event": list("abcacbab"), "case": list("xxxyyyzz")})
    renamed = frame.assign(case=frame["case"].map({"x": "9", "y": "5", "z": "1"}))
    a, b = (wb.EventLog.from_frame(each).sequences(by="case") for each in (frame, renamed))
    assert list(mine_counts(a, min_count=1).items()) == list(mine_counts(b, min_count=1).items())
    assert list(mine_counts(a, top_k=4).items()) == list(mine_counts(a[::-1], top_k=4).items())


def test_events_at_one_instant_are_an_itemset():
    db = build_timed_log("B@1 A@1").sequences(gap=60)
    assert mine_counts(db, min_count=1) == {"A": 1, "B": 1, "(A, B)": 1}


@pytest.mark.parametrize("cut", [{"by": "day"}, {"gap": "1h"}, {"window": "6h"}])
def test_one_long_log(cut):
    times = pd.to_datetime(["2024-05-01 08:00", "2024-05-01 08:01", "2024-05-02 09:00"] * 2)
    times += pd.to_timedelta([0, 0, 0, 2, 2, 2], "D")
    log = wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": list("abcabc")}))
    assert mine_counts(log.sequences(**cut), min_count=2) == {"a": 2, "b": 2, "c": 2, "ab": 2}


def test_rules_count_sides_that_are_not_in_the_table():
    db = wb.Sequences.from_lists(["abc", "abc", "ab", "c", "c", "d"])
    found = wb.sequential_patterns(db, min_count=2, min_length=3)
    (rule,) = found.rules().itertuples()
    assert (rule.antecedent, rule.consequent) == ((("a",), ("b",)), (("c",),))
    assert (rule.confidence, rule.lift) == pytest.approx((2 / 3, 1))
    assert found.rules(min_confidence=0.7).empty


def test_rules_display_with_arrows_and_escape_html():
    db = wb.Sequences.from_lists([[("a", "<b>"), "c", "d"]])
    rules = wb.sequential_patterns(db, min_count=1, min_length=4).rules()
    assert "(<b>, a) → c → d" in " ".join(repr(rules.head()).split())
    assert "(&lt;b&gt;, a) → c" in rules._repr_html_()
    assert rules["consequent"].tolist() == [(("d",),)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": None}, "min_support=0.05.*top_k"),
        ({"top_k": 0}, "top_k must"),
        ({"min_length": 3, "max_length": 2}, "more than max_length"),
        ({"include": "A"}, 'Did you mean "a"'),
        ({"include": "a", "exclude": ["a"]}, "both"),
        ({"max_gap": "5min"}, "counts positions"),
        ({"max_gap": 1, "gap_unit": "time"}, "no times"),
        ({"min_gap": 3, "max_gap": 2}, "more than max_gap"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        mine_counts(["ab"], **{"min_count": 1} | options)


@pytest.mark.parametrize("options", [{}, {"max_gap": 2}, {"min_length": 3}, {"closed": True}])
def test_max_patterns_is_exact(options):
    lists, options = ["abcabcab", "abcabd", "bbac"], {"min_count": 1, **options}
    n = len(mine_counts(lists, **options))
    assert len(mine_counts(lists, max_patterns=n, **options)) == n
    with pytest.raises(TooManyPatterns, match="min_support"):
        mine_counts(lists, max_patterns=n - 1, **options)


def test_sequence_of_100000_items():
    db = generate_database((1, 100_000), 5)
    assert len(mine_counts(db, min_count=1, max_length=3)) == 5 + 25 + 125
    assert list(mine_counts(db, top_k=2, min_length=4)) == ["0000", "0001"]
    with pytest.raises(TooManyPatterns):
        mine_counts(db, min_count=1)


def test_counts_beyond_sixteen_bits():
    db = wb.Sequences.from_lists(["abc"])[np.zeros(70_000, int)]
    assert set(mine_counts(db, min_count=66_000).values()) == {70_000}


@pytest.mark.parametrize("shape", [(1, 1100), (1, 25, 4)])
def test_closed_mining_does_not_list_every_subsequence(shape):
    db = generate_database(shape, 20)[[0, 0]]
    table = wb.sequential_patterns(db, min_count=2, closed=True).to_frame()
    assert table["pattern"].tolist() == [tuple(db[0])]


def test_wide_table_equals_the_lists():
    db = generate_database((300, 60), 150)
    assert mine_counts(db, min_count=12) == mine_counts(db, min_count=12, max_span=60)


@pytest.fixture
def short_rounds(monkeypatch):
    monkeypatch.setattr(_workers, "SERIAL_SECONDS", 0)
    monkeypatch.setattr(_workers, "ROUND_SECONDS", 0.01)
    monkeypatch.setattr(_members, "BLOCK_SIZE", 4000)


def assert_parallel_equal(**options):
    db = generate_database((200, 6, 2), 12)
    one, two = (mine_counts(db, min_count=12, n_jobs=n, **options) for n in (1, 2))
    assert len(one) > 500
    assert list(one.items()) == list(two.items())


@pytest.mark.parametrize("options", [{}, {"closed": True}, {"max_gap": 3}])
def test_processes_give_the_same_rows(short_rounds, options):
    assert_parallel_equal(**options)


@pytest.mark.parametrize("options", [{"closed": True}, {"maximal": True}, {"max_gap": 9}])
def test_hopeless_search_is_stopped_by_its_estimate(monkeypatch, options):
    monkeypatch.setattr(_workers, "ESTIMATE_SCHEDULE", [(0, 48)])
    with pytest.raises(wb.utils.TooManyPatterns, match="A sample of the search"):
        mine_counts(generate_database((20, 200), 6), min_count=5, **options)


def test_estimate_lets_a_search_at_the_limit_finish(short_rounds, monkeypatch):
    db = generate_database((200, 6, 2), 12)
    count = len(wb.sequential_patterns(db, min_count=12))
    monkeypatch.setattr(_workers, "ESTIMATE_SCHEDULE", [(0, 48), (0, 256)])
    assert len(wb.sequential_patterns(db, min_count=12, max_patterns=count)) == count


@pytest.mark.parametrize(("shape", "item_count"), [((80, 12), 9), ((60, 9, 5), 150)])
@pytest.mark.parametrize("gaps", [{"max_gap": 2}, {"min_gap": 2}, {"min_gap": 2, "max_gap": 4}])
def test_windows_equal_the_lists(monkeypatch, shape, item_count, gaps):
    db = generate_database(shape, item_count)
    monkeypatch.setattr(_windows, "MIN_ROWS_PER_WORD", 0)
    counts = mine_counts(db, min_count=3, **gaps)
    monkeypatch.setattr(_windows, "MIN_ROWS_PER_WORD", 1e9)
    assert len(counts) > 300
    assert counts == mine_counts(db, min_count=3, **gaps)


@pytest.fixture
def sigint_handler():
    """Install Python's SIGINT handler, which a background job starts without."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_the_search(sigint_handler, short_rounds, monkeypatch, n_jobs):
    work, calls = _search.Search.run_jobs, itertools.count()

    def run_with_interrupt(*arguments):
        if next(calls) == 2:
            _thread.interrupt_main()
        return work(*arguments)

    monkeypatch.setattr(_search.Search, "run_jobs", run_with_interrupt)
    with pytest.raises(KeyboardInterrupt):
        mine_counts(generate_database((200, 30), 12), min_count=12, n_jobs=n_jobs)
    assert next(calls) < 10
