"""The step-down maxT test, one pattern and one permutation at a time."""

import numpy as np
from scipy.special import xlogy


def compute_statistic(values, groups, strata, is_binary):
    deviance = null_mean = 0
    for group in np.unique(groups):
        size, observed = (groups == group).sum(), values[groups == group].sum()
        expected = variance = 0
        for stratum in np.unique(strata):
            own, drawn = values[strata == stratum], (groups[strata == stratum] == group).sum()
            expected += drawn * own.mean()
            variance += drawn * own.var() * (len(own) - drawn) / max(1, len(own) - 1)
        for count, mean in [(observed, expected), (size - observed, size - expected)][
            : 1 + is_binary
        ]:
            if mean > 1e-9:
                deviance += 2 * xlogy(count, count / mean)
                null_mean += variance / mean
    return deviance / null_mean if null_mean else 0


def compute_p_values(values, groups, strata, is_binary, labelings):
    observed, *permuted = (
        np.array([compute_statistic(row, each, strata, is_binary) for row in values])
        for each in [groups, *labelings]
    )
    p_values = np.array(
        [
            1 + sum(each[observed <= own + 1e-7].max() >= own - 1e-7 for each in permuted)
            for own in observed
        ]
    ) / (1 + len(labelings))
    return np.array([p_values[observed >= own - 1e-7].max() for own in observed])
