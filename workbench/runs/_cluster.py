"""Run a sweep's points on Dask workers, which need the package but share no directory with us.

A task carries the notebook and the bytes of its input files, and returns the executed notebook.
"""

import tempfile
import threading
from collections.abc import Generator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import nbformat

from workbench.datasets.source import list_files
from workbench.runs._directory import RunResult, prepare_directory
from workbench.runs._inputs import PATH_KINDS, Accesses
from workbench.runs._kernel import Execution, run_kernel
from workbench.runs._notebooks import Notebook
from workbench.runs._points import Point, hash_package


def run_on_cluster(
    scheduler: Any, notebook: Notebook, points: list[Point], timeout: float | None
) -> Generator[tuple[Point, RunResult]]:
    """Each point as it finishes. ``scheduler`` is an address, or the caller's own ``Client``."""
    try:
        import distributed
        from dask.delayed import delayed
    except ImportError:
        raise ValueError(
            'A cluster needs Dask. In the checkout, run: pip install ".[dask]"'
        ) from None
    owned = isinstance(scheduler, str)
    with distributed.Client(scheduler, timeout=10) if owned else nullcontext(scheduler) as client:
        # A file is one node of the graph: sent once, and kept by the scheduler if a worker dies.
        content = cache(lambda path: delayed(path.read_bytes()))
        common = (nbformat.writes(notebook.content), timeout, hash_package())
        tasks = []
        for point in points:
            files, parameters = _collect_task_inputs(point)
            contents = {name: content(path) for name, path in files.items()}
            tasks.append(delayed(_run_point)(contents, parameters, *common))
        futures = dict(zip(client.compute(tasks), points, strict=True))
        try:
            for future in distributed.as_completed(futures):
                point = futures[future]
                try:
                    execution = future.result()
                except Exception as error:  # whatever went wrong there, the other points go on
                    result = RunResult("failed", None, f"{type(error).__name__}: {error}")
                    execution = Execution(result, nbformat.v4.new_notebook(), Accesses())
                executed = prepare_directory(point.directory, notebook)
                yield point, point.store_result(executed, execution)
        finally:
            client.cancel(list(futures))


def _collect_task_inputs(point: Point) -> tuple[dict[str, Path], dict[str, Any]]:
    """A point's files by their path under a worker's directory, and parameters that name them."""
    files = {
        f"data_sets/{name}{path.suffix * (path.suffix == '.xz')}": path
        for name, path in point.data_sets.items()
    }
    parameters = dict(point.parameters)
    for name, value in point.parameters.items():
        if name in point.paths or (isinstance(value, str) and value in point.referenced_files):
            path = Path(value).resolve()
            files |= {
                f"work/.{name}/{relative_path}": file
                for relative_path, file in list_files(path).items()
            }
            parameters[name] = f".{name}/{path.name}"
    for path in map(Path, point.referenced_files):
        if not path.is_absolute() and ".." not in path.parts:
            files[f"work/{path}"] = path
    return files, parameters


def _run_point(
    files: dict[str, bytes],
    parameters: dict[str, Any],
    text: str,
    timeout: float | None,
    package: str,
) -> Execution:
    if hash_package() != package:
        raise ValueError(f"The worker has pattern-workbench {hash_package()}, not {package}.")
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory).resolve()
        (root / "work").mkdir()
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        execution = run_kernel(
            nbformat.reads(text, as_version=4),
            parameters,
            threading.Event(),
            timeout=timeout,
            cwd=root / "work",
            env={"WORKBENCH_DATA": str(root / "data_sets"), "WORKBENCH_OFFLINE": "1"},
            trace=True,
        )
    # The copies of data sets and of parameters' files exist only here. Point has their digests.
    inputs = execution.accesses.inputs
    copies = [root, *(Path(f".{name}") for name in parameters)]
    for states in (inputs.get(kind, {}) for kind in PATH_KINDS):
        for name in [name for name in states if any(map(Path(name).is_relative_to, copies))]:
            del states[name]
    inputs.get("variable", {}).pop("WORKBENCH_DATA", None)
    return execution
