"""``Predictor``: the two questions that every predictor answers, with confidences."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from workbench.events._log import EventLog
from workbench.utils._clock import SECOND
from workbench.utils._typing import Array, Floats, Ints

MAX_PROBABILITIES = 1_000_000_000  # 8 GB


class Predictor(BaseEstimator, ABC):  # type: ignore[misc]
    """Learns from one log, and predicts each event of another from those before it in its case."""

    names_: tuple[str, ...]

    def fit(self, log: EventLog) -> Self:
        """Learn from a log.

        Parameters
        ----------
        log : EventLog
            The event log.

        Returns
        -------
        Self
            The fitted predictor.
        """
        if not len(log.symbols.codes):
            raise ValueError("There is nothing to learn from: the log has no discrete events.")
        self.names_ = log.symbols.names
        self._fit_model(log)
        return self

    @abstractmethod
    def _fit_model(self, log: EventLog) -> None: ...

    @abstractmethod
    def _compute_probabilities(self, log: EventLog) -> Floats:
        """Shape (events, names), for the events of ``log.symbols``."""

    @abstractmethod
    def _predict_windows(self, history: EventLog) -> tuple[Array, Floats, Floats, Floats]:
        """Symbols, their confidences, and the first and last tick after the history's end."""

    @abstractmethod
    def _predict_best(self, log: EventLog) -> tuple[Ints, Floats]:
        """Return each event's most probable type and its probability, with no dense table."""

    def _encode_types(self, log: EventLog) -> Ints:
        """Each of the log's event types as an index in ``names_``, or -1 if it is new."""
        if not hasattr(self, "names_"):
            raise ValueError("Call fit(log) first.")
        return np.asarray(
            pd.Index(self.names_).get_indexer(pd.Index(list(log.symbols.names))), np.int64
        )

    def predict_proba(self, log: EventLog) -> pd.DataFrame:
        """Predict each event's type from its time and the earlier events of its case.

        Parameters
        ----------
        log : EventLog
            The event log.

        Returns
        -------
        DataFrame
            The probability of each type, indexed by the log's rows.
        """
        self._encode_types(log)
        if (cell_count := len(log.symbols.codes) * len(self.names_)) > MAX_PROBABILITIES:
            raise ValueError(
                f"The table would have {cell_count:,} probabilities; the limit is "
                f"{MAX_PROBABILITIES:,}. Use predict, or a part of the log."
            )
        return pd.DataFrame(
            self._compute_probabilities(log), index=log.symbols.rows, columns=list(self.names_)
        )

    def predict(self, log: EventLog) -> pd.DataFrame:
        """Predict the most probable type of each event.

        Parameters
        ----------
        log : EventLog
            The event log.

        Returns
        -------
        DataFrame
            Columns ``time``, ``event`` (observed), ``predicted`` and ``confidence``.
        """
        self._encode_types(log)
        (best, confidences), symbols = self._predict_best(log), log.symbols
        columns = {
            "time": log.clock.to_index(log.times[symbols.rows]),
            "event": np.array(symbols.names, object)[symbols.codes],
            "predicted": np.array(self.names_, object)[best],
            "confidence": confidences,
        }
        return pd.DataFrame(columns, index=symbols.rows)

    def score(self, log: EventLog, min_confidence: float = 0.2) -> float:
        """Compute the accuracy of ``predict``.

        Parameters
        ----------
        log : EventLog
            The event log.
        min_confidence : float, default 0.2
            A prediction with a lower probability counts as wrong.

        Returns
        -------
        float
            The share of all events that are predicted correctly.
        """
        predictions = self.predict(log)
        correct = (predictions["predicted"] == predictions["event"]) & (
            predictions["confidence"] >= min_confidence
        )
        return float(correct.mean())

    def predict_next(self, history: EventLog) -> pd.DataFrame:
        """Predict the next event and its time, most probable first.

        Parameters
        ----------
        history : EventLog
            The events so far. The prediction continues its last case.

        Returns
        -------
        DataFrame
            Columns ``event``, ``confidence``, the window's ``start`` and ``end``, and the same as
            seconds after the last event, ``d1`` and ``d2``.
        """
        self._encode_types(history)
        if not len(history.symbols.rows):
            raise ValueError("The history has no discrete events to predict from.")
        last = history.symbols.rows[-1]
        symbols, confidence, low, high = self._predict_windows(
            history.take_rows(history.case_codes == history.case_codes[last])
        )
        start, end = (
            history.clock.to_index(history.times[last] + t.astype(int)) for t in (low, high)
        )
        columns = {"event": np.array(self.names_, object)[symbols], "confidence": confidence}
        table = pd.DataFrame(
            columns | {"start": start, "end": end, "d1": low / SECOND, "d2": high / SECOND}
        )
        table = table.sort_values("confidence", ascending=False, kind="stable")
        return table.drop_duplicates("event").reset_index(drop=True)
