"""All that is known after some weeks, and the step from one week to the next."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import pdtrc

from workbench.routines import _window
from workbench.routines._alerts import Change, Episodes, find_changes
from workbench.routines._batch import Batch, append_batch, get_first_day
from workbench.routines._matching import match_templates
from workbench.routines._presence import Days, mask_quiet_days
from workbench.routines._revision import Routine, count_last_weeks, revise_routines
from workbench.routines._selection import Cover, mine_batch
from workbench.routines._settings import FINE_WEEKS, KEPT_WEEKS, Settings
from workbench.routines._silent_sensors import find_silent_sensors
from workbench.routines._template import RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._clock import MINUTE, Clock
from workbench.utils._typing import Floats, Ints

WEEKS_A_YEAR = 365.25 / 7
INITIAL_SEARCH_WEEKS = 8
SEARCH_PERIOD = 13  # weeks
NOVELTY_RATIO = 3  # of a week's count to its mean in the retained weeks before
NOVELTY_LEVEL = 0.002  # of the Poisson test of such a count


class Alert(NamedTuple):
    """A change, and the week in which it was flagged."""

    week: int
    routine: int
    template: RoutineTemplate  # names the routine once it has left the list
    change: Change


class Week(NamedTuple):
    """The bookkeeping of one batch."""

    week: int
    patterns: int
    variations: int
    pruned: int
    tail_pruned: int


@dataclass(frozen=True, eq=False)
class MinerState:
    """The miner's state. It is immutable, so an incomplete week can be mined and discarded."""

    batches: list[Batch] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    weeks: list[Week] = field(default_factory=list)
    days: Days = field(default_factory=lambda: Days(0, np.zeros(0, int), np.zeros(0, bool)))
    numbered: int = 0  # routines so far
    silent: list[str] = field(default_factory=list)  # the event names of the silent sensors


def advance_week(state: MinerState, batch: Batch, clock: Clock, settings: Settings) -> MinerState:
    """Mine a batch, revise the list, look for changes, and shift and prune the windows."""
    oldest = state.weeks[0].week if state.weeks else batch.week
    expired = -np.inf
    if settings.keep_weeks is not None:  # a month goes whole, once its last week is too old
        expired = _window.get_period(batch.week + 1 - settings.keep_weeks, batch.week, clock) - 1
        oldest = max(oldest, expired + 1)
    batches = [old for old in append_batch(state.batches, batch) if old.week >= oldest]
    timeline = Timeline(batches := batches[-KEPT_WEEKS:], clock, settings)
    known = [routine.template for routine in state.routines]
    # Two weeks are counted, and the one before them holds the start of their first instances.
    recent = Timeline(batches[-3:], clock, settings)
    if _needs_search(state, timeline, recent):
        selected, pruned = mine_batch(Timeline([batch], clock, settings), known)
        first_recount_week = _find_first_recount_week(state, timeline)
        listed = revise_routines(
            state.routines, selected, timeline, first_recount_week, state.numbered
        )
    else:
        listed = [count_last_weeks(routine, recent) for routine in state.routines]
        selected = [r.template for r in listed if r.template.is_route and _occurs_in(r, batch.week)]
        pruned = 0
    numbered = max([state.numbered, *(routine.number + 1 for routine in listed)])
    episodes = _collect_episodes(timeline, [routine.template for routine in listed])
    numbers, firings = _count_daily_firings(timeline)
    days = _update_days(
        state.days, batches, numbers, firings, episodes, get_first_day(oldest, clock)
    )
    is_at_home = np.isin(numbers, days.numbers[days.mask_complete()])
    anyone_home = bool(is_at_home[-7:].any())
    alerts, silent = [alert for alert in state.alerts if alert.week >= oldest], state.silent
    if anyone_home and listed:
        listed = [_update_idle_count(routine, selected, batch.week) for routine in listed]
        listed, new_alerts, silent = _detect_changes(
            listed, episodes, silent, timeline, numbers[is_at_home], firings[:, is_at_home]
        )
        alerts += new_alerts
    routines, tail_pruned = [], 0
    for routine in listed:
        records = _window.shift_records(routine.records, batch.week, clock)
        records, gone = _window.prune_tail([r for r in records if r.week > expired], settings)
        tail_pruned += gone
        if records and (routine.faded or routine.idle < FINE_WEEKS):
            first = max(0, sum(week <= oldest for week, _ in routine.templates) - 1)
            routines.append(replace(routine, records=records, templates=routine.templates[first:]))
    variations = sum(len({v for x in r.records for v in x.variations}) for r in routines)
    week = Week(batch.week, len(routines), variations, pruned, tail_pruned)
    return MinerState(
        batches if anyone_home or selected else batches[:-1],  # an absence evicts no batch
        routines,
        alerts,
        [*(old for old in state.weeks if old.week >= oldest), week],
        days,
        numbered,
        silent,
    )


