"""Bazan, Peters and Skowron (2005), section 8: train on one run, and test on another."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier

from workbench.behaviour.classifier import BehaviourClassifier
from workbench.behaviour.traffic._pair import OVERTAKING
from workbench.behaviour.traffic.recognizer import OvertakeRecognizer
from workbench.experiments.traffic_overtaking._encounters import (
    Encounters,
    build_encounters,
    classify_pair_windows,
    compute_margins,
    find_near_sequences,
)
from workbench.roughsets._classifier import RoughSetClassifier
from workbench.simulate.road import Road, find_true_overtakes, simulate_road
from workbench.utils._progress import track_progress

BASELINE = "Median filter"
MEDIAN_READINGS = 5  # 2.5 s at the simulator's sampling interval


def find_by_definition(readings: pd.DataFrame) -> pd.DataFrame:
    """Median-filter the lanes, and apply the definition of an overtake. Nothing is learnt.

    The vehicles must share their sampling instants. Lost readings are interpolated.

    Parameters
    ----------
    readings : DataFrame
        Columns ``vehicle``, ``time``, ``position`` and ``lane``.

    Returns
    -------
    DataFrame
        Columns ``A``, ``B``, ``start`` and ``end``.
    """
    grid: Any = readings.pivot(index="time", columns="vehicle", values=["position", "lane"])
    position = grid["position"].astype(float).interpolate(limit_area="inside")
    lane = grid["lane"].astype(float).ffill(limit_area="inside")
    median = lane.rolling(MEDIAN_READINGS, center=True).median().fillna(lane)
    columns = {"position": position.stack(), "lane": median.stack()}
    overtakes: pd.DataFrame = find_true_overtakes(pd.DataFrame(columns).dropna().reset_index())
    return overtakes


class Classifiers:
    """The paper's three and gradient boosting, trained on one run, and the median filter."""

    def __init__(self, road: Road, seconds: int = 60, random_state: int = 0) -> None:
        self.seconds = seconds
        self.recognizer = OvertakeRecognizer(random_state=random_state)
        self.recognizer.fit(road.readings, road.truth)
        encounters = build_encounters(self.recognizer, road, seconds)
        self.bp, self.bpe = (
            BehaviourClassifier(OVERTAKING, self.recognizer.tolerance) for _ in "12"
        )
        table = classify_pair_windows(self.recognizer, encounters, np.arange(len(encounters.pairs)))
        self.bpe.learn_to_eliminate(table, find_near_sequences(encounters.pairs, seconds))
        flat, labels = encounters.flat, encounters.truth["overtake"].astype(int)
        self.rsd = RoughSetClassifier(abstain=-1, random_state=random_state).fit(flat, labels)
        # Repeating the overtakes balances the classes, and is quicker than class_weight.
        rows = labels.index.repeat(1 + labels * int(len(labels) / max(1, labels.sum())))
        self.boosting = HistGradientBoostingClassifier(
            max_bins=63, early_stopping=False, random_state=random_state
        ).fit(flat.loc[rows], labels[rows])

    def predict_on_demand(self, model: BehaviourClassifier, encounters: Encounters) -> Any:
        """Return the model's predictions, and the number of pairs' windows that it computed."""
        window_counts = []

        def classify_windows(rows: Any) -> pd.DataFrame:
            window_counts.append(len(rows))
            indicators = bool(model.eliminations_)
            return classify_pair_windows(self.recognizer, encounters, rows, indicators=indicators)

        return model.predict_on_demand(classify_windows, encounters.sequences), sum(window_counts)

    def classify_run(self, road: Road) -> Any:
        """A row for each method and sequence: the truth, the ``answer`` and the share ``read``."""
        encounters = build_encounters(self.recognizer, road, self.seconds)
        *_, sequences, flat, truth = encounters

        def predict_with_graph(model: BehaviourClassifier) -> Any:
            found = self.predict_on_demand(model, encounters)[0]
            return truth.assign(answer=found["answer"], read=found["read"] / sequences.shape[1])

        def predict_with_table(model: Any) -> Any:
            found = pd.Series(model.predict(flat))
            return truth.assign(answer=found.mask(found < 0).astype("boolean"), read=1.0)

        is_inside = compute_margins(truth, find_by_definition(road.readings)) > 0
        verdicts = {
            "RS-D": predict_with_table(self.rsd),
            "BP": predict_with_graph(self.bp),
            "BP-E": predict_with_graph(self.bpe),
            "Boosting": predict_with_table(self.boosting),
            BASELINE: truth.assign(answer=is_inside.astype("boolean"), read=1.0),
        }
        return (
            pd.concat(verdicts, names=["method", None]).reset_index("method").reset_index(drop=True)
        )


class Trial(NamedTuple):
    """One seed: what was learnt, the test run, its verdicts, and the overtakes found in it."""

    classifiers: Classifiers
    road: Road
    verdicts: Any
    found: Any


def run_trial(seed: int, seconds: int = 60, **road: Any) -> Trial:
    """Simulate two runs, with ``road`` as in ``simulate_road``. No two seeds share a run."""
    train, test = (simulate_road(**road, random_state=2 * seed + run) for run in (0, 1))
    classifiers = Classifiers(train, seconds, seed)
    return Trial(
        classifiers,
        test,
        classifiers.classify_run(test),
        classifiers.recognizer.find(test.readings),
    )


