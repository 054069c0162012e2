"""The figures and tables that suit each kind of result. The tabs and the report share them."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from workbench import plots
from workbench.explorer._analysis import Analysis
from workbench.explorer._columns import describe_changes, format_day, format_p_value
from workbench.plots._patterns import plot_durations
from workbench.plots._style import escape_label
from workbench.routines._unusual_days import find_unusual_days
from workbench.stats._results import Comparison, GroupComparison

MAX_GRAPH_PATTERNS, MAX_EDGES = 1000, 40


class TextView(NamedTuple):
    """A sentence over a table of text."""

    headline: str
    table: pd.DataFrame


class View(NamedTuple):
    """``render`` takes the analysis, and the selected row if ``needs_row``.

    It returns an ``Axes`` or a ``TextView``.
    """

    title: str
    render: Callable[..., Any]
    needs_row: bool = False


def list_views(analysis: Analysis) -> list[View]:
    """List the views of the result, starting with the one that answers the method's question."""
    found: Any = analysis.found
    if not found:
        return [] if analysis.routine_miner is None else [CHANGES, UNUSUAL_DAYS]
    overview = View("Day chart", lambda _: found.plot())
    if isinstance(found, Comparison):
        title = "Differences" if isinstance(found, GroupComparison) else "Against chance"
        return [overview._replace(title=title), OCCURRENCES]
    if analysis.method == "routines":
        history = View("History", lambda _, row: found.plot_history(row), True)
        return [overview, CHANGES, UNUSUAL_DAYS, history, PATTERN, OCCURRENCES]
    if analysis.method in ("t-patterns", "direct-links"):
        graph = View("Graph", _plot_links)
        lags = View("Lags", lambda _, row: found.plot_lags(row), True)
        is_direct = analysis.method == "direct-links"
        return (
            [graph, NEIGHBOURS, lags, OCCURRENCES]
            if is_direct
            else [PATTERN, lags, OCCURRENCES, graph]
        )
    return [View("Duration", _plot_durations, True), OCCURRENCES, View("Graph", _plot_adjacency)]


def _plot_pattern(analysis: Analysis, row: int) -> Any:
    assert analysis.found is not None
    return analysis.found.plot(row, analysis.searched_log)


def _plot_occurrences(analysis: Analysis, row: int) -> Any:
    return plots.plot_occurrences(analysis.find_occurrences(row), analysis.table["pattern"][row])


def _plot_durations(analysis: Analysis, row: int) -> Any:
    return plot_durations(analysis.find_occurrences(row), analysis.table["pattern"][row])


def _plot_hours(analysis: Analysis) -> Any:
    log = analysis.events
    return plots.plot_hours(log.clock.to_index(log.times), log.events)


def _plot_links(analysis: Analysis, row: int | None = None) -> Any:
    """Plot the strongest links: of all sensors, or those that touch a row's sensors."""
    found: Any = analysis.found
    edges, title = found.graph(), "links"
    if row is not None:
        sensor = analysis.log.symbols.map_sensors()
        sensors = list(dict.fromkeys(sensor[name] for name in found.to_frame()["pattern"][row]))
        edges = edges[edges["source"].isin(sensors) | edges["target"].isin(sensors)]
        title = f"links of {' and '.join(sensors)}"
    weight = "gain" if "gain" in edges else "strength"
    strongest = edges.nlargest(MAX_EDGES, weight)
    ax = plots.plot_graph(strongest, weight=weight, directed=True, edge_label="median_lag")
    extent = f"The {MAX_EDGES} strongest of" if len(edges) > MAX_EDGES else "All"
    ax.set_title(escape_label(f"{extent} {len(edges):,} {title}", 80))
    return ax


def _plot_adjacency(analysis: Analysis) -> Any:
    """Join the sensors that are neighbours in a pattern, weighted by its count."""
    assert analysis.found is not None
    sensor, rows = analysis.log.symbols.map_sensors(), []
    table = analysis.found.to_frame()[["pattern", "count"]].head(MAX_GRAPH_PATTERNS)
    for pattern, count in table.to_numpy():
        pairs = pairwise(list_event_names(pattern))
        rows += [(*sorted((sensor[a], sensor[b])), count) for a, b in pairs]
    edges = pd.DataFrame(rows, columns=["source", "target", "weight"]).query("source != target")
    return plots.plot_graph(edges.groupby(["source", "target"], as_index=False).max())


def list_event_names(pattern: tuple[Any, ...]) -> list[str]:
    """Flatten a pattern, whose steps may be itemsets."""
    return [name for step in pattern for name in (step if isinstance(step, tuple) else [step])]


def _list_unusual_days(analysis: Analysis) -> TextView:
    days = find_unusual_days(analysis.log)
    scored_count = days["p_value"].notna().sum()
    listed = days[days["unusual"] | days["kind"].isin(["away", "gap"])]
    headline = (
        f"Unusual days: {days['unusual'].sum():,} of {scored_count:,} at p ≤ 0.05. "
        f"A stable home has about {0.05 * scored_count:.1f} by chance."
    )
    table = {
        "Day": listed["day"].map(format_day),
        "p": listed["p_value"].map(format_p_value, na_action="ignore"),
        "What differs": listed["description"],
    }
    too_few = "There are too few days to compare."
    return TextView(headline if scored_count else too_few, pd.DataFrame(table))


PATTERN = View("Pattern", _plot_pattern, True)
OCCURRENCES = View("Where it occurs", _plot_occurrences, True)
NEIGHBOURS = View("Neighbours", _plot_links, True)
CHANGES = View("Changes", lambda analysis: TextView(*describe_changes(analysis.routine_miner)))
UNUSUAL_DAYS = View("Unusual days", _list_unusual_days)
HOURS = View("By hour", _plot_hours)
