"""Drivers on a two-lane ring: how they follow, and when they decide to change lanes.

Following is the intelligent driver model (Treiber, Hennecke and Helbing 2000). Lane changes come
from each driver's intent. Lane 0 is the right one. Units are metres and seconds.
"""

from typing import NamedTuple

import numpy as np

from workbench.utils._typing import Bools, Floats, Ints

STEP = 0.5
INTENTS = ("keep lane", "overtake", "give up", "wander")
KEEP, OVERTAKE, GIVE_UP, WANDER = range(4)
LORRIES, SLOW_RETURNERS = 0.2, 0.12  # shares of drivers; the latter are slow to leave the left lane
GIVING_UP = 0.15  # the share of overtakes in which the driver has second thoughts
WANDERING, SPEED_CHANGE_RATE = 1 / 200, 1 / 60  # rates a second
BRAKING, HARDEST_BRAKING, STANDSTILL_GAP = 2.0, 8.0, 2.0


class Lane(NamedTuple):
    """What each vehicle sees in one lane. Gaps are bumper to bumper."""

    leader: Ints
    gap_ahead: Floats
    speed_ahead: Floats
    gap_behind: Floats
    speed_behind: Floats


class Drivers:
    """The traits and the state of every driver, one array element each."""

    def __init__(self, count: int, ring: float, random: np.random.Generator) -> None:
        self.ring, self.random, self.count = ring, random, count
        lorry = random.random(count) < LORRIES
        self.length = np.where(lorry, 12.0, 4.5)
        cruising = np.where(lorry, random.normal(22, 1.5, count), random.normal(31, 3.5, count))
        self.cruising = cruising.clip(17, 42)
        self.power = np.where(lorry, 0.6, self._draw_uniform(1, 2))
        self.headway = self._draw_uniform(1, 1.8)
        self.lookahead = self._draw_uniform(2, 4)  # seconds ahead at which a slow vehicle matters
        # the loss of speed that a driver puts up with
        self.speed_tolerance = self._draw_uniform(2, 4)
        self.change_time = self._draw_uniform(3, 5)
        self.return_delay = np.where(
            random.random(count) < SLOW_RETURNERS, self._draw_uniform(20, 90), 0
        )

        self.distance = (np.arange(count) + self._draw_uniform(0, 0.5)) * ring / count
        self.speed = np.full(count, 20.0)
        self.speed_factor = np.ones(count)
        self.lateral = np.zeros(count)  # in lanes
        self.goal = np.zeros(count)
        self.intent = np.full(count, KEEP)
        self.target = np.full(count, -1)  # the vehicle that the driver set out to pass
        self.wait = self._draw_uniform(0, 10)  # until the next decision
        self.abort_delay = np.full(count, np.inf)  # until second thoughts

    def advance_step(self, pace: float) -> None:
        """One step. The weather scales wanted speeds by ``pace``, and headways by its inverse."""
        self.speed_factor = np.where(
            self._draw_events(SPEED_CHANGE_RATE), self._draw_uniform(0.9, 1.1), self.speed_factor
        )
        desired_speed, headway = self.cruising * self.speed_factor * pace, self.headway / pace
        right, left = (
            self._measure_lane(self._is_in_lane(0)),
            self._measure_lane(self._is_in_lane(1)),
        )
        self._choose_lanes(right, left, desired_speed)

        on_right, on_left = (
            self._compute_acceleration(lane, desired_speed, headway) for lane in (right, left)
        )
        # A driver who pulls out stops minding the old lane halfway; one who gives up drops back.
        on_right[(self.goal == 1) & (self.lateral > 0.5)] = np.inf
        on_left[~self._is_in_lane(1)] = np.inf
        acceleration = np.minimum(on_right, on_left)
        dropping_back = (self.intent == GIVE_UP) & (self.speed > right.speed_ahead - 1)
        acceleration[dropping_back] = np.minimum(acceleration[dropping_back], -BRAKING)
        speed = (self.speed + STEP * acceleration.clip(-HARDEST_BRAKING)).clip(0)
        self.distance = self.distance + STEP * (self.speed + speed) / 2
        self.speed = speed
        sideways = STEP / self.change_time
        self.lateral = self.lateral + (self.goal - self.lateral).clip(-sideways, sideways)

    def _choose_lanes(self, right: Lane, left: Lane, desired_speed: Floats) -> None:
        self.wait -= STEP
        self.abort_delay -= STEP
        settled = np.isclose(self.lateral, self.goal)
        self.intent[settled & (self.goal == 0)] = KEEP
        slow_ahead = right.speed_ahead < desired_speed - self.speed_tolerance
        reach = self.lookahead * self.speed

        ready = settled & (self.goal == 0) & (self.wait <= 0) & self._is_safe(left)
        overtakes = ready & slow_ahead & (right.gap_ahead < reach)
        wanders = ready & (right.gap_ahead > 1.5 * reach) & self._draw_events(WANDERING)
        self.intent[overtakes], self.intent[wanders] = OVERTAKE, WANDER
        self.target[overtakes | wanders] = right.leader[overtakes | wanders]
        stay = np.where(wanders, self._draw_uniform(2, 10), self.return_delay)
        self.wait = np.where(overtakes | wanders, self.change_time + stay, self.wait)
        doubts = self.random.random(self.count) < GIVING_UP
        self.abort_delay[overtakes] = np.where(doubts, self._draw_uniform(2, 6), np.inf)[overtakes]

        still_behind = (right.leader == self.target) & (right.gap_ahead > 10)
        gives_up = (self.intent == OVERTAKE) & (self.abort_delay <= 0) & still_behind
        self.intent[gives_up], self.wait[gives_up] = GIVE_UP, 0
        self.abort_delay[self.abort_delay <= 0] = np.inf

        done = (self.intent == GIVE_UP) | ~(slow_ahead & (right.gap_ahead < 1.5 * reach))
        returns = settled & (self.goal == 1) & (self.wait <= 0) & done & self._is_safe(right)
        self.wait = np.where(returns, self.change_time + self._draw_uniform(2, 8), self.wait)
        self.goal[overtakes | wanders], self.goal[returns] = 1, 0

    def _is_in_lane(self, lane: int) -> Bools:
        """A vehicle takes up both lanes while it changes."""
        inside: Bools = (self.goal == lane) | (np.abs(self.lateral - lane) < 0.99)
        return inside

    def _measure_lane(self, inside: Bools) -> Lane:
        position = self.distance % self.ring
        if not inside.any():
            far = np.full(self.count, self.ring)
            return Lane(np.arange(self.count), far, self.speed, far, self.speed)
        order = np.flatnonzero(inside)[np.argsort(position[inside])]
        leader = order[np.searchsorted(position[order], position, "right") % len(order)]
        follower = order[np.searchsorted(position[order], position, "left") - 1]
        ahead = self.ring - (position - position[leader]) % self.ring - self.length[leader]
        behind = self.ring - (position[follower] - position) % self.ring - self.length
        return Lane(leader, ahead, self.speed[leader], behind, self.speed[follower])

    def _compute_acceleration(self, lane: Lane, desired_speed: Floats, headway: Floats) -> Floats:
        closing = (self.speed - lane.speed_ahead) / (2 * np.sqrt(self.power * BRAKING))
        desired_gap = STANDSTILL_GAP + (self.speed * (headway + closing)).clip(0)
        crowding = (desired_gap / lane.gap_ahead.clip(0.1)) ** 2
        acceleration: Floats = self.power * (1 - (self.speed / desired_speed) ** 4 - crowding)
        return acceleration

    def _is_safe(self, lane: Lane) -> Bools:
        """Whether nobody would have to brake hard if the vehicle moved into the lane."""

        def compute_safe_gap(rear: Floats, front: Floats) -> Floats:
            closing = (rear - front).clip(0)
            gap: Floats = STANDSTILL_GAP + 0.6 * self.headway * rear + closing**2 / BRAKING
            return gap

        return (lane.gap_ahead > compute_safe_gap(self.speed, lane.speed_ahead)) & (
            lane.gap_behind > compute_safe_gap(lane.speed_behind, self.speed)
        )

    def _draw_uniform(self, low: float, high: float) -> Floats:
        return self.random.uniform(low, high, self.count)

    def _draw_events(self, rate: float) -> Bools:
        return self.random.random(self.count) < rate * STEP
