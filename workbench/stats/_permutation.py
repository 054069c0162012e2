"""Westfall and Young's (1993) step-down maxT test, with cases permuted within strata.

A pattern's statistic is the deviance between its total in each group and the total expected from
the strata, scaled to a null mean near 1. Unlike a z-score, the deviance of a rare pattern has no
heavy tail that would dominate the maximum. The totals of all permutations are one matrix product.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from workbench.utils._arrays import iter_blocks
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Floats, Ints

MAX_INDICATOR_CELLS = 2**25  # in one batch of permutations
MAX_BLOCK_CELLS = 2**22  # in one block of patterns
MIN_DENSE_SHARE = 0.03  # of non-zero cells, from which a dense product is faster
TIE_TOLERANCE = 1e-9


def build_indicator(labels: Ints, label_count: int) -> Any:
    """Build the sparse (cases, labels) matrix that has a 1 at each case's label."""
    shape = (len(labels), label_count)
    offsets = np.arange(len(labels) + 1, dtype=np.int32)
    return csr_array((np.ones(len(labels), np.float32), labels.astype(np.int32), offsets), shape)


def cross_tabulate(strata: Ints, groups: Ints) -> Floats:
    """Count the cases of each stratum and group."""
    sizes = np.zeros((strata.max() + 1, groups.max() + 1))
    np.add.at(sizes, (strata, groups), 1)
    return sizes


def _compute_deviance_terms(observed: Array, expected: Floats) -> Floats:
    ratios = np.maximum(observed, 1e-100) / np.maximum(expected, 1e-100)
    return np.asarray(observed * np.log(ratios))


class PermutationTest:
    """The test of a sparse (patterns, cases) matrix of counts or, if ``is_binary``, of presence."""

    def __init__(self, values: Any, groups: Ints, strata: Ints, is_binary: bool) -> None:
        self._values, self._groups, self._strata = values, groups, strata
        self._is_binary = is_binary
        sizes = cross_tabulate(strata, groups)
        stratum_sizes, self._group_sizes = sizes.sum(axis=1)[:, None], sizes.sum(axis=0)
        indicator, shares = build_indicator(strata, len(sizes)), sizes / stratum_sizes
        sums = (values @ indicator).astype(float)  # (patterns, strata)
        squares = sums if is_binary else values.astype(float).power(2) @ indicator
        self._totals, self._expected = sums.sum(axis=1), sums @ shares
        weights = shares * (stratum_sizes - sizes) / np.maximum(stratum_sizes - 1, 1)
        variances = squares @ weights - sums.power(2) @ (weights / stratum_sizes)
        precisions = 1 / np.maximum(self._expected, 1e-9)
        if is_binary:
            precisions += 1 / np.maximum(self._group_sizes - self._expected, 1e-9)
        variances[variances < 1e-9] = 0  # rounding error of a constant pattern
        null_means = (variances * precisions).sum(axis=1)
        self._scales = np.divide(2, null_means, np.zeros_like(null_means), where=null_means > 0)

    def _compute_statistics(self, rows: Ints, indicators: Array) -> Floats:
        """Return (rows, permutations), given indicators (cases, groups - 1, permutations)."""
        block = self._values[rows]
        if block.nnz > MIN_DENSE_SHARE * np.prod(block.shape):
            block = block.toarray()
        sums = (block @ indicators.reshape(len(indicators), -1)).astype(float)
        sums = sums.reshape(len(rows), *indicators.shape[1:])
        last = self._totals[rows, None, None] - sums.sum(axis=1, keepdims=True)
        sums, expected = np.concatenate([sums, last], axis=1), self._expected[rows, :, None]
        deviance = _compute_deviance_terms(sums, expected)
        if self._is_binary:
            sizes = self._group_sizes[:, None]
            deviance += _compute_deviance_terms(sizes - sums, sizes - expected)
        return np.asarray(np.maximum(deviance.sum(axis=1), 0) * self._scales[rows, None])

    def _encode_groups(self, labelings: Array) -> Array:
        groups = np.arange(len(self._group_sizes) - 1)[:, None]
        return np.ascontiguousarray(labelings.T[:, None, :] == groups, np.float32)

    def _split_rows(self, rows: Ints, permutation_count: int) -> list[Ints]:
        width = max(len(self._groups), permutation_count * len(self._group_sizes))
        return [rows[block] for block in iter_blocks(np.full(len(rows), width), MAX_BLOCK_CELLS)]

    def draw_labelings(self, count: int, rng: np.random.Generator) -> Array:
        """Permute the groups within each stratum. The shape is (count, cases)."""
        groups = self._groups.astype(np.min_scalar_type(len(self._group_sizes)))
        labelings = np.empty((count, len(groups)), groups.dtype)
        order = np.argsort(self._strata, kind="stable")
        for cases in np.split(order, np.flatnonzero(np.diff(self._strata[order])) + 1):
            labelings[:, cases] = rng.permuted(np.tile(groups[cases], (count, 1)), axis=1)
        return labelings

    def compute_p_values(
        self, permutation_count: int, rng: np.random.Generator
    ) -> tuple[Floats, Ints]:
        """Return each pattern's corrected p-value, and the patterns by decreasing statistic."""
        pattern_count, identity = self._values.shape[0], self._encode_groups(self._groups[None])
        observed, exceedances = np.zeros((2, pattern_count))
        for rows in self._split_rows(np.arange(pattern_count), 1):
            observed[rows] = self._compute_statistics(rows, identity)[:, 0]
        order = np.argsort(-observed.round(9), kind="stable")
        thresholds = observed - TIE_TOLERANCE * (1 + observed)
        batch_size = max(1, MAX_INDICATOR_CELLS // identity.size)
        with track_progress(None, "Permuting", total=pattern_count * permutation_count) as progress:
            for start in range(0, permutation_count, batch_size):
                count = min(batch_size, permutation_count - start)
                indicators = self._encode_groups(self.draw_labelings(count, rng))
                maxima = np.zeros((1, count))  # over the patterns with a smaller statistic
                for rows in self._split_rows(order[::-1], count):
                    statistics = np.maximum(self._compute_statistics(rows, indicators), maxima[-1])
                    maxima = np.maximum.accumulate(statistics)
                    exceedances[rows] += (maxima >= thresholds[rows, None]).sum(axis=1)
                    progress.update(len(rows) * count)
        exceedances[order] = np.maximum.accumulate(exceedances[order])
        return (exceedances + 1) / (permutation_count + 1), order