def _needs_search(state: MinerState, timeline: Timeline, recent: Timeline) -> bool:
    """Whether to search the last week for new patterns, or only count the known ones.

    It is searched in the first weeks, periodically, and if a sensor becomes much busier or a
    transition that no routine explains becomes much commoner.
    """
    week, settings = timeline.batches[-1].week, timeline.settings
    is_periodic = len(state.weeks) < INITIAL_SEARCH_WEEKS or week % SEARCH_PERIOD == 0
    if is_periodic or settings.method == "paper":
        return True
    is_new, earlier_count = timeline.weeks == week, max(1, len(timeline.batches) - 1)

    def has_novel_key(new_keys: Ints, earlier_keys: Ints) -> bool:
        keys, counts = np.unique(new_keys, return_counts=True)
        earlier = np.sort(earlier_keys)
        usual = (earlier.searchsorted(keys, "right") - earlier.searchsorted(keys)) / earlier_count
        is_novel = counts >= np.maximum(NOVELTY_RATIO * usual, settings.min_count)
        return bool((pdtrc(counts[is_novel] - 1, usual[is_novel]) < NOVELTY_LEVEL).any())

    if has_novel_key(timeline.codes[is_new], timeline.codes[~is_new]):
        return True
    cover, known = Cover(recent, week), [routine.template for routine in state.routines]
    match_templates(recent, known)
    for template in known:
        cover.free[cover.get_spanned_steps(template)] = False
    is_free = is_new.copy()
    is_free[is_new] = cover.free[cover.is_included]
    transitions = timeline.codes * len(timeline.names) + np.roll(timeline.codes, -1)
    is_linked = (timeline.idle_ticks >= 0) & (timeline.idle_ticks <= settings.max_gap)
    is_unexplained = is_linked & is_free & np.roll(is_free, -1)
    return has_novel_key(transitions[is_unexplained], transitions[is_linked & ~is_new])


def _occurs_in(routine: Routine, week: int) -> bool:
    return any(record.week == week for record in routine.records[-1:])


def _find_first_recount_week(state: MinerState, timeline: Timeline) -> int:
    """The first week of the oldest period whose weeks are all in the timeline."""
    weeks = [batch.week for batch in timeline.batches]
    last_evicted = max((each.week for each in state.weeks if each.week < weeks[0]), default=-np.inf)
    periods = (_window.get_period(week, weeks[-1] - 1, timeline.clock) for week in weeks)
    return next(period for period in periods if period > last_evicted)


def _update_idle_count(routine: Routine, selected: list[RoutineTemplate], week: int) -> Routine:
    """A route is in use in a week that selects it, and any other routine in one that has it."""
    is_used = routine.template in selected
    if routine.pinned or not routine.template.is_route:
        is_used = _occurs_in(routine, week)
    return replace(routine, idle=0 if is_used else routine.idle + 1)


