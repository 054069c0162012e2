"""Run several notebooks, then write the report."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from workbench.runs._directory import (
    RunResult,
    check_directory,
    check_replaceable,
    describe_source,
    has_signature,
    prepare_directory,
    read_json,
    write_outputs,
)
from workbench.runs._kernel import resolve_jobs, run_in_threads, run_kernel
from workbench.runs._notebooks import list_experiments, open_notebook
from workbench.runs._report import write_report
from workbench.utils._files import PathLike, check_no_overwrite
from workbench.utils._validation import make_name_error


def run_notebooks(
    names: Iterable[PathLike] = (),
    parameters: Mapping[str, Any] | None = None,
    out: PathLike = "results",
    jobs: int = 1,
) -> dict[str, RunResult]:
    """Run these notebooks, or all experiments, into ``out``. One that fails stops no other.

    A parameter goes to each notebook that has it. Everything is checked before anything runs.
    """
    notebooks = [open_notebook(name) for name in dict.fromkeys(names) or list_experiments()]
    worker_count = min(resolve_jobs(jobs), len(notebooks))
    # Idle BLAS threads spin, and would take the other notebooks' cores.
    env = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if worker_count > 1 else {}
    if len({notebook.name for notebook in notebooks}) < len(notebooks):
        raise ValueError("Two of the notebooks have one name, so they would share a directory.")
    given = dict(parameters or {})
    known = {name: None for notebook in notebooks for name in notebook.parameters}
    if unknown_names := [name for name in given if name not in known]:
        raise make_name_error("parameter", unknown_names[0], known)
    settings = [
        notebook.resolve_parameters({k: v for k, v in given.items() if k in notebook.parameters})
        for notebook in notebooks
    ]
    outputs = [file for notebook in notebooks for file in Path(out, notebook.name).glob("*")]
    summaries = [Path(out, "index.html"), Path(out, "claims.md")]
    check_no_overwrite([*summaries, *outputs], given.values())
    check_replaceable(summaries, filter(has_signature, summaries))
    for notebook in notebooks:
        check_directory(Path(out, notebook.name), notebook)
    Path(out).mkdir(parents=True, exist_ok=True)

    def run_notebook(number: int, stop: threading.Event) -> RunResult:
        notebook, values = notebooks[number], settings[number]
        print(f"[{number + 1}/{len(notebooks)}] {notebook.name}", flush=True)
        executed = prepare_directory(Path(out) / notebook.name, notebook)
        label = notebook.name if worker_count == 1 else ""
        execution = run_kernel(notebook.content, values, stop, env=env, progress_label=label)
        result = write_outputs(executed, execution.notebook, values, execution.result)
        if result.error:
            print(f"      {notebook.name} FAILED: {result.error} (see {executed})", flush=True)
            return result
        summary = read_json(executed.with_name("metrics.json"))
        description = (
            f"on {describe_source(summary)}. {summary['data']['note']}"
            if summary
            else "with no metrics."
        )
        message = f"      {notebook.name} done in {result.seconds:.0f} s, {description}"
        print(message.rstrip(), flush=True)
        return result

    try:
        return {
            notebooks[i].name: end
            for i, end in run_in_threads(run_notebook, range(len(notebooks)), worker_count)
        }
    finally:
        print(f"Report: {write_report(Path(out))}")
