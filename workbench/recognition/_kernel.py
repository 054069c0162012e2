"""Kernel ridge regression on class indicators, which has a closed-form solution."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils import gen_batches

from workbench.utils._typing import Floats, Ints

MAX_PARTITION_SIZE = 3000  # rows; the kernel matrix is quadratic in it
RBF_GAMMA = 0.5  # the feature groups have about unit length
RIDGE_PENALTY = 0.3
SOFTMAX_SCALE = 8


class KernelClassifier:
    """A classifier of targets 0, 1, 2... Large training sets get one model per partition."""

    def fit(self, features: Floats, targets: Ints) -> Self:
        """Fit each partition. Rows are dealt in class order, so the partitions are stratified."""
        indicators = targets[:, None] == np.arange(targets.max() + 1)
        order = np.argsort(targets, kind="stable")
        partition_count = -(-len(targets) // MAX_PARTITION_SIZE)
        self.models_ = [
            KernelRidge(RIDGE_PENALTY, kernel="rbf", gamma=RBF_GAMMA).fit(
                features[rows], indicators[rows].astype(float)
            )
            for rows in (order[i::partition_count] for i in range(partition_count))
        ]
        return self

    def predict_proba(self, features: Floats) -> Floats:
        """Return the softmax of the mean regression output, shape (rows, classes)."""
        scores = [
            np.mean([model.predict(features[rows]) for model in self.models_], axis=0)
            for rows in gen_batches(len(features), MAX_PARTITION_SIZE)
        ]
        return np.asarray(softmax(SOFTMAX_SCALE * np.concatenate(scores), axis=1))
