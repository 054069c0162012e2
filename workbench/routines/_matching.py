"""Find the instances of templates in a timeline.

No other pattern plays a part in a pattern's instances, so counts compare from week to week.
"""

from collections.abc import Iterable

import numpy as np

from workbench.routines._routes import match_routes
from workbench.routines._stays import match_stays
from workbench.routines._template import HALF_HOURS, Instances, RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import iter_blocks

BLOCK_STEPS = 200_000  # matched in one array operation


def match_templates(timeline: Timeline, templates: Iterable[RoutineTemplate]) -> list[Instances]:
    """The instances of each template. The routes are matched together, and results are cached."""
    templates = list(templates)
    routes = [t for t in dict.fromkeys(templates) if t.is_route and t not in timeline.matches]
    if routes:
        steps = [timeline.find_steps(route.events) for route in routes]
        for block in iter_blocks(np.array(list(map(len, steps))), BLOCK_STEPS):
            found = match_routes(timeline, routes[block], steps[block])
            timeline.matches.update(zip(routes[block], found, strict=True))
    return [match_template(timeline, template) for template in templates]


def match_template(timeline: Timeline, template: RoutineTemplate) -> Instances:
    """The instances of one template."""
    if template in timeline.matches:
        return timeline.matches[template]
    if template.is_route:
        return match_templates(timeline, [template])[0]
    unfiltered = RoutineTemplate(template.events, template.core, template.gap, kind=template.kind)
    if unfiltered not in timeline.matches:
        timeline.matches[unfiltered] = match_stays(timeline, unfiltered)
    found = timeline.matches[unfiltered]
    durations = found.ends - found.starts
    is_kept = (durations >= template.min_duration) & (durations < template.max_duration)
    slots = (timeline.to_slots(found.starts) - template.first_slot) % HALF_HOURS
    timeline.matches[template] = found.take(is_kept & (slots < template.slot_count))
    return timeline.matches[template]
