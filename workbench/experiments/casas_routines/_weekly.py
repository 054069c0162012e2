"""Follow a home week by week, as the figures of Rashidi and Cook (2010) do."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.experiments.casas_routines._homes import Apartment
from workbench.experiments.casas_routines._scores import NO_LABEL, score_patterns, summarize_scores
from workbench.routines._batch import get_week
from workbench.routines._miner import StreamDVSM
from workbench.utils._arrays import find_run_bounds, mark_run_starts

PAPER = pd.DataFrame(
    {"weeks": [17, 19], "events": [193_592, 132_550], "activities": [10, 10]},
    pd.Index(["apartment 1", "apartment 2"], name="home"),
)


class WeeklyRun(NamedTuple):
    """A miner at the end of a log, with its scores after each week.

    Parameters
    ----------
    miner : StreamDVSM
        The miner, updated with the home's log.
    scores : dict
        The scored routines after each week, from week 1.
    """

    miner: StreamDVSM
    scores: dict[int, Any]

    @property
    def last(self) -> Any:
        return self.scores[max(self.scores)]

    def tabulate_weeks(self) -> pd.DataFrame:
        """Join ``StreamDVSM.weeks`` with the scores.

        Returns
        -------
        DataFrame
            One row for each week. A week with no events has no scores.
        """
        scores = pd.DataFrame(
            {week: summarize_scores(table) for week, table in self.scores.items()}
        ).T
        weeks = self.miner.weeks().drop(columns="week")
        weeks.index = pd.RangeIndex(max(self.scores) + 1 - len(weeks), max(self.scores) + 1)
        return weeks.join(scores.drop(columns="patterns")).rename_axis("week")

    def sum_by_period(self, column: str) -> pd.Series:
        """Sum a weekly column over each tilted-time period.

        Parameters
        ----------
        column : str
            A column of ``StreamDVSM.weeks``.

        Returns
        -------
        Series
            The sums, by period.
        """
        periods, weeks = self.miner.history().drop_duplicates("period"), self.miner.weeks()
        weeks["week"] = weeks["week"].clip(lower=periods["start"].min())
        joined = pd.merge_asof(
            weeks, periods[["start", "period"]], left_on="week", right_on="start"
        )
        return joined.groupby("period", sort=False)[column].sum()

    def select_examples(self) -> list[int]:
        """Select the paper's medicine, leaving and meal routines, else those that vary most.

        Returns
        -------
        list of int
            Up to three rows.
        """
        table = self.last.sort_values("variations", ascending=False, kind="stable")
        sure = table[table["share"] > 0.5]
        words = ("medic|meds", "leave|going out", "meal|cook|dinner")
        preferred = [sure.index[sure["label"].str.contains(word, case=False)][:1] for word in words]
        labelled = table.index[table["label"] != NO_LABEL]
        return [
            int(row) for row in pd.unique(np.concatenate([*preferred, labelled, table.index]))[:3]
        ]

    def track_pattern(self, row: int) -> pd.DataFrame:
        """Track one routine over the weeks, by its name or else its core sensors.

        Parameters
        ----------
        row : int
            A row of the last week's routines.

        Returns
        -------
        DataFrame
            Its scores in each week.
        """
        keys = self.last.loc[row, ["pattern", "core"]]
        same: dict[int, pd.DataFrame] = {
            week: pd.concat(table[table[column] == key] for column, key in keys.items())[:1]
            for week, table in self.scores.items()
        }
        return pd.concat(same).droplevel(1).reindex(self.tabulate_weeks().index)


def mine_weekly(home: Apartment, **options: Any) -> WeeklyRun:
    """Mine a home week by week, and score the routines on the weeks so far.

    Parameters
    ----------
    home : Apartment
        One home.
    **options
        Arguments of ``StreamDVSM``.

    Returns
    -------
    WeeklyRun
        The miner and its scores.
    """
    log, miner = home.log, StreamDVSM(home.regions, key_sensors=home.key_sensors, **options)
    weeks, scores = get_week(log.clock.to_days(log.times), log.clock), {}
    for first, last in zip(*find_run_bounds(mark_run_starts(weeks)), strict=True):
        found = miner.update(log[first : last + 1]).patterns()
        scores[int(weeks[first] - weeks[0]) + 1] = score_patterns(found, log[: last + 1])
    return WeeklyRun(miner, scores)
