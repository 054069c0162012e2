"""Run the explorer's slow work in a thread, so that the kernel and a Stop button stay alive."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import ipywidgets as w

from workbench.utils._progress import PROGRESS_CALLBACK

PROGRESS_DELAY_SECONDS = 0.7  # seconds; quicker work is shown with no bar


class JobCancelled(Exception):
    """The user stopped the work, or asked for other work."""


class Worker:
    """One job at a time. A job that is stopped ends at its next step, and its result is dropped."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._job: tuple[Future[Any], Callable[[Any], None]] | None = None
        self._bar = w.FloatProgress(max=1, style={"description_width": "initial"})
        stop = w.Button(description="Stop")
        stop.on_click(lambda _: self.cancel_job())
        self.view = w.HBox([self._bar, stop], layout={"display": "none"})

    def start_job(
        self, title: str, work: Callable[[], Any], on_result: Callable[[Any], None]
    ) -> None:
        """Call ``on_result`` on the kernel's thread. With no kernel, block until it is called."""
        future: Future[Any] = Future()
        self._job = job = (future, on_result)
        self._bar.description, self._bar.value = title, 0
        last_update = time.monotonic()

        def report_progress(step: str, share: float | None) -> None:
            nonlocal last_update
            if self._job is not job:
                raise JobCancelled
            if time.monotonic() - last_update > 0.2:
                last_update = time.monotonic()
                self._bar.description = step
                self._bar.value = (self._bar.value + 0.05) % 1 if share is None else share

        def run_job() -> None:
            PROGRESS_CALLBACK.set(report_progress)
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run_job, daemon=True).start()
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            self.wait_for_job()
            return
        wait([future], PROGRESS_DELAY_SECONDS)
        if not future.done():
            self.view.layout.display = None
            future.add_done_callback(lambda _: loop.call_soon_threadsafe(self._deliver_result))
        self._deliver_result()

    def discard_job(self) -> None:
        """Drop the current job, if any, without a message."""
        self._job, self.view.layout.display = None, "none"

    def cancel_job(self) -> None:
        """Drop the current job, and report that."""
        self.discard_job()
        self._on_error(JobCancelled("Stopped. Change a setting or press Reload to start again."))

    def wait_for_job(self) -> None:
        """Wait for the job, and for any that it leads to."""
        while self._job:
            wait([self._job[0]])
            self._deliver_result()

    def _deliver_result(self) -> None:
        if self._job and self._job[0].done():
            (future, on_result), self._job = self._job, None
            self.view.layout.display = "none"
            try:
                on_result(future.result())
            except Exception as error:
                self._on_error(error)
