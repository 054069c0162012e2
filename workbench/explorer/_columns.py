"""The explorer's tables as text: each column's heading, unit and explanation."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from workbench.patterns import Patterns, format_pattern
from workbench.routines.result import name_routines
from workbench.utils._clock import format_seconds


class Column(NamedTuple):
    """How a column of a result is displayed. ``{unit}`` stands for the result's ``count_unit``."""

    heading: str
    explanation: str
    format_value: Callable[[Any], str] = str


def format_number(value: float) -> str:
    """Format a number with three significant digits, or as a whole number from 100."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def format_share(share: float) -> str:
    """Format a share as a percentage."""
    return f"{100 * share:.3g}%"


def format_hour(hour: float) -> str:
    """Format an hour of the day as a clock time.

    >>> format_hour(7.5), format_hour(23.999)
    ('07:30', '00:00')
    """
    return "{:02}:{:02}".format(*divmod(round(60 * hour) % 1440, 60))


def format_p_value(p_value: float) -> str:
    """Format a p-value. One that underflowed is shown as a bound."""
    return f"{p_value:.2g}" if p_value > 1e-300 else "< 1e-300"


def _numeric(heading: str, explanation: str) -> Column:
    return Column(heading, explanation, format_number)


COLUMNS = {
    "pattern": Column("Pattern", "The events in order. Those in brackets are simultaneous."),
    "label": Column("Label", "The commonest label of the routine's instances in the log."),
    "label_share": Column("Label share", "The share of instances with that label.", format_share),
    "when": Column("When", "The clock times at which it usually starts, with their spread."),
    "minutes": Column("Length", "The mean length.", lambda minutes: format_seconds(60 * minutes)),
    "count": _numeric("Count", "The number of {unit}."),
    "support": Column("Support", "The count as a share of all sequences or events.", format_share),
    "d1": Column("Lag from", "The start of the top link's interval of lags.", format_seconds),
    "d2": Column("Lag to", "The end of the top link's interval of lags.", format_seconds),
    "median_lag": Column("Median lag", "The median lag of the top link.", format_seconds),
    "confidence": Column(
        "Confidence", "The share of the first part that the last part follows.", format_share
    ),
    "lift": _numeric("Lift", "The observed frequency over that expected by chance."),
    "p_value": Column("p", "The p-value. The notes say how it is corrected.", format_p_value),
    "strength": _numeric(
        "Strength", "The top link's occurrences beyond chance, per second of its peak."
    ),
    "tree": Column("Tree", "Every link, with its interval in seconds."),
    "gain": _numeric("Gain (nats)", "The log-likelihood that is lost without this link."),
    "explained_share": Column(
        "Explained", "The share of the target's events that the source explains.", format_share
    ),
    "simultaneous": Column(
        "Simultaneous", "The share of occurrences with two events at one timestamp.", format_share
    ),
    "usage": _numeric("Usage", "How often the summary uses the pattern."),
    "mean_gap": _numeric("Mean gap (steps)", "The steps that one use skips."),
    "bits_saved": _numeric("Saved (bits)", "How much longer the description is without it."),
    "compression": _numeric("Compression", "How much the routine shortens a week's description."),
    "variations": _numeric("Variations", "The number of variations on record."),
    "hour": Column("Usual start", "The usual clock time, if there is only one.", format_hour),
    "core": Column("Core", "The events that an instance must have."),
    "kind": Column("Kind", "A route, a stay, a group, a time on, a pause or a single use."),
    "only": Column("Subset", "The subset of the routine's instances."),
    "group": Column("Group", "The group that differs most from the other cases."),
    "difference": _numeric("Difference", "The difference in the share or rate; see the notes."),
    "ci_low": _numeric("95% from", "The lower end of the difference's uncorrected interval."),
    "ci_high": _numeric("95% to", "The upper end of the difference's uncorrected interval."),
    "surrogate_mean": _numeric("Chance mean", "The mean count in the surrogate logs."),
    "surrogate_min": _numeric("Chance min.", "The lowest count in a surrogate log."),
    "surrogate_max": _numeric("Chance max.", "The highest count in a surrogate log."),
}
DIFFERENCE_COLUMNS = ("difference", "ci_low", "ci_high")
LEADING_COLUMNS = ("pattern", "label", "when", "minutes", "count", "p_value")


def describe_column(name: Any, found: Patterns) -> Column:
    """Return the display of a column, which may be that of one group of a comparison."""
    if name in COLUMNS:
        column = COLUMNS[name]
        if name in DIFFERENCE_COLUMNS and found.to_frame().columns.str.match("support_").any():
            column = column._replace(format_value=lambda share: f"{100 * share:+.1f} points")
        return column._replace(explanation=column.explanation.format(unit=found.count_unit))
    measure, group = name.split("_", 1)
    if measure == "support":
        return Column(group, "The share of this group's cases with the pattern.", format_share)
    return _numeric(f"{group} (per case)", "The mean count in a case of this group.")


def order_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Move the columns that a reader needs first to the left."""
    return table[list(dict.fromkeys([*(n for n in LEADING_COLUMNS if n in table), *table]))]


def format_columns(table: pd.DataFrame, found: Patterns) -> pd.DataFrame:
    """Convert rows of ``found.readable()`` to text under their headings."""
    columns = [describe_column(name, found) for name in table]
    cells = {
        index: ["" if pd.isna(value) else column.format_value(value) for value in values.tolist()]
        for index, (column, (_, values)) in enumerate(zip(columns, table.items(), strict=True))
    }
    return pd.DataFrame(cells).set_axis([column.heading for column in columns], axis=1)


def describe_changes(miner: Any) -> tuple[str, pd.DataFrame]:
    """Return a headline for a ``StreamDVSM``'s changes, and its alerts and absences as text."""
    changes, found = miner.changes(), miner.patterns()
    changes = changes[changes["kind"] != "part week"]
    listed = found.to_frame()
    names = dict(zip(listed["pattern"], name_routines(found), strict=True))
    rows = [
        {
            "Since": format_day(row.since),
            "Change": row.kind,
            "Before": _format_measure(row.before, row.unit),
            "After": _format_measure(row.after, row.unit),
            "p": "" if pd.isna(row.p_value) else format_p_value(row.p_value),
            "Routine": names.get(row.pattern) or format_pattern(row.pattern),
        }
        for row in changes.itertuples()
    ]
    alert_count = int(changes["pattern"].map(len).astype(bool).sum())
    weeks = f"in {len(miner.weeks()):,} calendar weeks"
    headline = (
        f"Changes found {weeks}: {alert_count}." if alert_count else f"No change found {weeks}."
    )
    return headline, pd.DataFrame(rows)


def format_day(day: Any) -> str:
    """Format a date with its weekday, or the seconds of a log that has no dates."""
    return f"{day:%a %Y-%m-%d}" if isinstance(day, pd.Timestamp) else f"day {day / 86_400:.0f}"


def _format_measure(value: float, unit: str) -> str:
    return format_hour(value) if unit == "hour of the day" else f"{format_number(value)} {unit}"
