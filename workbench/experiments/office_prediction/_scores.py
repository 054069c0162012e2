"""The published Table 1, and our predictors' accuracy in the simulated office."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import t as student

from workbench.events._log import EventLog
from workbench.prediction._predictor import Predictor
from workbench.prediction.lempel_ziv import LZ78, LZW, ActiveLeZi
from workbench.prediction.patterns import TPatternPredictor
from workbench.simulate.office import MEAN_WAIT, NOISE, Office, simulate_office

SETTINGS = pd.MultiIndex.from_product([[1, 2], [1, 2]], names=["layout", "persons"])
TABLE_1 = pd.DataFrame(
    {
        "LZ": [0.298, 0.177, 0.565, 0.132],
        "ALZ": [0.211, 0.188, 0.664, 0.196],
        "LZW": [0.289, 0.220, 0.605, 0.151],
        "T-patterns": [0.288, 0.171, 0.615, 0.242],
        "GMM T-patterns": [0.348, 0.293, 0.619, 0.483],
    },
    index=SETTINGS,
)
LZ_METHODS = ["LZ", "ALZ", "LZW"]
PAPER_METHODS = {"T-patterns": "exhaustive", "GMM T-patterns": "gmm"}
T_METHODS = PAPER_METHODS | {"Calibrated": "calibrated"}
CEILING = "Best possible"
MIN_CONFIDENCE = 0.2
Walk = tuple[str, ...]


class PublishedPredictor(TPatternPredictor):
    """The paper's predictor: critical intervals alone, without our Markov back-off."""

    def _fit_weight(self, log: EventLog) -> float:
        return 1.0


def create_predictors(horizon: float, max_length: int) -> dict[str, Predictor]:
    """Create the paper's five predictors and the calibrated one.

    Parameters
    ----------
    horizon : float
        The maximum lag, in seconds.
    max_length : int
        The maximum number of items in a pattern.

    Returns
    -------
    dict
        The predictors, by name.
    """
    predictors: dict[str, Predictor] = {"LZ": LZ78(), "ALZ": ActiveLeZi(), "LZW": LZW()}
    for name, method in PAPER_METHODS.items():
        predictors[name] = PublishedPredictor(horizon, max_length=max_length, method=method)
    return predictors | {"Calibrated": TPatternPredictor(horizon, max_length=max_length)}


def compute_accuracies(
    models: dict[str, Predictor],
    seeds: Iterable[int],
    n_events: int,
    n_jobs: int = 1,
    *,
    persons: Iterable[int] = (1, 2),
    mean_wait: float = MEAN_WAIT,
    references: bool = True,
) -> pd.DataFrame:
    """Train and test the predictors in each simulated office.

    Parameters
    ----------
    models : dict
        The estimators, by name.
    seeds : iterable
        The random seeds.
    n_events : int
        The number of training events, and of test events.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.
    persons : iterable, default (1, 2)
        The numbers of persons.
    mean_wait : float, default 10
        The mean time between a person's walks, in seconds.
    references : bool, default True
        Add the columns of a first-order Markov chain and of the Bayes filter.

    Returns
    -------
    DataFrame
        One row for each layout, number of persons and seed.
    """

    def score_run(layout: int, person_count: int, seed: int) -> dict[str, float]:
        office = simulate_office(layout, person_count, 2 * n_events, seed, mean_wait=mean_wait)
        train, test = office.log[:n_events], office.log[n_events:]
        scores = {
            name: model.fit(train).score(test, MIN_CONFIDENCE) for name, model in models.items()
        }
        if references:
            scores["Markov"] = score_markov_chain(train, test)
            scores[CEILING] = sum(run_bayes_filter(office)[n_events:]) / n_events
        return scores

    runs = list(product(SETTINGS.unique("layout"), persons, seeds))
    index = pd.MultiIndex.from_tuples(runs, names=[*SETTINGS.names, "seed"])
    return pd.DataFrame(
        Parallel(n_jobs)(delayed(score_run)(*run) for run in runs), index
    ).sort_index()


def score_markov_chain(train: EventLog, test: EventLog) -> float:
    """Compute the accuracy of naming the last event's commonest successor, as ``score`` does."""
    seen, tested = (np.asarray(log.events, object) for log in (train, test))
    transitions = pd.crosstab(seen[:-1], seen[1:], normalize="index")
    successors = transitions.idxmax(axis=1)[transitions.max(axis=1) >= MIN_CONFIDENCE]
    return float(np.sum(successors.reindex(tested[:-1]).to_numpy() == tested[1:]) / len(tested))


