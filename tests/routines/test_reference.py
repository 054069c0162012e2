import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.reference import routines as reference
from tests.routines.homes import build_log
from workbench.routines._batch import make_batch, split_weeks
from workbench.routines._compression import compute_compression
from workbench.routines._matching import match_template, match_templates
from workbench.routines._selection import Cover, mine_batch
from workbench.routines._template import RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.simulate.apartment import SENSORS, simulate_apartment
from workbench.utils._clock import SECOND

LETTERS = st.sampled_from("abcd")
PAUSES = st.sampled_from([0, 1, 20, 20, 20, 100, 400])


def build_timeline(log, options):
    batches = [make_batch(*each, log.clock, options.debounce_interval) for each in split_weeks(log)]
    return Timeline(batches, log.clock, options)


def assert_mines_alike(log, **options):
    options = wb.StreamDVSM(**options)._settings
    timeline, week = build_timeline(log, options), reference.Week(log, options)
    templates = week.mine_templates()
    assert mine_batch(timeline, []).templates == templates != []
    ours = sorted(
        (len(found), compute_compression(timeline.sizes.sum(), template, found, options).alpha)
        for template, found in zip(templates, match_templates(timeline, templates), strict=True)
    )
    np.testing.assert_allclose(ours, week.summary(templates))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(PAUSES, st.sampled_from("aabx"), st.sampled_from("1111112")), min_size=12),
    st.sampled_from([("a",), ("a", "b")]),
    st.sampled_from([200, 1000]),
)
def test_stays_equal_the_reference(rows, core, gap):
    pauses, names, cases = zip(*rows, strict=True)
    log = build_log(list(zip(np.cumsum(pauses), names, strict=True)), case=cases)
    options = wb.StreamDVSM(max_gap=200)._settings
    template = RoutineTemplate(core, core, gap * SECOND, kind="stay")
    found = match_template(build_timeline(log, options), template)
    steps = reference.build_steps(log, options.debounce_interval)
    assert list(zip(found.starts, found.ends, found.events, strict=True)) == [
        (start, end, firings)
        for start, end, firings in reference.find_stays(steps, core, gap * SECOND)
        if firings >= 3 or end - start > options.debounce_interval
    ]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(PAUSES, st.sampled_from("abcdx"), st.sampled_from("1111112")), min_size=12),
    st.lists(LETTERS, min_size=2, max_size=5).filter(lambda events: len(set(events)) > 1),
    st.sets(LETTERS),
    st.booleans(),
    st.sampled_from([0.5, 0.6, 1]),
)
def test_instances_and_compression_equal_the_reference(rows, events, core, loops, similarity):
    pauses, names, cases = zip(*rows, strict=True)
    log = build_log(list(zip(np.cumsum(pauses), names, strict=True)), case=cases)
    given = wb.StreamDVSM(max_gap=200, max_interruption=1, similarity=similarity)._settings
    core = tuple(sorted(core & set(events) or events[:1]))
    template = RoutineTemplate(tuple(events), core, 150 * SECOND, loops)
    timeline, week = build_timeline(log, given), reference.Week(log, given)
    other = RoutineTemplate(("x", "a", "b"), ("x",), 150 * SECOND)  # matched in the same arrays
    found = match_templates(timeline, [other, template])[1]
    expected = week.match_template(template)
    columns = found.starts, found.ends, found.list_variations(), found.similarity, found.events
    assert list(zip(*columns, strict=True)) == [each[:5] for each in expected]
    assert found.continuity == pytest.approx([each.continuity for each in expected])
    if expected:
        ours, (alpha, variations) = (
            compute_compression(timeline.sizes.sum(), template, found, given),
            week.compute_compression(template),
        )
        assert ours.alpha == pytest.approx(alpha)
        assert ours.variations == {v: pytest.approx(pair) for v, pair in variations.items()}


@pytest.mark.parametrize(
    ("home", "options"),
    [
        ({}, {"regions": SENSORS["room"]}),
        ({"refires": 4, "strays": 100}, {}),
        ({"noise": 0.2}, {"support": "global", "similarity": 0.5}),
    ],
)
def test_simulated_week_is_mined_as_the_reference_mines_it(home, options):
    assert_mines_alike(simulate_apartment(1, **home).log.filter(end="2024-01-08"), **options)


@pytest.mark.parametrize(
    ("name", "monday"), [("hh103.txt", "2011-06-20"), ("bosch/b2.txt", "2009-10-19")]
)
def test_real_days_are_mined_as_the_reference_mines_them(real_file, name, monday):
    assert_mines_alike(wb.read_events(real_file(f"casas/{name}")).filter(start=monday)[:6000])


def test_pattern_with_no_instances_overlaps_nothing():
    log, options = simulate_apartment(1).log, wb.StreamDVSM()._settings
    cover = Cover(build_timeline(log, options))
    seen, gone = (
        RoutineTemplate(names, names, 60 * SECOND) for names in (("sofa", "rug"), ("x", "y"))
    )
    assert [cover.measure_overlap(seen, other) for other in (seen, gone)] == pytest.approx([1, 0])
