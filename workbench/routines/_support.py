"""Minimum supports by region and category, and the reduced batch (Equation 3, Definition 2)."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.routines._settings import Settings
from workbench.routines._timeline import Timeline
from workbench.utils._typing import Array, Bools, Floats

NO_REGION = "(no region)"


def _assign_groups(timeline: Timeline, settings: Settings) -> list[tuple[str, str]]:
    """The region and the category of each event name."""
    if settings.support == "global":
        return [("all", "all")] * len(timeline.names)
    return [
        (
            settings.regions.get(sensor, NO_REGION),
            "key" if settings.is_key_sensor(sensor, state) else "motion",
        )
        for sensor, state in zip(timeline.sensors, timeline.states, strict=True)
    ]


def _compute_supports(
    timeline: Timeline, settings: Settings, steps: Any
) -> tuple[Array, Floats, Floats]:
    """For each name: its sensor's events in these steps, its support, and the minimum."""
    sensor = pd.factorize(np.array(timeline.sensors, object))[0]
    groups = _assign_groups(timeline, settings)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    group = np.array([numbers[each] for each in groups], int)
    of_name = np.bincount(timeline.codes[steps], timeline.sizes[steps], len(sensor))
    events = np.bincount(sensor, of_name)[sensor]
    # A sensor with several names counts once. The mean of n shares is 1/n.
    members = np.bincount(group, of_name / events.clip(1))[group]
    return events, events / np.bincount(group, of_name)[group].clip(1), 1 / members.round().clip(1)


def mask_frequent_names(timeline: Timeline, settings: Settings, steps: Bools) -> Bools:
    """The names of the sensors that are frequent or sub-frequent among these steps."""
    events, support, minimum = _compute_supports(timeline, settings, steps)
    frequent: Bools = (events > 0) & (support >= minimum - _get_support_error(settings) - 1e-12)
    return frequent


def _get_support_error(settings: Settings) -> float:
    """Plain DVSM has no sub-frequent sensors; ``method="paper"`` gives both supports one error."""
    is_plain_dvsm = settings.support == "global" and settings.method != "paper"
    return 0 if is_plain_dvsm else settings.support_error


def tabulate_supports(timeline: Timeline, settings: Settings) -> pd.DataFrame:
    """A row for each sensor that was activated."""
    events, support, minimum = _compute_supports(timeline, settings, slice(None))
    table = pd.DataFrame(_assign_groups(timeline, settings), columns=["region", "category"])
    table.insert(0, "sensor", timeline.sensors)
    levels = [support >= minimum - error - 1e-12 for error in (0, _get_support_error(settings))]
    table = table.assign(
        events=events.astype(int),
        support=support,
        min_support=minimum,
        status=np.select(levels, ["frequent", "sub-frequent"], "infrequent"),
    )
    active = np.bincount(timeline.codes, minlength=len(table)) > 0
    return table[active].drop_duplicates("sensor").reset_index(drop=True)
