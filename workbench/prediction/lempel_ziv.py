"""LZ78, LZW and Active LeZi: predict from the order of events alone (section 2).

Each counts phrases. A prediction blends the contexts from the longest down: a context keeps the
share of its count that has a successor, and passes on the rest (Gopalratnam and Cook 2007).
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.prediction._predictor import Predictor
from workbench.prediction._trie import TrieNode
from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Array, Floats, Ints

Phrase = tuple[int, ...]
Blend = tuple[dict[int, float], float]  # shares by symbol, and the share left to the empty context
WAIT_QUANTILES = (0.05, 0.95)  # the quantiles of the waits that answer "when?"


def _split_cases(log: EventLog) -> list[Ints]:
    """Return the indices into ``log.symbols`` of each case's events."""
    rows = log.sort_symbols_by_case()[0]
    case_starts = np.flatnonzero(mark_run_starts(log.case_codes[rows]))
    return np.split(np.searchsorted(log.symbols.rows, rows), case_starts[1:])


class LempelZiv(Predictor):
    """``phrases_`` is the dictionary, and ``counts_`` how often each run of symbols was counted."""

    @abstractmethod
    def _parse_phrases(self, symbols: list[int]) -> Iterator[tuple[int, int]]:
        """Add one case to the dictionary, and yield the ranges whose prefixes are counted."""

    @property
    def counts_(self) -> dict[Phrase, int]:
        """The count of every run. For ``ActiveLeZi`` this is far larger than the model."""
        return dict(TrieNode(self._text, self._ranges).iter_runs())

    def _fit_model(self, log: EventLog) -> None:
        self.phrases_: dict[Phrase, None] = {}
        self._text: list[int] = []
        self._ranges: list[tuple[int, int]] = []
        codes, times, steps = log.symbols.codes, log.times[log.symbols.rows], []
        for case in _split_cases(log):
            offset, symbols = len(self._text), codes[case].tolist()
            self._ranges += [(offset + a, offset + b) for a, b in self._parse_phrases(symbols)]
            self._text += symbols
            steps.append(np.stack([codes[case[:-1]], codes[case[1:]], np.diff(times[case])], 1))
        self._steps = pd.DataFrame(np.vstack(steps), columns=["before", "event", "wait"])

    def _iter_blends(self, root: TrieNode, symbols: list[int]) -> Iterator[Blend]:
        """Yield the blend of the non-empty contexts before each symbol, and after the last."""
        contexts: list[TrieNode] = []  # longest first
        for symbol in [*symbols, -1]:
            shares: dict[int, float] = defaultdict(float)
            remainder, extended = 1.0, []
            for context in contexts:
                children = context.get_children()
                if remainder:
                    for successor, child in children.items():
                        shares[successor] += remainder * child.count / context.count
                    remainder *= 1 - context.successor_count / context.count
                extended.append(children.get(symbol))
            yield shares, remainder
            contexts = [node for node in (*extended, root.get_children().get(symbol)) if node]

    def _iter_event_blends(self, root: TrieNode, log: EventLog) -> Iterator[tuple[int, Blend]]:
        codes = self._encode_types(log)[log.symbols.codes]
        for case in _split_cases(log):
            yield from zip(case, self._iter_blends(root, codes[case].tolist()), strict=False)

    def _build_root(self) -> tuple[TrieNode, Ints]:
        """Return a new trie, and each symbol's count in the empty context."""
        first_symbols = [self._text[start] for start, _ in self._ranges]
        counts = np.bincount(first_symbols, minlength=len(self.names_))
        return TrieNode(self._text, self._ranges), counts

    def _to_probabilities(self, blend: Blend, counts: Ints) -> Floats:
        shares, remainder = blend
        probabilities = remainder * counts / len(self._ranges)
        probabilities[list(shares)] += list(shares.values())
        return probabilities

    def _compute_probabilities(self, log: EventLog) -> Floats:
        root, counts = self._build_root()
        probabilities = np.zeros((len(log.symbols.codes), len(self.names_)))
        for event, blend in self._iter_event_blends(root, log):
            probabilities[event] = self._to_probabilities(blend, counts)
        return probabilities

    def _predict_best(self, log: EventLog) -> tuple[Ints, Floats]:
        root, counts = self._build_root()
        commonest, total, count_list = int(counts.argmax()), len(self._ranges), counts.tolist()
        best = np.zeros((2, len(log.symbols.codes)))
        for event, (shares, remainder) in self._iter_event_blends(root, log):
            # Of the symbols that follow no context, only the most frequent can win.
            best[:, event] = max(
                (shares.get(symbol, 0) + remainder * count_list[symbol] / total, -symbol)
                for symbol in (*shares, commonest)
            )
        return -best[1].astype(np.int64), best[0]

    def _predict_windows(self, history: EventLog) -> tuple[Array, Floats, Floats, Floats]:
        context_codes = self._encode_types(history)[history.symbols.codes].tolist()
        root, counts = self._build_root()
        max_length = max(stop - start for start, stop in self._ranges)
        *_, blend = self._iter_blends(root, context_codes[-max_length:])
        probabilities, steps = self._to_probabilities(blend, counts), self._steps
        symbols = np.flatnonzero(probabilities)
        # The phrases hold no times, so these are the waits seen after the last event's type.
        waits = steps[steps["before"] == context_codes[-1]].groupby("event")["wait"]
        overall = np.quantile(steps["wait"] if len(steps) else [0], WAIT_QUANTILES)
        low, high = (
            waits.quantile(share).reindex(symbols).fillna(default).to_numpy()
            for share, default in zip(WAIT_QUANTILES, overall, strict=True)
        )
        return symbols, probabilities[symbols], low, high


class LZ78(LempelZiv):
    """Predict from a dictionary of phrases, each the shortest that was new."""

    def _parse_phrases(self, symbols: list[int]) -> Iterator[tuple[int, int]]:
        start = 0
        for stop in range(1, len(symbols) + 1):
            if (phrase := tuple(symbols[start:stop])) not in self.phrases_ or stop == len(symbols):
                self.phrases_[phrase] = None
                yield start, stop
                start = stop


class LZW(LempelZiv):
    """Predict as ``LZ78``, with each phrase starting at the last event of the previous one."""

    def _parse_phrases(self, symbols: list[int]) -> Iterator[tuple[int, int]]:
        if not self.phrases_:
            self.phrases_ = {(symbol,): None for symbol in range(len(self.names_))}
        start = 0
        for stop in range(1, len(symbols) + 1):
            if (phrase := tuple(symbols[start:stop])) not in self.phrases_:
                self.phrases_[phrase] = None
                yield start, stop
                start = stop - 1
        yield start, len(symbols)


class ActiveLeZi(LZ78):
    """Predict from every run inside a sliding window as long as LZ78's longest phrase."""

    def _fit_model(self, log: EventLog) -> None:
        self._window = 1
        super()._fit_model(log)

    def _parse_phrases(self, symbols: list[int]) -> Iterator[tuple[int, int]]:
        phrase_lengths = [np.arange(1, b - a + 1) for a, b in super()._parse_phrases(symbols)]
        windows = np.maximum.accumulate(np.concatenate(phrase_lengths)).clip(self._window)
        self._window, starts = int(windows[-1]), np.arange(len(symbols))
        # A run is counted until the window's first index, which never decreases, passes its start.
        stops = np.searchsorted(starts + 1 - windows, starts, "right")
        return zip(starts.tolist(), stops.tolist(), strict=True)