def run_trials(seeds: Iterable[int], n_jobs: int = 1, **options: Any) -> list[Trial]:
    """Train on one simulated run and test on another, for each seed.

    Parameters
    ----------
    seeds : iterable
        The random seeds.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.
    **options
        ``seconds``, the duration of a sequence, and arguments of ``simulate_road``.

    Returns
    -------
    list of Trial
        The classifiers, the test run, its verdicts and the recognised overtakes.
    """
    jobs = [delayed(run_trial)(seed, **options) for seed in seeds]
    return list(
        track_progress(Parallel(n_jobs, return_as="generator")(jobs), "Runs", total=len(jobs))
    )


def _time_call(function: Any, *arguments: Any) -> tuple[Any, float]:
    """Return the result, and the lesser CPU time of two calls."""
    seconds = []
    for _ in range(2):
        start = time.process_time()
        result = function(*arguments)
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def measure_costs(trial: Trial) -> pd.DataFrame:
    """Time BP, BP-E and the median filter on a trial's test run.

    BP and BP-E compute the windows of pairs on demand. Both first classify every window of every
    vehicle, since each is shared by many pairs. Selecting the test sequences is not timed.

    Parameters
    ----------
    trial : Trial
        An item of the result of ``run_trials``.

    Returns
    -------
    DataFrame
        By method, the ``pair windows computed``, the CPU seconds for pairs and in total, and the
        total ``relative to BP``.
    """

    classifiers, readings = trial.classifiers, trial.road.readings
    encounters = build_encounters(classifiers.recognizer, trial.road, classifiers.seconds)
    _, vehicle_seconds = _time_call(classifiers.recognizer.classify_vehicles, readings)
    rows = {}
    for name, model in {"BP": classifiers.bp, "BP-E": classifiers.bpe}.items():
        (_, window_count), pair_seconds = _time_call(
            classifiers.predict_on_demand, model, encounters
        )
        rows[name] = {
            "seconds in total": vehicle_seconds + pair_seconds,
            "seconds for pairs": pair_seconds,
            "pair windows computed": window_count,
        }
    rows[BASELINE] = {"seconds in total": _time_call(find_by_definition, readings)[1]}
    table = pd.DataFrame(rows).T.rename_axis("method")
    total = table["seconds in total"]
    return table.assign(**{"relative to BP": total / total["BP"]})


def score_verdicts(verdicts: pd.DataFrame, by: str) -> pd.DataFrame:
    """Score each method within groups of sequences.

    Parameters
    ----------
    verdicts : DataFrame
        One row for each method and test sequence, from ``run_trials``.
    by : str
        The column to group by.

    Returns
    -------
    DataFrame
        Accuracy among answered sequences, coverage, their product, and the share of windows read.
    """
    answered = verdicts["answer"].notna()
    right = (verdicts["answer"] == verdicts["overtake"]).astype(float)
    marks = verdicts.assign(right=right, answered=answered, real=right.fillna(0))
    return marks.groupby([by, "method"], sort=False).agg(
        sequences=("real", "size"),
        accuracy=("right", "mean"),
        coverage=("answered", "mean"),
        real_accuracy=("real", "mean"),
        windows_read=("read", "mean"),
    )


def compute_table_1(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Score the classes Yes and No, and all sequences.

    Parameters
    ----------
    verdicts : DataFrame
        One row for each method and test sequence, from ``run_trials``.

    Returns
    -------
    DataFrame
        The columns of ``score_verdicts``.
    """
    yes = verdicts["overtake"]
    parts = {"Yes": verdicts[yes], "No": verdicts[~yes], "All": verdicts}
    return score_verdicts(
        pd.concat(part.assign(decision=name) for name, part in parts.items()), "decision"
    )


def compute_sequence_f1(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Score the class Yes. A missing answer counts as No.

    Parameters
    ----------
    verdicts : DataFrame
        One row for each method and test sequence, from ``run_trials``.

    Returns
    -------
    DataFrame
        Each method's precision, recall and F1.
    """
    predicted, true = verdicts["answer"].fillna(False).astype(bool), verdicts["overtake"]
    counts = pd.DataFrame({"hits": predicted & true, "found": predicted, "true": true})
    return _add_f1(counts.groupby(verdicts["method"], sort=False).sum())


def compute_event_f1(found: pd.DataFrame, true: pd.DataFrame) -> pd.DataFrame:
    """Score whole overtakes. A detection counts once, if it spans a true one's midpoint.

    Parameters
    ----------
    found : DataFrame
        The recognised overtakes.
    true : DataFrame
        The true overtakes.

    Returns
    -------
    DataFrame
        Precision, recall and F1.
    """
    keys = [name for name in found if name not in ("start", "end")]
    met = found.assign(find=range(len(found))).merge(true, on=keys, suffixes=("", "_true"))
    met = met[((met["start_true"] + met["end_true"]) / 2).between(met["start"], met["end"])]
    hits = len(met.drop_duplicates("find").drop_duplicates([*keys, "start_true"]))
    return _add_f1(
        pd.DataFrame(
            {"hits": [hits], "found": len(found), "true": len(true)},
            pd.Index(["BP"], name="method"),
        )
    )


def _add_f1(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.assign(
        precision=counts["hits"] / counts["found"],
        recall=counts["hits"] / counts["true"],
        f1=2 * counts["hits"] / (counts["found"] + counts["true"]),
    )
