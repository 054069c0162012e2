"""Tell a sensor that has stopped reporting from a routine that has stopped.

A sensor is silent if it has not fired for improbably many days at home, while the rest of one of
its routines goes on.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import comb

from workbench.routines._alerts import MIN_DAYS, Change
from workbench.routines._daytime import SLOT_DISTANCES
from workbench.routines._matching import match_template
from workbench.routines._template import HALF_HOURS, RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._typing import Array, Floats, Ints

LEVEL_SHARE = 0.1  # of a routine's level, so that this test rejects no later than that of its rate
MIN_CONTINUING_SHARE = 0.5  # of the earlier rate, for the rest of a routine to go on
MIN_COMPANION_SHARE = 0.3  # of a companion's steps lie next to the silent sensor's


def find_silent_sensors(
    timeline: Timeline,
    templates: Sequence[RoutineTemplate],
    days: Ints,
    firings: Floats,
    level: float,
) -> Iterator[tuple[str, Change]]:
    """Each silent event name, with its alert.

    ``days`` are the days at home, and ``firings`` each name's on them, of shape (names, days).
    """
    has_fired = firings > 0
    silent_counts = has_fired[:, ::-1].argmax(axis=1)  # the days since each name's last firing
    for code in np.flatnonzero(silent_counts >= MIN_DAYS).tolist():
        name, count = timeline.names[code], int(silent_counts[code])
        # The probability that a permutation of the days ends with this many silent ones
        p_value = comb(len(days) - has_fired[code].sum(), count) / comb(len(days), count)
        steps = timeline.find_steps([name])
        if p_value >= LEVEL_SHARE * level or timeline.days[steps].max() >= days[-count]:
            continue
        sides = days[: -count - 1], days[-count:]  # without the day of the last firing
        if len(sides[0]) and any(
            _is_rest_continuing(timeline, template, name, sides)
            if len(set(template.events)) > 1
            else _is_companion_continuing(timeline, steps, sides)
            for template in templates
            if name in template.events
        ):
            rate = float(firings[code, :-count].mean())
            figures = int(days[-count]), rate, 0.0, -rate, "firings a day", float(p_value)
            yield name, Change("sensor", "silent sensor", *figures)


def _compute_daily_rates(days: Ints, sides: Sequence[Ints], weights: Array) -> list[float]:
    return [float(weights @ np.isin(days, side)) / len(side) for side in sides]


def _is_rest_continuing(
    timeline: Timeline, template: RoutineTemplate, name: str, sides: Sequence[Ints]
) -> bool:
    """Whether the template without ``name`` still occurs at the routine's hours."""
    events = tuple(event for event in template.events if event != name)
    core = tuple(sorted(set(events)))
    rest = template.relaxed._replace(events=events, core=core)
    if template.is_route and len(core) == 1:
        rest = RoutineTemplate(core, core, kind="use")
    whole, found = match_template(timeline, template), match_template(timeline, rest)
    rate = _compute_daily_rates(timeline.days[whole.first], sides, np.ones(len(whole)))[0]
    starts = np.bincount(timeline.to_slots(whole.starts), minlength=HALF_HOURS)
    nearby_starts = (SLOT_DISTANCES <= 1) @ starts
    is_usual = (nearby_starts >= nearby_starts.max() / 4)[timeline.to_slots(found.starts)]
    before, after = _compute_daily_rates(timeline.days[found.first], sides, 1.0 * is_usual)
    # Other routines may contain the rest too, so its loss is compared with this routine's rate.
    return min(after, after - before + rate) >= MIN_CONTINUING_SHARE * rate > 0


def _is_companion_continuing(timeline: Timeline, steps: Ints, sides: Sequence[Ints]) -> bool:
    """Whether a sensor that used to fire often next to ``steps`` goes on firing."""
    is_linked = (timeline.idle_ticks >= 0) & (timeline.idle_ticks <= timeline.settings.max_gap)
    neighbours = np.union1d(steps[is_linked[steps]] + 1, steps[is_linked[steps - 1]] - 1)
    neighbours = neighbours[np.isin(timeline.days[neighbours], sides[0])]
    is_before, is_after = (np.isin(timeline.days, side) for side in sides)
    near, step_counts, before, after = (
        np.bincount(timeline.codes[np.asarray(rows)], weights, len(timeline.names))
        for rows, weights in [
            (neighbours, None),
            (is_before, None),
            (is_before, timeline.sizes[is_before] / len(sides[0])),
            (is_after, timeline.sizes[is_after] / len(sides[1])),
        ]
    )
    is_companion = near >= np.maximum(MIN_COMPANION_SHARE * step_counts, len(sides[0]) / 2)
    return bool((is_companion & (after >= MIN_CONTINUING_SHARE * before)).any())
