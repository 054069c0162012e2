"""Choose a log: an example, a path or an upload, with the reading options of each file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.explorer._analysis import LoadedLog
from workbench.explorer._calls import WB, Program, format_program, run_program
from workbench.explorer._reading import Preview, ReadingPanel, read_preview
from workbench.explorer._sources import list_sources
from workbench.explorer._widgets import create_button, create_row, set_visible
from workbench.explorer._worker import Worker
from workbench.utils._files import iter_numbered_paths

UPLOAD_DIRECTORY = Path("workbench-uploads")
LAYOUT = {"layout": {"width": "250px"}, "style": {"description_width": "initial"}}


class Loader:
    """``on_log`` gets ``None`` when reading starts, and then the log. Errors go to ``on_error``."""

    def __init__(
        self,
        worker: Worker,
        on_log: Callable[[LoadedLog | None], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._worker, self._on_log, self._on_error = worker, on_log, on_error
        self._sources = list_sources()
        self._current_path: Path | None = None
        self._options_by_path: dict[Path, dict[str, Any]] = {}
        self.source = w.Dropdown(
            options=list(self._sources), value=None, description="Example", **LAYOUT
        )
        self.path = w.Text(
            description="or path",
            placeholder="file or directory",
            continuous_update=False,
            **LAYOUT,
        )
        self.upload = w.FileUpload(description="or upload", layout={"width": "130px"})
        self.reload = create_button("Reload", self._read_again)
        self.options = create_button("Reading options", self._toggle_options)
        self.panel = ReadingPanel(self._on_options_change)
        self.source.observe(lambda _: self._read_source(), "value")
        self.path.observe(lambda change: self._read_path(change.new.strip()), "value")
        self.upload.observe(self._on_upload, "value")
        self.view = create_row(self.source, self.path, self.upload, self.reload, self.options)
        set_visible(self.options, False)

    def _read_source(self) -> None:
        if title := self.source.value:
            self._current_path, self.path.value = None, ""
            self._load_log(self._sources[title], "simulated data" * title.startswith("Simulated"))

    def _read_path(self, path: Path | str | None) -> None:
        if path:
            if Path(path) != self._current_path:
                set_visible(self.panel.view, False)
            self._current_path, self.source.value = Path(path), None
            options = self._options_by_path.setdefault(self._current_path, {})
            self._load_log([("log", WB.read_events(str(path), **options))], "")

    def _read_again(self) -> None:
        if self._current_path is None:
            self._read_source()
        self._read_path(self._current_path)

    def _on_options_change(self, options: dict[str, Any]) -> None:
        if self._current_path is not None:
            self._options_by_path[self._current_path] = options
            self._read_path(self._current_path)

    def _toggle_options(self) -> None:
        if self.panel.view.layout.display is None:
            set_visible(self.panel.view, False)
        elif self._current_path is not None:
            options = self._options_by_path[self._current_path]
            self.panel.show_file(read_preview(self._current_path, options), options, "")

    def _on_upload(self, change: Any) -> None:
        """Keep the upload beside the notebook, so that the displayed Python can read it."""
        for file in change.new:
            content = bytes(file["content"])
            paths = iter_numbered_paths(UPLOAD_DIRECTORY / Path(file["name"]).name)
            try:
                path = next(p for p in paths if not p.exists() or p.read_bytes() == content)
                UPLOAD_DIRECTORY.mkdir(exist_ok=True)
                path.write_bytes(content)
            except OSError as error:
                self._worker.discard_job()
                self._on_log(None)
                self._on_error(error)
            else:
                self.path.value = ""
                self.path.value = str(path)

    def _load_log(self, program: Program, stamp: str) -> None:
        self._on_log(None)
        path = self._current_path
        options = {} if path is None else self._options_by_path[path]
        set_visible(self.options, path)
        if path is None:
            set_visible(self.panel.view, False)
        is_panel_open = self.panel.view.layout.display is None

        def read_log() -> tuple[Any, Preview | None]:
            try:
                outcome = run_program(program)["log"]
            except ValueError as error:
                outcome = error
            needs_preview = is_panel_open or isinstance(outcome, ValueError)
            return outcome, read_preview(path, options) if path and needs_preview else None

        def deliver_log(result: tuple[Any, Preview | None]) -> None:
            outcome, preview = result
            is_error = isinstance(outcome, ValueError)
            if preview is not None:
                self.panel.show_file(preview, options, str(outcome) if is_error else "")
            if is_error:
                self._on_error(outcome)
            else:
                self._on_log(LoadedLog(outcome, format_program(program), stamp))

        self._worker.start_job("Reading", read_log, deliver_log)
