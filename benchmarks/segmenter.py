"""``ActivitySegmenter`` beside a window forest and a per-event loop.

``python -m benchmarks.segmenter`` prints only the speed and memory table.
"""

import time
from collections.abc import Callable, Iterator
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import workbench as wb
from benchmarks.harness import Table, measure_peak_megabytes
from tests.reference.segmenter import compute_features
from workbench.datasets.store import fetch
from workbench.recognition import NO_ACTIVITY, score_segmentation
from workbench.recognition._context import ContextFeatures

HOMES = {  # the data set, the file, and whether it was used in design
    "hh103": ("hh103", "casas/hh103.txt", "yes"),
    "b1_part1": ("bosch", "casas/bosch/b1_part1.txt", "yes"),
    "b2": ("bosch", "casas/bosch/b2.txt", "no"),
}
WINDOW_SIZE = 30
MILLION_EVENTS = """
import pandas as pd, workbench as wb
frame = wb.read_events({path!r}).to_frame()
copies = [frame.assign(time=frame["time"] + pd.Timedelta(days=30 * i)) for i in range(17)]
log = wb.EventLog.from_frame(pd.concat(copies)[:1_000_000])
wb.ActivitySegmenter().fit(log).predict_segments(log)
"""


def split_log(name: str) -> tuple[wb.EventLog, wb.EventLog]:
    dataset, path, _ = HOMES[name]
    log = wb.read_events(fetch(dataset)[path])
    return log[: 2 * len(log) // 3], log[2 * len(log) // 3 :]


def compute_window_features(log: wb.EventLog) -> np.ndarray:
    """Each sensor's recency and count in the last 30 events; durations, the hour and the sensor."""
    indicators = pd.get_dummies(log.events).astype(float)
    seconds = pd.Series(log.times / 1e6)
    durations = [seconds.diff(lag).fillna(0) for lag in (1, WINDOW_SIZE - 1)]
    counts = indicators.rolling(WINDOW_SIZE, min_periods=1).sum()
    last_times = indicators.where(indicators > 0).mul(seconds, axis=0).ffill()
    recencies = last_times.rsub(seconds, axis=0).fillna(86_400)
    hours = log.clock.to_hours(log.times)
    return np.column_stack([counts, recencies, *durations, hours, log.events.codes])


def predict_with_window_forest(train: wb.EventLog, test: wb.EventLog) -> np.ndarray:
    labels = train.to_frame()["label"].fillna(NO_ACTIVITY).to_numpy(object)
    forest = RandomForestClassifier(random_state=0).fit(compute_window_features(train), labels)
    return forest.predict(compute_window_features(test))


def iter_scores(name: str) -> Iterator[dict[str, object]]:
    train, test = split_log(name)
    predictions = {
        "offline": wb.ActivitySegmenter().fit(train).predict(test),
        "causal": wb.ActivitySegmenter(causal=True).fit(train).predict(test),
        "window forest": predict_with_window_forest(train, test),
    }
    for model, predicted in predictions.items():
        scores = score_segmentation(test, predicted).to_dict()
        yield {"home": name, "used in design": HOMES[name][2], "model": model, **scores}


@cache
def compute_features_in_loop(stream, causal: bool) -> np.ndarray:
    columns = stream.times, stream.channels, stream.active, stream.hours, stream.durations
    return compute_features(*(each.tolist() for each in columns), stream.channel_count, causal)


def measure_speed(name: str) -> dict[str, object]:
    train, test = split_log(name)

    def time_fit_and_predict(transform: Callable[..., np.ndarray]) -> tuple[float, float]:
        """Return the CPU seconds in total, and in ``transform``."""
        feature_seconds = []

        def transform_with_timer(*args: object) -> np.ndarray:
            start = time.process_time()
            features = transform(*args)
            feature_seconds.append(time.process_time() - start)
            return features

        start = time.process_time()
        with patch.object(ContextFeatures, "transform", transform_with_timer):
            wb.ActivitySegmenter().fit(train).predict(test)
        return time.process_time() - start, sum(feature_seconds)

    def transform_in_loop(self, stream, indices):
        return compute_features_in_loop(stream, self.causal)[indices]

    wb.ActivitySegmenter().fit(train[:500])  # imports are not timed
    ours, loop = map(time_fit_and_predict, (ContextFeatures.transform, transform_in_loop))
    compute_features_in_loop.cache_clear()
    return {
        "home": name,
        "ours (CPU s)": ours[0],
        "loop (CPU s)": loop[0],
        "ratio": loop[0] / ours[0],
        "ratio, features alone": loop[1] / ours[1],
    }


def measure_memory() -> dict[str, object]:
    dataset, path, _ = HOMES["hh103"]
    peak = measure_peak_megabytes(MILLION_EVENTS.format(path=str(fetch(dataset)[path])))
    return {"home": "hh103 repeated to a million events", "peak MB": peak}


def measure_cost() -> Table:
    return Table(
        "Segmentation: speed and memory",
        "Real data. One offline fit and prediction. The loop computes the same features from "
        "sliding windows with running totals, one event at a time, and trains the same models.",
        [measure_speed("hh103"), measure_memory()],
    )


def run_benchmark() -> Iterator[Table]:
    yield Table(
        "Segmentation in real homes",
        "Real data. Trained on the first two thirds of the events and scored on the rest, seed 0. "
        "The baseline is a random forest on the last 30 events.",
        [row for name in HOMES for row in iter_scores(name)],
    )
    yield measure_cost()


if __name__ == "__main__":
    print(pd.DataFrame(measure_cost().rows).to_string())
