"""Score activity recognisers a day at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from workbench.datasets.source import Source
from workbench.events._log import EventLog
from workbench.io._activities import read_activities
from workbench.io._read import read_events
from workbench.recognition._features import ItemCounts
from workbench.recognition._timing import compute_durations, compute_start_hours, get_bounds
from workbench.recognition.preprocess import event_ids
from workbench.sequences import Sequences
from workbench.sequential._mine import sequential_patterns
from workbench.simulate.home import simulate_home
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Floats

MIN_EXAMPLES = 7  # the size of Table 4's smallest class; on the MIT files it gives its classes


@dataclass(frozen=True)
class LabelledHome:
    """One home's activities as sequences, with their labels.

    Parameters
    ----------
    db : Sequences
        One sequence for each activity.
    labels : ndarray of shape (sequences,)
        The label of each sequence.
    """

    db: Sequences
    labels: Array

    @classmethod
    def from_activities(cls, log: EventLog, activities: Any) -> "LabelledHome":
        """Keep the activities of the classes that have enough examples.

        Parameters
        ----------
        log : EventLog
            The sensor events.
        activities : DataFrame
            Columns ``start``, ``end`` and ``label``.

        Returns
        -------
        LabelledHome
            The home.
        """
        labels = activities["label"]
        kept = activities[labels.map(labels.value_counts()) >= MIN_EXAMPLES]
        if kept["label"].nunique() < 2:
            raise ValueError(f"Two activities with {MIN_EXAMPLES} examples each are needed.")
        return cls(log.sequences(spans=kept), kept["label"].to_numpy(object))

    @property
    def days(self) -> Array:
        """The day on which each activity starts."""
        return self.db.clock.to_days(get_bounds(self.db)[:, 0])


def load_homes(source: Source, days: int = 14, random_state: int = 0) -> dict[str, LabelledHome]:
    """Load the labelled homes of a source.

    Parameters
    ----------
    source : Source
        The result of ``choose_source``.
    days : int, default 14
        The duration of the simulation, in days.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    dict of LabelledHome
        The homes, as ``subject1`` and so on.
    """
    if not source.real:
        homes = (simulate_home(days, random_state=2 * random_state + i) for i in (0, 1))
        pairs = [(home.log, home.activities) for home in homes]
    elif source.name == "kasteren" and not source.path:
        events, activities = (
            source.files[f"logs/kasteren_{k}.txt"] for k in ("sensors", "activities")
        )
        pairs = [(read_events(events), read_activities(activities))]
    else:
        files = list(source.files.values())
        files = [path for path in files if path.name == "activities_data.csv"] or files
        pairs = [(read_events(path), read_activities(path)) for path in files]
    return {
        f"subject{number}": LabelledHome.from_activities(*pair)
        for number, pair in enumerate(pairs, 1)
    }


def _extract_time_features(db: Sequences) -> Floats:
    return np.column_stack([compute_start_hours(db), compute_durations(db)])


def create_baselines(n_estimators: int = 200) -> dict[str, Any]:
    """Create the majority class, naive Bayes on counts, and a forest on counts and time.

    Parameters
    ----------
    n_estimators : int, default 200
        The number of trees.

    Returns
    -------
    dict
        The pipelines, by name.
    """
    with_time = make_union(ItemCounts(), FunctionTransformer(_extract_time_features))
    return {
        "Commonest class": make_pipeline(ItemCounts(), DummyClassifier()),
        "Naive Bayes": make_pipeline(ItemCounts(), MultinomialNB()),
        "Plain forest": make_pipeline(with_time, RandomForestClassifier(n_estimators)),
    }


def predict_held_out(
    model: Any, home: LabelledHome, protocol: str = "days", seed: int = 0
) -> Array:
    """A prediction for each activity.

    The protocol is ``"days"`` (leave one day out), ``"shuffled"`` (ten random folds) or
    ``"training"`` (nothing is held out).
    """
    model = clone(model).set_params(**{k: seed for k in model.get_params() if "random_state" in k})
    if protocol == "training":
        return np.asarray(model.fit(home.db, home.labels).predict(home.db))
    splits = {
        "days": LeaveOneGroupOut().split(home.labels, groups=home.days),
        "shuffled": KFold(10, shuffle=True, random_state=seed).split(home.labels),
    }
    return np.asarray(cross_val_predict(model, home.db, home.labels, cv=splits[protocol]))


def score_models(
    models: Mapping[str, Any],
    homes: Mapping[str, LabelledHome],
    seeds: Iterable[int],
    protocol: str = "days",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate the models.

    Parameters
    ----------
    models : mapping
        The estimators, by name.
    homes : mapping
        The result of ``load_homes``.
    seeds : iterable
        The random seeds.
    protocol : str, default "days"
        ``"days"`` (leave one day out), ``"shuffled"`` (ten folds) or ``"training"`` (nothing held
        out).
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    DataFrame
        ``accuracy``, ``macro_f1`` and the ``predicted`` labels, by model, home and seed.
    """
    runs = pd.MultiIndex.from_product([models, homes, seeds], names=["method", "home", "seed"])
    jobs = (delayed(predict_held_out)(models[m], homes[h], protocol, seed) for m, h, seed in runs)
    results = track_progress(
        Parallel(n_jobs, return_as="generator")(jobs), "Scoring", total=len(runs)
    )
    rows = []
    for (_, name, _), predicted in zip(runs, results, strict=True):
        truth = homes[name].labels
        rows.append(
            (np.mean(predicted == truth), f1_score(truth, predicted, average="macro"), predicted)
        )
    return pd.DataFrame(rows, runs, ["accuracy", "macro_f1", "predicted"])


def compute_accuracy(
    models: Mapping[str, Any],
    homes: Mapping[str, LabelledHome],
    seed: int,
    protocol: str = "days",
    n_jobs: int | None = None,
) -> pd.Series:
    """Compute the accuracy for one seed.

    Parameters
    ----------
    models : mapping
        The estimators, by name.
    homes : mapping
        The result of ``load_homes``.
    seed : int
        The random seed.
    protocol : str, default "days"
        ``"days"`` (leave one day out), ``"shuffled"`` (ten folds) or ``"training"`` (nothing held
        out).
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    Series
        The accuracy by model and home.
    """
    return score_models(models, homes, [seed], protocol, n_jobs)["accuracy"].droplevel("seed")


def mine_typical_patterns(
    home: LabelledHome, min_support: float, *, late: bool = False, max_length: int | None = None
) -> pd.DataFrame:
    """Mine the event ids of each activity.

    Parameters
    ----------
    home : LabelledHome
        One home.
    min_support : float
        The minimum support, as a share.
    late : bool, default False
        Keep deactivations after the sequence's end, which a recogniser could not have seen yet.
    max_length : int, default None
        The maximum number of items in a pattern.

    Returns
    -------
    DataFrame
        The patterns, with ``activity`` and ``length``.
    """
    ids = event_ids(home.db, late=late)
    tables = []
    for label in np.unique(home.labels):
        found = sequential_patterns(ids[home.labels == label], min_support, max_length=max_length)
        lengths = np.array([sum(map(len, p)) for p in found.to_frame()["pattern"]], int)
        tables.append(found.readable().assign(activity=label, length=lengths))
    return pd.concat(tables, ignore_index=True)
