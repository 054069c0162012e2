"""StrPMiner beside SS-BE, a dict trie and a suffix array."""

import gc
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import workbench as wb
from benchmarks.harness import Table, install_peer, measure_peak_megabytes, run_python, time_call
from workbench.datasets.source import choose_source
from workbench.datasets.store import fetch
from workbench.experiments.redd_streams._houses import build_switch_stream, load_houses

TRIE_ITEMS = 5000  # the trie takes 50 MB for every thousand
SUFFIX_ARRAY = """
import json, time, numpy as np, pandas as pd
from pydivsufsort import divsufsort, kasai

def table():
    items = np.array(open({path!r}).read().split(), np.int32)
    start = time.perf_counter()
    order = divsufsort(items)
    shared, rows = kasai(items, order), []
    for length in range(1, 11):
        edges = np.r_[0, np.flatnonzero(shared < length) + 1]
        counts = np.diff(edges)
        for first, count in zip(order[edges[:-1][counts >= 100]], counts[counts >= 100]):
            rows.append((tuple(items[first : first + length].tolist()), count))
    rows = pd.DataFrame(rows, columns=["pattern", "count"])
    return time.perf_counter() - start, len(rows), int(rows["count"].sum())

print(json.dumps(min(table() for _ in range(3))))
"""
PRELUDE = """
import numpy as np, workbench as wb
random = np.random.default_rng(0)
def feed(miner, millions):
    for _ in range(10 * millions):
        miner.update(random.zipf(1.3, 100_000) % 5000)
    miner.patterns(0.01)
"""
MEMORY = {
    "Nothing fed": "wb.StrPMiner()",
    "10 million items, landmark": "feed(wb.StrPMiner(), 10)",
    "10 million items of 12 kinds, in one update": (
        "wb.StrPMiner().update(random.integers(0, 12, 10**7)).patterns(0.01)"
    ),
    "1 million items, window of 5,000": "feed(wb.StrPMiner(window=5000), 1)",
    "10 million items, window of 5,000": "feed(wb.StrPMiner(window=5000), 10)",
    "1 million items of flicker": "wb.StrPMiner().update(['on', 'off'] * 500_000).patterns(0.01)",
}


def count_with_trie(items: list[Any], max_length: int = 200) -> None:
    """Count every run, and answer nothing."""
    root: dict[Any, Any] = {}
    gc.disable()  # or the collector would take most of the trie's time
    for start in range(len(items)):
        children = root
        for item in items[start : start + max_length]:
            node = children.get(item)
            if node is None:
                node = children[item] = [0, {}]
            node[0] += 1
            children = node[1]
    del root, children, node
    gc.enable()


def query_per_batch(make: Any, items: list[Any]) -> None:
    miner = make()
    for start in range(0, len(items), 200):
        miner.update(items[start : start + 200]).patterns(0.01).to_frame()


def query_once(items: Any) -> None:
    wb.StrPMiner().update(items).patterns(0.01).to_frame()


def measure_speed(call: Any, items: list[Any]) -> float:
    return len(items) / time_call(partial(call, items))[0]


def load_clicks(path: Path) -> list[int]:
    return [int(item) for item in path.read_text().split() if item != "-1"]


def compare_miners(name: str, items: list[Any]) -> dict[str, Any]:
    ours, batched = (
        measure_speed(partial(query_per_batch, make), items) for make in (wb.StrPMiner, wb.SSBE)
    )
    row = {"stream": name, "items": len(items), "StrPMiner, items/s": round(ours)}
    return row | {"SS-BE, items/s": round(batched), "× SS-BE": round(ours / batched, 2)}


def run_benchmark() -> Iterator[Table]:
    files = fetch("sequences")
    streams = {
        name: load_clicks(files[f"sequences/{name}.txt"]) for name in ("fifa", "kosarak", "bms1")
    }
    streams["all three"] = [item for items in streams.values() for item in items]
    streams["flicker (simulated)"] = ["on", "off"] * 500_000
    online, bulk = [], []
    for name, items in streams.items():
        trie, tenth = measure_speed(count_with_trie, items[:TRIE_ITEMS]), items[: len(items) // 10]
        row = compare_miners(name, items)
        ours, short = (
            row["StrPMiner, items/s"],
            measure_speed(partial(query_per_batch, wb.StrPMiner), tenth),
        )
        row |= {
            "× trie": round(ours / trie),
            "time for 10 × the items": round(10 * short / ours, 1),
        }
        online.append(row)
        fast = measure_speed(query_once, items)
        row = {"stream": name, "items": len(items), "items/s": round(fast)}
        bulk.append(row | {"trie, items/s": round(trie), "× trie": round(fast / trie)})
    method = (
        "Real click streams, each joined end to end. A table at 1% after every 200 items. The dict "
        f"trie counts to length 200 on the first {TRIE_ITEMS:,} items, and gives no answers."
    )
    yield Table("Stream miners, answering as they go", method, online)

    rows = []
    for name, house in load_houses(choose_source("redd")).items():
        symbols = build_switch_stream(house, 30).symbols
        rows.append(compare_miners(name, [symbols.names[code] for code in symbols.codes]))
    yield Table("Stream miners on REDD", "Real data: switches at 30 W, answered as above.", rows)
    yield Table("StrPMiner fed in bulk", "One list, then one table at 1%, to length 200.", bulk)
    yield time_windows(streams["fifa"])
    yield count_with_suffix_array(files["sequences/fifa.txt"])

    rows = [
        {"case": k, "peak MB": round(measure_peak_megabytes(PRELUDE + v))}
        for k, v in MEMORY.items()
    ]
    yield Table("StrPMiner's memory", "Simulated items. The whole process, with one answer.", rows)


def time_windows(items: list[int]) -> Table:
    def feed_batches(miner: Any, start: int, ask: Any) -> None:
        for offset in range(start, start + 50_000, 200):
            ask(miner.update(items[offset : offset + 200]))

    rows = []
    windows = [{"window": 5 * 10**n} for n in (3, 4, 5)]
    for options in [{}, *windows, *({"decay": 1 - 10.0**-n} for n in (3, 4, 5))]:
        miner = wb.StrPMiner(**options).update(items[:600_000])
        row = {"window": "".join(f"{k}={v:g}" for k, v in options.items()) or "landmark"}
        for start, name in ((600_000, "patterns"), (650_000, "predict")):
            call = partial(feed_batches, miner, start, getattr(wb.StrPMiner, name))
            row[f"{name} (ms)"] = 4 * time_call(call, 1)[0]
        rows.append(row)
    method = "Real data: after 600,000 clicks of fifa, the mean time to add 200 more and answer."
    return Table("StrPMiner's windows", method, rows)


def count_with_suffix_array(path: Path) -> Table:
    python = install_peer("divsufsort", "pydivsufsort", "pandas")
    theirs, *found = json.loads(run_python(python, SUFFIX_ARRAY.format(path=str(path))))
    items = np.array(load_clicks(path), np.int32)
    ours, table = time_call(
        lambda: wb.StrPMiner(10).update(items).patterns(min_count=100).to_frame()
    )
    if found != [len(table), table["count"].sum()]:
        raise AssertionError(f"The suffix array finds other patterns or counts: {found}")
    row = {
        "patterns": len(table),
        "StrPMiner, s": round(ours, 3),
        "pydivsufsort, s": round(theirs, 3),
    }
    method = "Real data: fifa's runs of up to 10 items seen 100 times, from an array to a table."
    return Table("StrPMiner and a suffix array", method, [row | {"ratio": round(ours / theirs, 2)}])
