"""Windows of a group of objects, built from its members' paths (section 5.1).

A member's sensor is its path: the nodes of its last few windows. Relations, such as the distance
between two members, are further sensors. Patterns, concepts and graphs then work as for one object.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.behaviour.windows import Windows
from workbench.utils._typing import Array
from workbench.utils._validation import check_count


def shared_windows(windows: Windows, groups: Any) -> pd.DataFrame:
    """Find the times at which a whole group is observed.

    Parameters
    ----------
    windows : Windows
        The time windows.
    groups : DataFrame
        One row for each group, and one column of objects for each role.

    Returns
    -------
    DataFrame
        The index of each member's window, by role.
    """
    groups = pd.DataFrame(groups).drop_duplicates()
    if windows.objects.shape[1] != 1:
        raise ValueError("Groups are made of named objects. Cut the windows with by=.")
    names = windows.objects.iloc[:, 0]
    own = pd.DataFrame({"name": names, "row": np.arange(len(windows))})
    leaders = pd.DataFrame({"name": groups.iloc[:, 0], "group": np.arange(len(groups))})
    joined = leaders.merge(own, on="name").sort_values(["group", "row"])
    groups, slots = groups.iloc[joined["group"]], windows.slots[joined["row"].to_numpy()]
    rows = pd.DataFrame({role: windows.find_rows(groups[[role]], slots) for role in groups})
    return rows[(rows >= 0).all(axis=1)].reset_index(drop=True)


def group_windows(
    windows: Windows,
    nodes: Any,
    members: pd.DataFrame,
    relations: Mapping[str, Callable[..., Array]] | None = None,
    history: int = 2,
) -> Windows:
    """Build the windows of groups from their members' paths.

    Parameters
    ----------
    windows : Windows
        The time windows.
    nodes : array-like
        The node of each window.
    members : DataFrame
        The result of ``shared_windows``.
    relations : mapping, default None
        Further sensors, as functions of the members' windows.
    history : int, default 2
        The number of nodes in a member's path. The first is repeated if the member's track is
        shorter.

    Returns
    -------
    Windows
        One window for each row of ``members``.
    """
    nodes = np.asarray(nodes, object)
    if len(nodes) != len(windows):
        raise ValueError(f"There are {len(windows)} windows but {len(nodes)} nodes.")
    first, last = windows.find_tracks()
    recent = np.arange(len(windows))[:, None] + np.arange(1 - check_count("history", history), 1)
    paths = nodes[np.maximum(recent, first.repeat(last - first + 1)[:, None])]
    own = {role: windows.take_rows(rows.to_numpy()) for role, rows in members.items()}
    sensors: dict[Any, Array] = {role: paths[rows.to_numpy()] for role, rows in members.items()}
    sensors |= {name: relate(*own.values()) for name, relate in (relations or {}).items()}
    objects = pd.DataFrame({role: member.objects.iloc[:, 0] for role, member in own.items()})
    return replace(own[members.columns[0]], sensors=sensors, objects=objects)
