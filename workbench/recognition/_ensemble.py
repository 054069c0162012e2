"""The segmenter's event classifier: the mean of extra trees and a small neural network.

The events are shuffled into batches of bounded size. Each batch grows its share of the trees and
continues the network's training, so memory does not grow with events times features.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neural_network import MLPClassifier

from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Floats, Ints

MAX_BATCH_CELLS = 40_000_000  # events times features, in float32
MAX_BLOCK_CELLS = 2_000_000  # the same, for one call of the feature function
TREE_SAMPLE_SIZE = 10_000
NETWORK_SAMPLE_SIZE = 200_000  # or the number of events, if that is larger
MAX_EPOCHS = 40
MINIBATCH_SIZE = 256
STEP_COUNT = 20  # calls of partial_fit for each batch
DROPOUT = 0.125
# Exponents of the class weights: 0 keeps the class frequencies, and 1 makes them equal.
TREE_WEIGHT_EXPONENT = 0.55
NETWORK_WEIGHT_EXPONENT = 0.4

FeatureFunction = Callable[[Ints], Array]  # from ascending event indices to their features


class EventClassifier:
    """A classifier of targets 0, 1, 2... that computes its features one block at a time."""

    def __init__(self, tree_count: int, n_jobs: int | None, random_state: Any) -> None:
        self.tree_count = tree_count
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, compute_features: FeatureFunction, targets: Ints, class_count: int) -> Self:
        """Train on events drawn with weights that favour the rare classes."""
        random = np.random.default_rng(self.random_state)
        self.class_count_ = class_count
        self.feature_count_ = compute_features(np.arange(1)).shape[1]
        class_sizes = np.bincount(targets)[targets]
        batch_count = -(-len(targets) * self.feature_count_ // MAX_BATCH_CELLS)
        draws_per_event = np.clip(NETWORK_SAMPLE_SIZE / len(targets), 1, MAX_EPOCHS)
        self.forests_: list[Any] = []
        self.network_ = MLPClassifier(
            (128,),
            alpha=0.02,
            batch_size=MINIBATCH_SIZE,
            learning_rate_init=0.002,
            shuffle=False,
            random_state=int(random.integers(2**31)),
        )
        batches = np.array_split(random.permutation(len(targets)), batch_count)
        for batch in track_progress(map(np.sort, batches), "Training", total=batch_count):
            features = np.empty((len(batch), self.feature_count_), np.float32, order="F")
            for block in self._split_blocks(len(batch)):
                features[block] = compute_features(batch[block])
            if not self.forests_:
                self.means_ = features.mean(axis=0)
            features -= self.means_
            forest = ExtraTreesClassifier(
                -(-self.tree_count // batch_count),
                min_samples_leaf=3 if len(targets) > TREE_SAMPLE_SIZE else 1,
                max_features=0.1,
                bootstrap=True,
                max_samples=min(len(batch), TREE_SAMPLE_SIZE),
                n_jobs=self.n_jobs,
                random_state=int(random.integers(2**31)),
            )
            weights = class_sizes[batch] ** -TREE_WEIGHT_EXPONENT
            self.forests_.append(forest.fit(features, targets[batch], weights))
            self._train_network(
                np.ascontiguousarray(features),  # the trees read columns, the network rows
                targets[batch],
                class_sizes[batch] ** -NETWORK_WEIGHT_EXPONENT,
                int(np.ceil(draws_per_event * len(batch) / MINIBATCH_SIZE / STEP_COUNT)),
                random,
            )
        return self

    def _train_network(
        self,
        features: Array,
        targets: Ints,
        weights: Floats,
        minibatches_per_step: int,
        random: np.random.Generator,
    ) -> None:
        """Train with input dropout, and keep the mean parameters of the last half of the steps."""
        shape = STEP_COUNT, minibatches_per_step * MINIBATCH_SIZE
        classes, history = np.arange(max(self.class_count_, 2)), []
        for rows in random.choice(len(targets), shape, p=weights / weights.sum()):
            inputs = features[rows]
            inputs *= random.integers(256, size=inputs.shape, dtype=np.uint8) >= int(256 * DROPOUT)
            inputs /= 1 - DROPOUT
            self.network_.partial_fit(inputs, targets[rows], classes=classes)
            parameters = [*self.network_.coefs_, *self.network_.intercepts_]
            history.append([array.copy() for array in parameters])
        for array, *values in zip(parameters, *history[STEP_COUNT // 2 :], strict=True):
            array[:] = np.mean(values, axis=0)

    def predict_proba(self, compute_features: FeatureFunction, event_count: int) -> Floats:
        """Return float32 class probabilities, shape (events, classes)."""
        probabilities = np.zeros((event_count, self.class_count_), np.float32)
        for block in track_progress(self._split_blocks(event_count), "Predicting"):
            features = compute_features(np.arange(block.start, block.stop)) - self.means_
            votes = probabilities[block]
            for forest in self.forests_:
                votes[:, forest.classes_] += forest.predict_proba(features) / len(self.forests_)
            votes += self.network_.predict_proba(features)[:, : self.class_count_]
            votes /= votes.sum(axis=1, keepdims=True)
        return probabilities  # type: ignore[return-value]

    def _split_blocks(self, row_count: int) -> list[slice]:
        """Split rows into blocks of at most ``MAX_BLOCK_CELLS``."""
        size = MAX_BLOCK_CELLS // self.feature_count_
        return [slice(start, min(start + size, row_count)) for start in range(0, row_count, size)]