def sweep_waiting_time(
    models: dict[str, Predictor],
    waits: Iterable[float],
    seeds: Iterable[int],
    n_events: int,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Score the predictors with two persons, at each mean time between walks.

    Parameters
    ----------
    models : dict
        The estimators, by name.
    waits : iterable
        The values of the simulator's ``mean_wait``, in seconds.
    seeds : iterable
        The random seeds.
    n_events : int
        The number of training events, and of test events.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    DataFrame
        One row for each mean wait, layout and seed.
    """
    score = partial(
        compute_accuracies, models, list(seeds), n_events, n_jobs, persons=[2], references=False
    )
    return pd.concat({wait: score(mean_wait=wait) for wait in waits}, names=["mean wait (s)"])


def compute_leads(scores: pd.DataFrame, methods: Iterable[str]) -> pd.DataFrame:
    """Subtract the accuracy of the LZ method with the best mean in each two-person setting.

    Parameters
    ----------
    scores : DataFrame
        The result of ``compute_accuracies`` or ``sweep_waiting_time``, or ``TABLE_1``.
    methods : iterable
        The columns to compare with the LZ methods.

    Returns
    -------
    DataFrame
        Each method's lead, in the rows of ``scores`` that have two persons.
    """
    scores = scores.query("persons == 2")
    settings: Any = [name for name in scores.index.names if name != "seed"]
    compression = scores[LZ_METHODS]
    best = compression.groupby(settings).transform("mean").to_numpy().argmax(axis=1)
    return scores[list(methods)].sub(compression.to_numpy()[np.arange(len(best)), best], axis=0)


def summarize_seeds(scores: Any) -> tuple[Any, Any]:
    """Compute means over seeds, and the half-widths of their 95% confidence intervals.

    Parameters
    ----------
    scores : DataFrame or Series
        Values with the index level ``seed``.

    Returns
    -------
    tuple
        The means and the half-widths, by the other index levels.
    """
    groups = scores.groupby([name for name in scores.index.names if name != "seed"])
    seed_count = len(scores.index.unique("seed"))
    return groups.mean(), groups.sem() * student.ppf(0.975, seed_count - 1)


def run_bayes_filter(office: Office, min_confidence: float = MIN_CONFIDENCE) -> list[bool]:
    """Predict each event with the Bayes filter of the true model. No predictor can expect more.

    A hypothesis gives each person's walk so far and last event time; ``()`` is waiting.

    Parameters
    ----------
    office : Office
        The result of ``simulate_office``.
    min_confidence : float, default 0.2
        A prediction with a lower probability counts as wrong.

    Returns
    -------
    list of bool
        Whether each event is predicted correctly.
    """
    onward: dict[Walk, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for walk in office.walks:
        for length in range(len(walk) + 1):
            share = 1 / sum(other[:length] == walk[:length] for other in office.walks)
            onward[walk[:length]][walk[length] if length < len(walk) else None] += share

    def compute_transitions(walk: Walk, waited: float) -> tuple[float, list[tuple[Walk, float]]]:
        """The probability of having been silent so long, and the density of each next event."""
        no_event = 0.0
        densities: list[tuple[Walk, float]] = []
        for sensor, share in onward[walk].items() if walk else [(None, 1.0)]:
            if sensor is None:
                waiting = share * math.exp(-waited / office.mean_wait)
                no_event += waiting
                densities += [
                    ((str(s),), waiting * p / office.mean_wait) for s, p in onward[()].items()
                ]
            else:
                z = (waited - office.seconds[walk[-1], sensor]) / NOISE
                no_event += share * math.erfc(z / math.sqrt(2)) / 2
                density = math.exp(-z * z / 2) / (NOISE * math.sqrt(2 * math.pi))
                densities.append(((*walk, sensor), share * density))
        return no_event, densities

    beliefs: dict[tuple[tuple[Walk, float], ...], float] = {(((), 0.0),) * office.persons: 1.0}
    right = []
    for now, event in office.log.to_frame().itertuples(index=False):
        probabilities: dict[str, float] = defaultdict(float)
        updated: dict[tuple[tuple[Walk, float], ...], float] = defaultdict(float)
        survivals = {}
        for people, weight in beliefs.items():
            options = [compute_transitions(walk, now - since) for walk, since in people]
            for who, (_, densities) in enumerate(options):
                survival = math.prod(each[0] for i, each in enumerate(options) if i != who)
                for walk, density in densities:
                    probabilities[walk[-1]] += weight * survival * density
                    if walk[-1] == event:
                        after = tuple(sorted([*people[:who], *people[who + 1 :], (walk, now)]))
                        updated[after] += weight * density
                        survivals[after] = survival
        guess, total = (
            max(probabilities, key=probabilities.__getitem__),
            sum(probabilities.values()),
        )
        right.append(guess == event and probabilities[guess] >= min_confidence * total)
        scale = probabilities[event]
        beliefs = {k: w / scale for k, w in updated.items() if w * survivals[k] > 1e-9 * scale}
    return right
