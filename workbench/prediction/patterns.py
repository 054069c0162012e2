"""Predict from T-patterns (section 5.1).

Wherever all but the last event of a pattern have happened, its critical interval opens for that
last event. The pattern's confidence is spread evenly over the interval, which closes once the event
comes. The open intervals and a base rate add up to a rate for each event type. That is mixed with a
Markov table, which predicts alone where the patterns do not help.
"""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.prediction._markov import MarkovTable
from workbench.prediction._predictor import Predictor
from workbench.tpatterns import t_patterns
from workbench.utils._clock import SECOND, Duration
from workbench.utils._typing import Array, Floats, Ints

BLOCK_CELLS = 500_000  # events times types
MIXTURE_WEIGHTS = (0.0, 0.2, 0.4, 0.6, 0.8, 0.95)


class TPatternPredictor(Predictor):
    """Predict events from the critical intervals of T-patterns, backed off to a Markov table.

    After ``fit``, ``found_`` holds the patterns.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    horizon : duration, default None
        The maximum lag of one link. By default as in ``t_patterns``.
    max_length : int, default 3
        The maximum number of events in a pattern; ``None`` sets no limit.
    **options
        Further arguments of ``t_patterns``. An unknown name raises ``TypeError``.
    """

    def __init__(
        self, horizon: Duration | None = None, *, max_length: int | None = 3, **options: Any
    ) -> None:
        arguments = inspect.signature(t_patterns).bind(None, horizon, **options)
        arguments.apply_defaults()
        self.__dict__.update(arguments.kwargs, horizon=horizon, max_length=max_length)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters that are passed to ``t_patterns``.

        Parameters
        ----------
        deep : bool, default True
            Unused; scikit-learn passes it.

        Returns
        -------
        dict
            Every parameter by name, with the defaults of ``t_patterns``.
        """
        _, *names = inspect.signature(t_patterns).parameters
        return {name: getattr(self, name) for name in names}

    def _fit_model(self, log: EventLog) -> None:
        self.found_ = found = t_patterns(log, **self.get_params())
        self._confidences: dict[int, float] = {}
        unexplained = np.zeros(len(log), bool)
        unexplained[_find_first_rows(log)] = True
        for link in found.match_last_links(log):
            completed = link.target_rows[link.target_rows >= 0]
            self._confidences[link.pattern_id] = len(completed) / max(1, len(link.anchor_rows))
            unexplained[completed] = False
        counts = np.bincount(log.symbols.codes, unexplained[log.symbols.rows], len(self.names_))
        self._base_rates = (counts + 0.5) / max(1, round(found.duration / found.resolution))
        self._backoff = MarkovTable(log, len(self.names_))
        self._weight = self._fit_weight(log)

    def _fit_weight(self, log: EventLog) -> float:
        """The patterns' weight in the mixture: the least with the best accuracy on ``log``."""
        codes, blocks = log.symbols.codes, self._split_events(log)
        correct_counts = np.zeros(len(MIXTURE_WEIGHTS), int)
        for block, from_patterns, from_table in zip(
            blocks if self._confidences else [],
            self._iter_pattern_probabilities(log, blocks),
            self._backoff.iter_probabilities(log, codes, blocks, leave_out=True),
            strict=False,
        ):
            for index, weight in enumerate(MIXTURE_WEIGHTS):
                best_types = (weight * from_patterns + (1 - weight) * from_table).argmax(1)
                correct_counts[index] += np.count_nonzero(best_types == codes[block])
        # The patterns were fitted to these events, so they must beat the table by more than chance.
        best = int(np.argmax(correct_counts))
        is_better = correct_counts[best] - correct_counts[0] > np.sqrt(len(codes)) / 2
        return MIXTURE_WEIGHTS[best] if is_better else 0.0

    def _split_events(self, log: EventLog) -> list[slice]:
        """Split the events into blocks whose probabilities take little memory."""
        size = max(1, BLOCK_CELLS // len(self.names_))
        return [slice(i, i + size) for i in range(0, max(1, len(log.symbols.codes)), size)]

    def _iter_probabilities(self, log: EventLog) -> Iterator[Floats]:
        codes, blocks = self._encode_types(log)[log.symbols.codes], self._split_events(log)
        from_patterns = self._iter_pattern_probabilities(log, blocks)
        for probabilities in self._backoff.iter_probabilities(log, codes, blocks):
            if self._weight:
                probabilities *= 1 - self._weight
                probabilities += self._weight * next(from_patterns)
            yield probabilities

    def _compute_probabilities(self, log: EventLog) -> Floats:
        return np.concatenate(list(self._iter_probabilities(log)))

    def _predict_best(self, log: EventLog) -> tuple[Ints, Floats]:
        best = [(block.argmax(1), block.max(1)) for block in self._iter_probabilities(log)]
        types, confidences = map(np.concatenate, zip(*best, strict=True))
        return types, confidences

    def _iter_pattern_probabilities(self, log: EventLog, blocks: list[slice]) -> Iterator[Floats]:
        rates_by_type: dict[int, Floats] = {}  # (rows,) per clock step, if a pattern ends with it
        for link in self.found_.match_last_links(log):
            # An integer width keeps equal rates exactly equal, so ties are not broken by rounding.
            width = round((link.d2 - link.d1) / self.found_.resolution) + 1
            if (code := self.names_.index(link.pattern[-1])) not in rates_by_type:
                rates_by_type[code] = np.full(len(log), self._base_rates[code])
            rate = self._confidences[link.pattern_id] / width
            np.add.at(rates_by_type[code], link.covered_rows, rate)
        first_rows = _find_first_rows(log)
        for block in blocks:
            rates = np.tile(self._base_rates, (len(rows := first_rows[block]), 1))
            for code, own_rates in rates_by_type.items():
                rates[:, code] = own_rates[rows]
            yield rates / rates.sum(1, keepdims=True)

    def _predict_windows(self, history: EventLog) -> tuple[Array, Floats, Floats, Floats]:
        rows, now = [], history.times[history.symbols.rows[-1]]
        for link in self.found_.match_last_links(history):
            symbol, confidence = (
                self.names_.index(link.pattern[-1]),
                self._confidences[link.pattern_id],
            )
            low, high = round(link.d1 * SECOND), round(link.d2 * SECOND)
            waits = now - history.times[link.anchor_rows[link.target_rows < 0]]
            for wait in waits[waits <= high]:
                # Condition on the part of the interval that has elapsed without the event.
                elapsed = max(0, wait - low) / (high - low + self.found_.resolution * SECOND)
                posterior = confidence * (1 - elapsed) / (1 - confidence * elapsed)
                rows.append((symbol, posterior, max(0, low - wait), high - wait))
        if not rows:
            last = self._encode_types(history)[history.symbols.codes[-1]]
            return self._backoff.list_successors(int(last))
        symbols, confidences, starts, ends = np.reshape(rows, (-1, 4)).T
        return symbols.astype(int), confidences, starts, ends


def _find_first_rows(log: EventLog) -> Ints:
    """Map each discrete event to the first row with the same case, event type and time."""
    rows = log.symbols.rows
    keys = [log.case_codes[rows], log.symbols.codes, log.times[rows]]
    return pd.Series(rows).groupby(keys).transform("first").to_numpy()
