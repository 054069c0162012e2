"""Run a notebook with papermill in a kernel of its own, which can be stopped at any moment."""

import asyncio
import copy
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import nbformat
import papermill
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from workbench.runs._directory import RunResult
from workbench.runs._inputs import Accesses, make_tracing_environment, read_access_log
from workbench.utils._validation import check_count

MAX_SOCKET_PATH_BYTES = 100  # sun_path holds 104 bytes on macOS and 108 on Linux
WATCHDOG_SCRIPT = Path(__file__).with_name("_watchdog.py")

Job = TypeVar("Job")
Result = TypeVar("Result")


class Execution(NamedTuple):
    """A finished kernel's result, its executed notebook, and what it accessed if it was traced."""

    result: RunResult
    notebook: Any
    accesses: Accesses


def resolve_jobs(jobs: int) -> int:
    """Return the number of kernels to run at once; -1 is one for each core."""
    return int(cpu_count()) if jobs == -1 else check_count("jobs", jobs)


def run_in_threads(
    work: Callable[[Job, threading.Event], Result], jobs: Iterable[Job], workers: int
) -> Generator[tuple[Job, Result]]:
    """Each job with its result, as they finish. Ctrl-C sets the event that ``work`` is given.

    Kernels are driven from threads because, in the main one, papermill swallows Ctrl-C.
    """
    stop, pool = threading.Event(), ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(work, job, stop): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def run_kernel(
    notebook: Any,
    parameters: Mapping[str, Any],
    stop: threading.Event,
    *,
    timeout: float | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    trace: bool = False,
    progress_label: str = "",
) -> Execution:
    """Run the notebook until it ends, ``timeout`` seconds pass or ``stop`` is set.

    The kernel and its workers have ended on return. ``trace`` records what they access.
    """
    start_time, timed_out = time.perf_counter(), threading.Event()
    watchers: list[asyncio.Task[None]] = []
    watchdogs: list[Any] = []
    # Nobody would see the kernel's own progress bars, but the notebook would keep them.
    environment = os.environ | {"WORKBENCH_PROGRESS": "0"} | dict(env or {})

    class KernelManager(AsyncKernelManager):
        """Starts ``sys.executable``, whichever kernels the user has registered."""

        def __init__(self, **options: Any) -> None:
            options |= _choose_transport(runtime_directory)
            options["connection_file"] = str(runtime_directory / "kernel.json")
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # Every shutdown begins with an interrupt, which the kernel may log as an error.
            quiet = "--IPKernelApp.log_level=CRITICAL"
            options["extra_arguments"] = [*options.get("extra_arguments", []), quiet]
            await super().start_kernel(**options | {"env": environment, "cwd": cwd})
            watchdogs.append(_start_watchdog(self.provisioner))
            watchers.append(asyncio.create_task(self.wait_for_stop()))

        async def wait_for_stop(self) -> None:
            while not stop.is_set():
                if timeout and time.perf_counter() - start_time >= timeout:
                    timed_out.set()
                    break
                await asyncio.sleep(0.1)
            watchdogs[0].stdin.close()

        async def cleanup_resources(self, **options: Any) -> None:  # type: ignore[override]
            for watcher in watchers:
                watcher.cancel()
            await super().cleanup_resources(**options)

        async def shutdown_kernel(self, **options: Any) -> None:  # type: ignore[override]
            for watcher in watchers:
                watcher.cancel()
            await super().shutdown_kernel(**options)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    progress_bar = progress_label and {"desc": progress_label, "leave": False, "disable": None}
    working_directory = (cwd or Path.cwd()).resolve()
    with tempfile.TemporaryDirectory() as temporary_directory:
        runtime_directory = Path(temporary_directory)
        log_path = runtime_directory / "accesses.jsonl"
        environment |= make_tracing_environment(log_path) if trace else {}
        try:
            executed, error = _execute_notebook(
                notebook,
                runtime_directory / "executed.ipynb",
                parameters=dict(parameters),
                kernel_manager_class=KernelManager,
                progress_bar=progress_bar,
            )
        finally:
            for watchdog in watchdogs:
                watchdog.stdin.close()
                watchdog.wait()
        seconds = round(time.perf_counter() - start_time, 2)
        accesses = read_access_log(log_path, working_directory) if trace else Accesses()
    status = "failed" if error else "ok"
    if timed_out.is_set():
        status, error = "timeout", f"Stopped after {timeout:g} s."
    elif error and stop.is_set():
        error = "The run was interrupted."
    return Execution(RunResult(status, seconds, error), executed, accesses)


def _choose_transport(directory: Path) -> dict[str, str]:
    """Prefer Unix sockets, which can't race for a port. A long path falls back to loopback TCP."""
    prefix = str(directory / "kernel")
    is_usable = os.name == "posix" and len(os.fsencode(prefix)) <= MAX_SOCKET_PATH_BYTES
    return {"transport": "ipc", "ip": prefix} if is_usable else {}


def _start_watchdog(provisioner: Any) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", str(WATCHDOG_SCRIPT), str(provisioner.pid)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _execute_notebook(notebook: Any, output_path: Path, **options: Any) -> tuple[Any, str]:
    """Return the executed notebook and the error, which is ``""`` if every cell ran to its end."""
    path_template, error = str(output_path).replace("{", "{{").replace("}", "}}"), ""
    try:
        papermill.execute_notebook(
            copy.deepcopy(notebook),
            path_template,
            kernel_name="python3",
            language="python",
            **options,
        )
    except papermill.PapermillExecutionError as failure:
        error = f"{failure.ename}: {failure.evalue}"
    except RuntimeError as failure:
        error = str(failure) or "Kernel died"
    executed = nbformat.read(output_path, as_version=4)
    # papermill records the input, which here is a whole notebook, and the temporary path.
    executed.metadata.papermill.update(input_path=None, output_path=None)
    if executed.metadata.papermill["exception"] and not error:  # papermill accepts sys.exit(0)
        error = "SystemExit: the notebook exited before its end."
    return executed, error
