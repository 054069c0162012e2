"""Direct links, scored against true graphs that others made."""

import io
import tarfile
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.datasets.source import Source
from workbench.events._log import EventLog
from workbench.simulate.independent import Planted, simulate_independent
from workbench.tpatterns import find_direct_links, t_patterns

# The data sets, and how their tables and figures describe those that are not known to be real.
DATA_SETS = {
    "alarms_18v": None,
    "alarms_24v": None,
    "alarms_csl2023": "alarms_csl2023, not stated to be real",
    "spikes": "spikes, simulated by others",
}
# The F1 that others report. CausalNET uses the devices' topology, and is tuned for each data set.
PUBLISHED_F1 = {
    "alarms_18v": {"PCMCI": 0.423, "THP": 0.577},
    "alarms_24v": {"PCMCI": 0.327, "THP": 0.372, "CausalNET": 0.488},
}


class Network(NamedTuple):
    """A log and its true graph.

    Parameters
    ----------
    log : EventLog
        The events of all devices, pooled.
    device_log : EventLog or None
        The same events with each device as a case, if there are devices.
    edges : frozenset
        The true ``(source, target)`` pairs, without self-links.
    """

    log: EventLog
    device_log: EventLog | None
    edges: frozenset[tuple[str, str]]


def simulate_network(type_count: int = 8, days: float = 7, random_state: int = 0) -> Network:
    """Simulate sensors of which each but the first has one or two causes among the earlier ones.

    Parameters
    ----------
    type_count : int, default 8
        The number of event types.
    days : float, default 7
        The duration, in days.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    Network
        The log and its graph.
    """
    rng = np.random.default_rng(random_state)
    links = [
        Planted(f"S{source}", f"S{target}", lag, lag / 5, rng.uniform(0.2, 0.6))
        for target in range(1, type_count)
        for source in np.unique(rng.integers(target, size=2))
        for lag in rng.uniform(2, 40, 1)
    ]
    log = simulate_independent(
        "steady", links, sensors=type_count, days=days, random_state=random_state
    )
    return Network(log, None, frozenset((link.source, link.target) for link in links))


def load_network(source: Source) -> Network:
    """Load an alarm table with its adjacency matrix, or spike trains with their synapses.

    Parameters
    ----------
    source : Source
        A manifest of ``DATA_SETS``, or a directory or ``.tar.gz`` file in the same layout.

    Returns
    -------
    Network
        The log and its graph.
    """
    files = {}
    for path in source.files.values():
        if path.name.endswith(".tar.gz"):
            with tarfile.open(path) as archive:
                for member in archive:
                    if stream := archive.extractfile(member):
                        files[member.name.split("/")[-1].lower()] = io.BytesIO(stream.read())
        elif path.suffix in (".csv", ".npy", ".npz"):
            files[path.name.lower()] = io.BytesIO(path.read_bytes())
    if spike_files := [stream for name, stream in files.items() if name.endswith(".npz")]:
        arrays = np.load(spike_files[0])
        frame = pd.DataFrame({"time": arrays["times"], "event": arrays["ids"].astype(int)})
        marked = arrays["marked_edges"]
        pairs = marked[np.nan_to_num(marked[:, 2]) != 0, :2].astype(int)
    else:
        matrix = files.get("dag.npy") or files.get("true_graph.npy")
        if "alarm.csv" not in files or matrix is None:
            raise ValueError(f"{source.name} needs Alarm.csv, and DAG.npy or true_graph.npy.")
        columns = {"start_timestamp": "time", "alarm_id": "event", "device_id": "case"}
        frame = pd.read_csv(files["alarm.csv"], usecols=list(columns)).rename(columns=columns)
        pairs = np.argwhere(np.load(matrix))
    frame = frame.astype({"event": str})
    return Network(
        EventLog.from_frame(frame[["time", "event"]]),
        EventLog.from_frame(frame) if "case" in frame else None,
        frozenset((str(a), str(b)) for a, b in pairs if a != b),
    )


def score_links(
    links: Collection[tuple[str, str]], truth: Collection[tuple[str, str]]
) -> dict[str, float]:
    """Score directed links.

    Parameters
    ----------
    links : collection
        The ``(source, target)`` pairs that a method found.
    truth : collection
        The true pairs.

    Returns
    -------
    dict of float
        The number of links, precision, recall and F1.
    """
    found, expected = set(links), set(truth)
    correct_count = len(found & expected)
    return {
        "links": len(found),
        "precision": correct_count / max(1, len(found)),
        "recall": correct_count / max(1, len(expected)),
        "f1": 2 * correct_count / max(1, len(found) + len(expected)),
    }


def compare_methods(network: Network) -> pd.DataFrame:
    """Score direct links, pairwise T-patterns and the guess of every pair, all at their defaults.

    Parameters
    ----------
    network : Network
        The log and its graph.

    Returns
    -------
    DataFrame
        The columns of ``score_links``, indexed by ``method``.
    """
    names, links = network.log.symbols.names, {}
    if network.device_log is not None:
        links["direct links, by device"] = find_direct_links(network.device_log).pairs()["pattern"]
    links["direct links, pooled"] = find_direct_links(network.log).pairs()["pattern"]
    links["T-pattern pairs, pooled"] = (
        t_patterns(network.log, max_length=2).pairs().query("d2 > 0")["pattern"]
    )
    links["every pair"] = pd.Series([(a, b) for a in names for b in names if a != b])
    scores = {method: score_links(each.tolist(), network.edges) for method, each in links.items()}
    return pd.DataFrame.from_dict(scores, orient="index").rename_axis("method")
