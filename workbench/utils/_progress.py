"""One progress bar for every long call. ``WORKBENCH_PROGRESS=0`` turns it off."""

import io
import os
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import tqdm
import tqdm.auto

# Takes the index of the bar: it gets the title and the share done, if that is known, at each step.
# It may raise an exception, which stops the work.
PROGRESS_CALLBACK: ContextVar[Callable[[str, float | None], None]] = ContextVar("watcher")


class _CallbackBar(tqdm.tqdm):  # type: ignore[misc]
    monitor_interval = 0

    def refresh(self, *_: Any, **__: Any) -> None:
        if callback := PROGRESS_CALLBACK.get(None):
            callback(self.desc, self.n / self.total if self.total else None)


def track_progress(steps: Iterable[Any] | None, title: str, **options: Any) -> Any:
    """A tqdm bar that appears after two seconds and goes when the work is done."""
    if PROGRESS_CALLBACK.get(None):
        every_step = {"delay": 1e-9, "mininterval": 0, "miniters": 0, "file": io.StringIO()}
        return _CallbackBar(steps, desc=title, **every_step, **options)
    disabled = os.environ.get("WORKBENCH_PROGRESS") == "0"
    return tqdm.auto.tqdm(steps, desc=title, delay=2, leave=False, disable=disabled, **options)
