"""Logs of sensors that share no timing but what ``KINDS`` names, with links planted on request."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from workbench.events._log import EventLog
from workbench.utils._arrays import compute_offsets, compute_segment_ids
from workbench.utils._typing import Floats
from workbench.utils._validation import check_choice

DAY = 86_400


class Planted(NamedTuple):
    """A link to plant between two sensors.

    Parameters
    ----------
    source : str
        The sensor that triggers.
    target : str
        The sensor that follows.
    lag : float
        The mean lag, in seconds.
    spread : float
        The standard deviation of the lag, in seconds.
    share : float
        The share of the source's events that trigger the target.
    """

    source: str
    target: str
    lag: float
    spread: float
    share: float


def _sample_poisson(rng: Generator, span: float, count: float) -> Floats:
    return np.sort(rng.uniform(0, span, rng.poisson(count)))


def _expand_bursts(
    rng: Generator, onsets: Floats, size: float, gaps: Callable[[int], Floats]
) -> Floats:
    sizes = rng.geometric(1 / size, len(onsets))
    elapsed = np.cumsum(gaps(int(sizes.sum())))
    burst = compute_segment_ids(sizes)
    times: Floats = onsets[burst] + elapsed - elapsed[compute_offsets(sizes)[burst]]
    return times


def _sample_refiring(rng: Generator, span: float, count: float) -> Floats:
    return _expand_bursts(
        rng, _sample_poisson(rng, span, count / 3), 3, lambda n: rng.uniform(2, 3, n)
    )


def _sample_bursts(rng: Generator, span: float, count: float) -> Floats:
    return _expand_bursts(
        rng, _sample_poisson(rng, span, count / 20), 20, lambda n: rng.lognormal(2, 1.3, n)
    )


def _sample_periodic_bursts(rng: Generator, span: float, count: float) -> Floats:
    return _expand_bursts(
        rng, _sample_poisson(rng, span, count / 40), 40, lambda n: rng.normal(2, 0.005, n)
    )


def _sample_timer(rng: Generator, span: float, count: float) -> Floats:
    return rng.uniform(0, 600) + np.cumsum(rng.normal(600, 10, int(span / 600)))


def _sample_heavy_tailed(rng: Generator, span: float, count: float) -> Floats:
    times = np.cumsum(1 + 3 * rng.pareto(0.6, int(20 * count))) - rng.uniform(0, span)
    return times[(times > 0) & (times < span)][: int(3 * count)]


class Kind(NamedTuple):
    """How each sensor fires, and what all of them share."""

    fire: Callable[[Generator, float, float], Floats] = _sample_poisson
    awake: Callable[[Floats], Floats] | None = None  # the share of events kept, by the second
    clocks: tuple[float, ...] = (0.001,)  # seconds; the sensors take them in turn
    case_seconds: float = 0  # cut the log into cases of this length
    states: bool = False  # each ON is followed by its OFF
    traffic: float = 1
    presence_seconds: float = 0  # the mean stay of a resident, without whom no sensor fires
    phase_count: int = 0  # the clocks start at a random phase, and change it this often less one


def _compute_daily_wave(times: Floats) -> Floats:
    return np.asarray(np.sin(np.pi * times / DAY) ** 6)


def _compute_office_hours(times: Floats) -> Floats:
    return np.where(np.abs(times % DAY / 3600 - 13) < 4, 1, 0.02)


def _compute_outages(times: Floats) -> Floats:
    return np.where((times % 5000 < 1800) & (times // DAY % 4 != 2), 1.0, 0.0)


KINDS = {
    "steady": Kind(),
    "rare": Kind(traffic=0.02),
    "re-firing": Kind(_sample_refiring),
    "bursts": Kind(_sample_bursts),
    "bursts on a beat": Kind(_sample_periodic_bursts, traffic=3),
    "drifting timers": Kind(_sample_timer),
    "heavy-tailed gaps": Kind(_sample_heavy_tailed),
    "on and off": Kind(_sample_refiring, states=True),
    "daily wave": Kind(_sample_bursts, _compute_daily_wave, traffic=3),
    "office hours": Kind(_sample_refiring, _compute_office_hours, traffic=10),
    "outages": Kind(_sample_poisson, _compute_outages, traffic=10),
    "1 s clock": Kind(_sample_bursts, clocks=(1,)),
    "60 s clock": Kind(_sample_bursts, _compute_daily_wave, clocks=(60,), traffic=3),
    "mixed clocks": Kind(_sample_refiring, clocks=(60, 0.001, 60, 1), traffic=3),
    "short cases": Kind(_sample_refiring, case_seconds=40, traffic=3),
    "polled": Kind(clocks=(60, 60, 60, 0.001), phase_count=1),
    "polled with restarts": Kind(_sample_refiring, clocks=(7.3, 7.3, 0.001), phase_count=5),
    "shared presence": Kind(_sample_refiring, traffic=3, presence_seconds=3600),
}


def _read_clock(times: Floats, period: float, phases: Floats, span: float) -> Floats:
    """Round down to a clock, which has each of ``phases`` for an equal part of the ``span``."""
    parts = (times / span * len(phases)).astype(int).clip(0, len(phases) - 1)
    offsets = (phases[parts] * period).round(3)
    return np.asarray((times - offsets) // period * period + offsets)


def simulate_independent(
    kind: str = "steady",
    planted: Sequence[Planted] = (),
    *,
    sensors: int = 8,
    days: float = 7,
    per_day: float = 150,
    random_state: int = 0,
) -> EventLog:
    """Simulate independent sensors, with optional planted links.

    Parameters
    ----------
    kind : str, default "steady"
        A key of ``KINDS``: how sensors fire, and what they share.
    planted : sequence, default ()
        The links to plant, in order, so that one's target can be the next one's source.
    sensors : int, default 8
        The number of sensors, named ``S0``, ``S1`` and so on.
    days : float, default 7
        The duration, in days.
    per_day : float, default 150
        The approximate events a day of each sensor, before the kind's traffic factor.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    EventLog
        The events.
    """
    check_choice("kind", kind, KINDS)
    rng, model = np.random.default_rng(random_state), KINDS[kind]
    squeeze = 100 if model.case_seconds else 1  # so that a short case holds several events
    span, fired = days * DAY / squeeze, {}
    phases = rng.random(model.phase_count) if model.phase_count else np.zeros(1)
    if model.presence_seconds:  # an absence lasts twice as long as a stay
        stay_count = int(span / model.presence_seconds) + 10
        changes = rng.exponential(np.tile([1, 2], stay_count) * model.presence_seconds).cumsum()
    for number in range(sensors):
        times = model.fire(rng, span, days * per_day * model.traffic * rng.lognormal(0, 0.5))
        if model.presence_seconds:
            times = times[changes.searchsorted(times) % 2 == 0]
        awake = model.awake(times) if model.awake else 1
        fired[f"S{number}"] = times[rng.random(len(times)) < awake]
    for link in planted:
        causes = fired[link.source][rng.random(len(fired[link.source])) < link.share]
        fired[link.target] = np.append(
            fired[link.target], rng.normal(causes + link.lag, link.spread)
        )
    frames = []
    for number, (name, times) in enumerate(fired.items()):
        clock = model.clocks[number % len(model.clocks)]
        states: dict[str, Floats | int] = {"": 0}
        if model.states:
            states = {"ON": 0, "OFF": rng.uniform(1, 2, len(times))}
        for state, delay in states.items():
            reported = _read_clock(times + delay, clock, phases, span)
            frame = pd.DataFrame({"time": reported, "event": name})
            frames.append(frame.assign(value=state) if state else frame)
    table = pd.concat(frames)
    if model.case_seconds:
        table["case"] = (table["time"] // model.case_seconds).astype(int)
    return EventLog.from_frame(table)
