"""Revise the list of routines: a week's new patterns compete with the known ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.routines import _window
from workbench.routines._activities import get_identity, select_activities
from workbench.routines._matching import match_templates
from workbench.routines._selection import Cover, has_same_target
from workbench.routines._settings import FINE_WEEKS
from workbench.routines._template import RoutineTemplate
from workbench.routines._timeline import Timeline

MIN_SUCCESSOR_OVERLAP = 0.5  # of the steps, for a new definition to continue a routine's history


@dataclass(frozen=True, eq=False)
class Routine:
    """A general pattern on the list. A better definition may take over from an earlier one."""

    number: int
    # each definition, and the week from which it counts
    templates: list[tuple[int, RoutineTemplate]]
    records: list[_window.Record]
    since: dict[str, int] = field(default_factory=dict)  # the day each measure's baseline starts
    idle: int = 0  # weeks at home since it was last picked from a batch
    faded: bool = False  # it has stopped or grown rarer, and is listed for its history
    pinned: bool = False  # it comes from a file of version 1, and no other pattern displaces it

    @property
    def template(self) -> RoutineTemplate:
        return self.templates[-1][1]


def revise_routines(
    routines: Sequence[Routine],
    selected: Sequence[RoutineTemplate],
    timeline: Timeline,
    first_recount_week: int,
    next_number: int,
) -> list[Routine]:
    """The routines after the timeline's last week, with their records brought up to date.

    ``selected`` are that week's routes. A new definition replaces a routine's records from
    ``first_recount_week`` on.
    """
    batches, known = timeline.batches, {routine.template: routine for routine in routines}
    match_templates(timeline, [*known, *selected])
    cover = Cover(timeline, batches[-FINE_WEEKS:][0].week)
    # A stay with history before the timeline keeps its definition, so that its counts compare.
    retained = [
        template
        for template, routine in known.items()
        if routine.pinned or (not template.is_route and _is_established(routine, timeline))
    ]
    picked = _pick_templates(cover, list(known), selected, retained)
    displaced = [
        old
        for old in known
        if old not in picked
        and old not in retained
        and (
            cover.count_instances(old) >= timeline.settings.min_count
            or any(_is_redefinition(old, new) for new in picked)
        )
    ]
    listed = [count_last_weeks(known[each], timeline) for each in known if each not in displaced]
    for template in (template for template in picked if template not in known):
        if old := _find_predecessor(cover, template, displaced):
            displaced.remove(old)
            routine, start = known[old], first_recount_week
        else:
            routine, start, next_number = (
                Routine(next_number, [], []),
                batches[0].week,
                next_number + 1,
            )
        records = [record for record in routine.records if record.week < start]
        for batch in (batch for batch in batches if batch.week >= start):
            records += _window.build_records(timeline, template, batch)
        templates = [*(each for each in routine.templates if each[0] < start), (start, template)]
        listed.append(replace(routine, templates=templates, records=records))
    return listed


def _is_established(routine: Routine, timeline: Timeline) -> bool:
    return routine.faded or routine.templates[0][0] < timeline.batches[0].week


def _pick_templates(
    cover: Cover,
    known: list[RoutineTemplate],
    selected: Sequence[RoutineTemplate],
    retained: list[RoutineTemplate],
) -> list[RoutineTemplate]:
    """The templates that best explain the last weeks, less those that ``retained`` stands for."""
    timeline, known_routes = cover.timeline, [template for template in known if template.is_route]
    picked = cover.select_routes([*known_routes, *selected], known_routes, 0)
    if timeline.settings.method != "paper" and len(timeline.codes):
        # A route that has stopped still accounts for its sensors' earlier firings.
        min_count = timeline.settings.min_count
        dormant = [
            r for r in known_routes if r not in picked and cover.count_instances(r) < min_count
        ]
        picked = select_activities(timeline, [*picked, *dormant], retained)
        picked = [template for template in picked if template not in dormant]
    identities = set(map(get_identity, retained))
    return [
        template
        for template in picked
        if get_identity(template) not in identities
        and not any(_is_regrouping(old, template) for old in retained)
    ]


def _is_regrouping(old: RoutineTemplate, new: RoutineTemplate) -> bool:
    """Whether ``new`` is a stay among mostly the sensors of the group ``old``."""
    common, names = set(old.core) & set(new.core), {*old.core, *new.core}
    return old.is_group and new.is_group and len(names) > len(common) >= len(names) / 2


def _is_redefinition(old: RoutineTemplate, new: RoutineTemplate) -> bool:
    if old.is_route and new.is_route:
        return has_same_target(old, new)
    return get_identity(old) == get_identity(new)


def _find_predecessor(
    cover: Cover, template: RoutineTemplate, displaced: list[RoutineTemplate]
) -> RoutineTemplate | None:
    """The displaced template whose history ``template`` continues."""
    overlaps = {
        old: 2.0
        if get_identity(old) == get_identity(template)
        else cover.measure_overlap(template, old)
        for old in displaced
        if old.only == template.only and not set(old.events).isdisjoint(template.events)
    }
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best and overlaps[best] >= MIN_SUCCESSOR_OVERLAP else None


def count_last_weeks(routine: Routine, timeline: Timeline) -> Routine:
    """Add the last week's record, and complete the instances that crossed into that week."""
    records, batches = routine.records, timeline.batches
    if np.diff([batch.week for batch in batches[-2:]]).tolist() == [1]:
        records = _window.update_last_record(records, timeline, routine.template, batches[-2])
    new_records = _window.build_records(timeline, routine.template, batches[-1])
    return replace(routine, records=records + new_records)
