"""Every combination of options equals the reference implementation, for every id-list storage."""

from contextlib import contextmanager
from itertools import accumulate

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.reference import sequential as reference
from workbench.sequential import _id_lists, _members


@st.composite
def generate_databases(draw):
    """Sequences of (time, itemset). Copies make ties, and patterns that are not closed."""
    items = st.sampled_from(draw(st.sampled_from(["ab", "abc", "abcde"])))
    size, length = draw(st.sampled_from([(1, 7), (2, 4), (3, 3)]))
    step = st.tuples(st.integers(1, 3), st.frozensets(items, min_size=1, max_size=size))
    drawn = draw(st.lists(st.lists(step, min_size=1, max_size=length), min_size=2, max_size=6))
    drawn += [each[cut:] for each in drawn if (cut := draw(st.integers(0, 5))) < min(2, len(each))]
    return [
        list(zip(accumulate(gap for gap, _ in each), (s for _, s in each), strict=True))
        for each in drawn
    ]


def make_optional(**strategies):
    """Each option is given in about a third of the draws."""
    rare = {
        k: st.one_of(st.none(), st.none().map(lambda _: None), v) for k, v in strategies.items()
    }
    return st.fixed_dictionaries(rare).map(lambda d: {k: v for k, v in d.items() if v is not None})


GAPS = make_optional(
    min_gap=st.integers(0, 2), max_gap=st.integers(2, 4), max_span=st.integers(2, 7)
)
FILTERS = make_optional(
    top_k=st.integers(1, 12),
    min_length=st.integers(2, 3),
    max_length=st.integers(3, 4),
    include=st.sampled_from(["a", "b", "ab"]),
    exclude=st.just("c"),
)


def as_sequences(database):
    rows = [
        (n, t, x) for n, each in enumerate(database) for t, items in each for x in sorted(items)
    ]
    frame = pd.DataFrame(rows, columns=["case", "time", "event"])
    frame["case"] = frame["case"].map("{:02}".format)
    return wb.EventLog.from_frame(frame).sequences(by="case")


@contextmanager
def configure_engine(table_work, block):
    """Small inputs take the paths of large ones: tables at any depth, and many batches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_id_lists, "MIN_TABLE_WORK", 0)
        patch.setattr(_id_lists, "TABLE_CELLS_PER_JOIN", table_work)
        if table_work > 1:
            patch.setattr(
                _id_lists.ListMembers, "_mask_deep", lambda self, min_count: self.counts > 0
            )
        patch.setattr(_members, "BLOCK_SIZE", block)
        yield


ENGINES = st.builds(
    configure_engine, st.sampled_from([0, 1, 2, 100]), st.sampled_from([20, 10_000])
)


@pytest.mark.parametrize("kind", [{}, {"closed": True}, {"maximal": True}], ids=str)
@pytest.mark.parametrize("unit", [None, "time", "positions"])
@settings(max_examples=40)
@given(generate_databases(), st.integers(1, 3), FILTERS, GAPS, ENGINES)
def test_options_equal_their_definitions(kind, unit, database, threshold, filters, gaps, paths):
    db = as_sequences(database)
    if unit == "positions":
        database = [list(enumerate(itemset for _, itemset in each)) for each in database]
        gaps = {name: max(1, limit - 1) for name, limit in gaps.items()}
    options = kind | filters | (gaps if unit else {}) | {"min_count": threshold}
    for name in ("include", "exclude"):
        options[name] = [item for item in options.get(name, ()) if item in db.names]
    with paths:
        table = wb.sequential_patterns(db, gap_unit=unit, **options).to_frame()
    rows = list(zip(table["pattern"], table["count"], strict=True))
    assert rows == reference.mine_patterns(database, **options)
    counts = dict(reference.mine_patterns(database, **(gaps if unit else {}))) | {(): len(db)}
    expected = [count * len(db) / (counts[p[:-1]] * counts[p[-1:]]) for p, count in rows]
    assert table["lift"].tolist() == pytest.approx(expected)


@settings(max_examples=30)
@given(generate_databases(), GAPS, st.data())
def test_occurrences_are_the_matches_that_end_first(database, gaps, data):
    found = wb.sequential_patterns(as_sequences(database), top_k=1, **gaps)
    patterns = st.sampled_from([pattern for pattern, _ in reference.mine_patterns(database)])
    for pattern in data.draw(st.lists(patterns, min_size=4, max_size=4)):
        latest = gaps.get("min_gap") or gaps.keys() - {"min_gap"}
        expected = []
        for number, each in enumerate(database):
            spans = [(a, b) for p, a, b in reference.find_matches(each, **gaps) if p == pattern]
            if spans:
                expected.append(
                    (number, *min(spans, key=lambda s: (s[1], -s[0] if latest else s[0])))
                )
        where = found.occurrences(pattern)[["sequence", "start", "end"]]
        assert list(where.itertuples(index=False, name=None)) == expected
