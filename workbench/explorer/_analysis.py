"""``Analysis``: one run of the explorer's settings, which its views and its report display."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from workbench.events._log import EventLog
from workbench.explorer._calls import Program, format_program, run_program
from workbench.explorer._methods import METHODS
from workbench.patterns import Patterns


class LoadedLog(NamedTuple):
    """A log, the lines of Python that assign it, and ``stamp``, which marks simulated data."""

    log: EventLog
    lines: list[str]
    stamp: str = ""


@dataclass
class Analysis:
    """``log`` is filtered and prepared. If the search failed, ``error`` replaces ``found``."""

    source: LoadedLog
    method: str
    log: EventLog
    settings: dict[str, Any]
    code: str
    notes: list[str]
    found: Patterns | None = None
    routine_miner: Any = None
    error: ValueError | None = None
    _occurrences: dict[int, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def events(self) -> EventLog:
        """The discrete events. Readings arrive at a constant rate, so they are not plotted."""
        return self.log.take_rows(self.log.symbols.rows)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The result with its patterns as text."""
        return pd.DataFrame({"pattern": []}) if self.found is None else self.found.readable()

    @property
    def searched_log(self) -> EventLog | None:
        """The ``log`` argument of the result's methods: needed only if it keeps no events."""
        return self.log if self.found is not None and self.found.mined_data is None else None

    def find_occurrences(self, row: int) -> pd.DataFrame:
        """Return the occurrences of a row's pattern, in order of time."""
        assert self.found is not None
        if row not in self._occurrences:
            table = self.found.occurrences(row, self.searched_log)
            self._occurrences = {row: table.sort_values("start", kind="stable", ignore_index=True)}
        return self._occurrences[row]


def run_analysis(
    source: LoadedLog, filtering: Program, method: str, options: dict[str, Any]
) -> Analysis:
    """Filter, prepare and mine a log."""
    log = run_program(filtering, log=source.log)["log"]
    if not len(log):
        raise ValueError("No event is within the selected dates and sensors.")
    plan = METHODS[method].plan_search(log, options)
    calls = format_program(filtering + plan.preparation + plan.search)
    code = "\n".join(["import workbench as wb", *source.lines, *calls, "found.to_frame()"])
    analysis = Analysis(source, method, plan.log, plan.settings, code, plan.notes)
    try:
        if plan.log.numeric and not len(plan.log.symbols.rows):
            raise ValueError("The log has only readings. Give threshold= to make them events.")
        variables = run_program(plan.search, log=plan.log)
    except ValueError as error:  # the log's own plots can still be shown
        analysis.error = error
    else:
        analysis.found, analysis.routine_miner = variables["found"], variables.get("routines")
        analysis.notes += variables["found"].notes
    return analysis
