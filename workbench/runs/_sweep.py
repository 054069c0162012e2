"""``sweep``: run a notebook at every point of a grid, here or on a cluster."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.runs._cluster import run_on_cluster
from workbench.runs._directory import (
    RunResult,
    check_directory,
    check_replaceable,
    has_signature,
    prepare_directory,
)
from workbench.runs._inputs import read_state
from workbench.runs._kernel import resolve_jobs, run_in_threads, run_kernel
from workbench.runs._notebooks import expand_grid, open_notebook
from workbench.runs._points import Point, make_points
from workbench.runs._report import SweepTable
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._files import PathLike, check_no_overwrite


def sweep(
    notebook: PathLike,
    grid: Mapping[str, Iterable[Any]],
    parameters: Mapping[str, Any] | None = None,
    *,
    out: PathLike | None = None,
    jobs: int = 1,
    scheduler: Any = None,
    timeout: Duration | None = None,
    reuse_untracked: bool = False,
) -> pd.DataFrame:
    """Run a notebook for every combination of the grid's values.

    A point that fails or exceeds ``timeout`` is recorded, and the others continue. A point that
    already succeeded in ``out`` is reused if everything that it read is unchanged.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    notebook : path-like
        An experiment's name, or a notebook's path.
    grid : mapping
        The values of each swept parameter.
    parameters : mapping, default None
        Parameters that are the same at every point.
    out : path-like, default None
        The output directory; by default ``results/sweep_NAME``.
    jobs : int, default 1
        The number of points to run at once on this computer; -1 is one for each core.
    scheduler : str or distributed.Client, default None
        The Dask cluster to run on.
    timeout : duration, default None
        The time limit of each point.
    reuse_untracked : bool, default False
        Whether to reuse a point even though some of its reads could not be recorded, such as those
        of an external program or a URL.

    Returns
    -------
    DataFrame
        The table of ``sweep.csv``, with one row for each point.
    """
    opened = open_notebook(notebook)
    workers = resolve_jobs(jobs)
    seconds = None if timeout is None else parse_duration("timeout", timeout) / SECOND
    directory = Path(f"results/sweep_{opened.name}" if out is None else out)
    points = make_points(opened, expand_grid(opened, grid, parameters or {}), list(grid), directory)
    inputs = {path for point in points for path in [*point.paths.values(), *point.referenced_files]}
    summaries = [directory / "sweep.csv", directory / "index.html"]
    check_no_overwrite(summaries, inputs)
    check_replaceable(summaries, filter(has_signature, summaries))
    directory.mkdir(parents=True, exist_ok=True)
    table, missing = SweepTable(opened.name, list(grid), directory), []
    get_state, reasons = cache(read_state), Counter[str]()
    for point in points:
        stored, reason = point.load_result(get_state, reuse_untracked)
        table.record_point(point, stored or RunResult())
        if not stored:
            check_directory(point.directory, opened)
            missing.append(point)
            reasons.update([reason] if reason else [])
    print(f"{len(points)} points, {len(points) - len(missing)} already done", flush=True)
    for reason, count in reasons.most_common(5):
        print(f"{count} to run again: {reason}", flush=True)

    def run_locally(point: Point, stop: threading.Event) -> RunResult:
        executed = prepare_directory(point.directory, opened)
        execution = run_kernel(opened.content, point.parameters, stop, timeout=seconds, trace=True)
        return point.store_result(executed, execution)

    local = scheduler is None or not missing
    results = (
        run_in_threads(run_locally, missing, workers)
        if local
        else run_on_cluster(scheduler, opened, missing, seconds)
    )
    try:
        table.write_csv()
        written = time.monotonic()
        with closing(results):
            for number, (point, result) in enumerate(results, 1):
                table.record_point(point, result)
                status = f"{result.status} {result.error}".rstrip()
                print(f"[{number}/{len(missing)}] {point.directory.name}: {status}", flush=True)
                if time.monotonic() - written > len(points) / 1000:  # seldom, where it is long
                    table.write_csv()
                    written = time.monotonic()
    finally:
        table.write_csv()
        print(f"Report: {table.write_report()}")
    return table.to_frame()
