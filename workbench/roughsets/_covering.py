"""Cover a table with minimal rules.

Take a row that no rule covers yet. Add its own descriptors, best first, until they discern it from
the rows of other decisions, then drop those that have become needless: what is left is a reduct of
that row. Last, widen each symbol to a group of values that keeps the rule true.
"""

from dataclasses import dataclass

import numpy as np

from workbench.roughsets._descriptors import Descriptors, count_rows, pack_rows, unpack_rows
from workbench.roughsets.rules import Condition
from workbench.utils._typing import Array, Ints


@dataclass
class RuleInducer:
    """``target`` is each row's decision, the same for rows that no descriptor tells apart."""

    descriptors: Descriptors
    target: Ints
    min_confidence: float
    grouping: bool
    random: np.random.RandomState

    def cover_table(self, share: float) -> dict[tuple[Condition, ...], tuple[int, Array]]:
        """Each rule's decision and rows. A step chooses among ``share`` of the columns."""
        rules = {}
        for decision in np.unique(self.target).tolist():
            positives = pack_rows(self.target == decision)
            uncovered = positives.copy()
            while uncovered.any():
                waiting = np.flatnonzero(unpack_rows(uncovered, len(self.target)))
                seed = int(waiting[self.random.randint(len(waiting))])
                chosen = self._prune_rule(
                    self._grow_rule(seed, positives, uncovered, share), positives
                )
                conditions, rows = self._generalize_rule(chosen, positives)
                rules[conditions] = decision, rows
                uncovered &= ~rows
        return rules

    def _is_confident(self, rows: Array, positives: Array) -> Array:
        """A common decision is allowed fewer exceptions, or "always" would do as its rule."""
        allowed = (1 - self.min_confidence) * (1 - count_rows(positives) / len(self.target))
        return np.asarray(count_rows(rows & ~positives) <= allowed * count_rows(rows))

    def _grow_rule(self, seed: int, positives: Array, uncovered: Array, share: float) -> list[int]:
        known = self.descriptors
        candidates, rows, chosen = known.get_row_descriptors(seed), known.all_rows, []
        offer = share
        while not self._is_confident(rows, positives):
            offered = self.random.random_sample(known.column[-1] + 1) < offer
            tried = candidates[offered[known.column[candidates]]]
            sets, wrong_rows, new_rows = known.sets[tried], rows & ~positives, rows & uncovered
            right, wrong = count_rows(sets & new_rows), count_rows(sets & wrong_rows)
            right_now, wrong_now = count_rows(new_rows), count_rows(wrong_rows)
            useful = wrong < wrong_now
            if not useful.any():
                offer = 1  # some column always helps, since the seed can be discerned
                continue
            # Quinlan's FOIL gain: rows still kept, times the information gained about each.
            gain = right * np.log(right / (right + wrong) * (right_now + wrong_now) / right_now)
            chosen.append(int(tried[np.where(useful, gain, -np.inf).argmax()]))
            rows, offer = rows & known.sets[chosen[-1]], share
        return chosen

    def _prune_rule(self, chosen: list[int], positives: Array) -> list[int]:
        """Drop conditions while the rule stays true, keeping the most rows each time."""
        while len(chosen) > 1:
            sets = self.descriptors.sets[chosen]
            before = np.bitwise_and.accumulate(sets)
            after = np.bitwise_and.accumulate(sets[::-1])[::-1]
            without = np.vstack([after[1], before[:-2] & after[2:], before[-2]])
            size = count_rows(without) * self._is_confident(without, positives)
            if not size.any():
                break
            del chosen[size.argmax()]
        return sorted(chosen)

    def _generalize_rule(
        self, chosen: list[int], positives: Array
    ) -> tuple[tuple[Condition, ...], Array]:
        known = self.descriptors
        conditions, sets = [known.conditions[d] for d in chosen], list(known.sets[chosen])
        for index, descriptor in enumerate(chosen):
            if self.grouping and known.is_symbol[descriptor]:
                others = np.flatnonzero(
                    known.is_symbol & (known.column == known.column[descriptor])
                )
                added = known.sets[others] & known.intersect_sets(sets[:index] + sets[index + 1 :])
                group = others[self._is_confident(added, positives) & added.any(axis=1)]
                values = tuple(known.conditions[d].value[0] for d in group)
                conditions[index] = conditions[index]._replace(value=values)
                sets[index] = np.bitwise_or.reduce(known.sets[group])
        return tuple(conditions), known.intersect_sets(sets)
