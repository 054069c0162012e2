"""Rules that rule a behaviour out early (section 7).

For each temporal pattern and each index in a sequence there is a table of two columns: whether the
behaviour was recognised, and the pattern's value. Grouping the values gives a rule such as "if A
overtakes B, then in window 1 A is behind B". Turned round, it ends the reading of a sequence.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.utils._typing import Array, Bools

MIN_SAVING = 0.005  # the share of windows that a rule must save to be kept


class Indicator(NamedTuple):
    """A pattern in every window: ``codes`` is sequences × windows, and -1 where it says nothing."""

    codes: Array
    values: list[Any]


@dataclass(frozen=True)
class Elimination:
    """If ``behaviour`` occurs, ``pattern`` has one of ``values`` in ``window`` (from 1)."""

    behaviour: str
    pattern: str
    window: int
    values: tuple[Any, ...]
    confidence: float

    def mask_eliminated(self, indicator: Indicator) -> Bools:
        """The sequences that are ruled out. A missing value rules nothing out."""
        barred = np.array([value not in self.values for value in indicator.values] + [False])
        return np.asarray(barred[indicator.codes[:, self.window - 1]])

    def format_implication(self) -> str:
        """The rule before it is turned round."""
        return f"If {self.behaviour}, then {self._format_condition('is')}"

    def __str__(self) -> str:
        return (
            f"If {self._format_condition('is other than')}, then it is not so that {self.behaviour}"
        )

    def _format_condition(self, verb: str) -> str:
        return f"in window {self.window} {self.pattern} {verb} {' or '.join(map(str, self.values))}"


def fit_eliminations(
    indicators: dict[str, Indicator], occurs: Bools, behaviour: str, risk: float
) -> list[Elimination]:
    """Few rules that save much reading, and together lose at most ``risk`` of the occurrences.

    Rules are taken greedily, by windows saved for each occurrence lost.
    """
    if not occurs.any():
        raise ValueError("The behaviour is in none of the training sequences. Give more of them.")
    rules = []
    for pattern, (codes, values) in indicators.items():
        for window, column in enumerate(codes[occurs].T[:-1], 1):
            counts = np.bincount(column[column >= 0], minlength=len(values))
            rarest = np.argsort(counts, kind="stable")
            # Values that the behaviour never shows form one group; rare ones may join it.
            for cut in range(max(1, int((counts == 0).sum())), len(values)):
                lost = float(counts[rarest[:cut]].sum() / occurs.sum())
                if lost <= risk:
                    kept = tuple(values[code] for code in np.sort(rarest[cut:]))
                    rules.append(Elimination(behaviour, pattern, window, kept, 1 - lost))
    chosen = _select_rules(rules, indicators, occurs, risk) if rules else []
    return sorted(chosen, key=lambda rule: rule.window)


def _select_rules(
    rules: list[Elimination], indicators: dict[str, Indicator], occurs: Bools, risk: float
) -> list[Elimination]:
    length = indicators[rules[0].pattern].codes.shape[1]
    # rules × sequences
    fired = np.array([rule.mask_eliminated(indicators[rule.pattern]) for rule in rules])
    on_yes, on_no = fired[:, occurs], fired[:, ~occurs]
    windows = np.array([rule.window for rule in rules], np.int32)
    read, lost = np.full(on_no.shape[1], length, np.int32), np.zeros(on_yes.shape[1], bool)
    chosen: list[Elimination] = []
    while True:
        saving = ((read - windows[:, None]).clip(0) * on_no).sum(axis=1)
        losses = (on_yes | lost).sum(axis=1)
        allowed = (losses <= risk * len(lost)) & (saving > MIN_SAVING * length * len(read))
        if not allowed.any():
            return chosen
        best = int((allowed * saving / (1 + losses - lost.sum())).argmax())
        chosen.append(rules[best])
        read[on_no[best]] = read[on_no[best]].clip(max=windows[best])
        lost |= on_yes[best]