def _detect_changes(
    routines: list[Routine],
    episodes: list[Episodes],
    known_silent: list[str],
    timeline: Timeline,
    days: Ints,
    firings: Floats,
) -> tuple[list[Routine], list[Alert], list[str]]:
    """The routines with their new baselines, the week's alerts, and the silent event names."""
    batch, today = timeline.batches[-1], int(days[-1])
    level = timeline.settings.false_alerts / WEEKS_A_YEAR / max(1, len(routines))
    fired = {batch.names[code] for code in np.unique(batch.codes).tolist()}
    silent, alerts = [name for name in known_silent if name not in fired], []
    templates = [routine.template for routine in routines]
    for name, change in find_silent_sensors(timeline, templates, days, firings, level):
        if name not in silent:
            silent.append(name)
            alerts.append(Alert(batch.week, -1, RoutineTemplate((name,), (name,)), change))
    updated, unreliable = [], {*known_silent, *silent}
    all_changes = find_changes(days, episodes, [routine.since for routine in routines], level)
    for routine, changes in zip(routines, all_changes, strict=True):
        if not unreliable.isdisjoint(routine.template.events):
            # Its baseline restarts once the sensor reports again.
            updated.append(replace(routine, since=routine.since | {"rate": today + 1}, faded=True))
            continue
        alerts += [Alert(batch.week, routine.number, routine.template, c) for c in changes]
        updated.append(_apply_changes(routine, changes, today) if changes else routine)
    return updated, alerts, silent


def _apply_changes(routine: Routine, changes: list[Change], today: int) -> Routine:
    # Days that were long by chance would make a baseline against which the next ones look short.
    since = {c.measure: today + 1 if c.measure == "length" else c.since for c in changes}
    rates = [change.change < 0 for change in changes if change.measure == "rate"]
    return replace(routine, since=routine.since | since, faded=rates[0] if rates else routine.faded)


def _collect_episodes(timeline: Timeline, templates: list[RoutineTemplate]) -> list[Episodes]:
    clock = timeline.clock
    return [
        Episodes(
            clock.to_days(found.starts),
            clock.to_hours(found.starts),
            (found.ends - found.starts) / MINUTE,
            found.similarity,
        )
        for found in match_templates(timeline, [template.relaxed for template in templates])
    ]


def _count_daily_firings(timeline: Timeline) -> tuple[Ints, Floats]:
    """The days of the timeline's weeks, and each name's firings on them: (names, days)."""
    weeks = np.array([batch.week for batch in timeline.batches])
    numbers = (get_first_day(weeks, timeline.clock)[:, None] + np.arange(7)).ravel()
    cells = timeline.codes * len(numbers) + np.searchsorted(numbers, timeline.days)
    firings = np.bincount(cells, timeline.sizes, len(timeline.names) * len(numbers))
    return numbers, firings.reshape(-1, len(numbers)).astype(float)


def _update_days(
    known: Days,
    batches: list[Batch],
    numbers: Ints,
    firings: Floats,
    episodes: list[Episodes],
    oldest_day: int,
) -> Days:
    """Add the last batch's days, and judge again all that are in the batches."""
    events = np.concatenate([batch.daily for batch in batches])
    indices = [np.searchsorted(numbers, each.days) for each in episodes]
    counts = np.array([np.bincount(each, minlength=len(numbers)) for each in indices], float)
    quiet = mask_quiet_days(events, firings, counts.reshape(-1, len(numbers)))
    recorded = numbers[events > 0]
    first = max(known.first if len(known.events) else recorded[0], oldest_day)
    size = recorded[-1] + 1 - first
    days = Days(int(first), np.zeros(size, int), np.ones(size, bool))
    for at, of_day, is_quiet in (known.numbers, *known[1:]), (numbers, events, quiet):
        inside = (at >= first) & (at <= recorded[-1])
        days.events[at[inside] - first] = of_day[inside]
        days.quiet[at[inside] - first] = is_quiet[inside]
    return days
