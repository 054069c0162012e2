"""The rough set classifier beside a decision tree, and reducts beside scikit-rough's."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Table, install_peer, run_python, time_call
from workbench.roughsets._classifier import RoughSetClassifier
from workbench.roughsets.reducts import reduct

PEER = """
import json, time, numpy as np
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic as greedy
from skrough.disorder_measures import gini_impurity
saved = np.load({path!r})
X, y, seconds = saved["X"], saved["y"], []
for _ in range(4):  # the first run compiles
    start = time.perf_counter()
    (found,) = greedy(X, y, gini_impurity, epsilon=0.0, seed=0)
    seconds.append(time.perf_counter() - start)
print(json.dumps([min(seconds), len(found.attrs)]))
"""


def run_benchmark() -> Iterator[Table]:
    models = {
        "rough sets": RoughSetClassifier(),
        "one cover": RoughSetClassifier(n_covers=1),
        "decision tree": DecisionTreeClassifier(random_state=0),
    }
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=1)
    accuracy = {}
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        accuracy[name] = {k: cross_val_score(m, X, y, cv=folds).mean() for k, m in models.items()}
    accuracy["mean"] = pd.DataFrame(accuracy).mean(axis=1).to_dict()
    rows = [{"table": name, **marks} for name, marks in accuracy.items()]
    method = "Real data, bundled with scikit-learn. Accuracy in five folds, three times over."
    yield Table("Rough set classifier", method, rows)

    python = install_peer("skrough", "scikit-rough==0.1.3", "numpy<2", "scikit-learn<1.4")
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (100_000, 30))
    decisions = {
        "a threshold on four columns": (X[:, 0] + X[:, 3] * X[:, 7] + X[:, 11] > 5).astype(int),
        "a sum of five, modulo 3": X[:, :5].sum(axis=1) % 3,
        "random": random.integers(0, 2, len(X)),
    }
    rows = []
    for name, y in decisions.items():
        with tempfile.TemporaryDirectory() as directory:
            path = str(Path(directory, "table.npz"))
            np.savez(path, X=X, y=y)
            theirs, size = json.loads(run_python(python, PEER.format(path=path)))
        ours, found = time_call(partial(reduct, X, y))
        rows.append(
            {
                "decision": name,
                "ours (s)": ours,
                "scikit-rough (s)": theirs,
                "times as fast": theirs / ours,
                "our columns": len(found),
                "its columns": size,
            }
        )
    method = "Simulated: 100,000 rows by 30 columns of four values, from an array to one reduct."
    yield Table("Reducts", method, rows)
