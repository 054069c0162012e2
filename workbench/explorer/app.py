"""``explore``: open a log, mine it, look at its patterns, and save the results."""

import html
import os
from functools import partial
from pathlib import Path

import ipywidgets as w

from workbench.events._log import EventLog
from workbench.explorer._analysis import Analysis, LoadedLog, run_analysis
from workbench.explorer._columns import describe_changes
from workbench.explorer._controls import Controls
from workbench.explorer._export import ExportBar
from workbench.explorer._loader import Loader
from workbench.explorer._methods import COMPARISON_OPTIONS, METHODS, THRESHOLD
from workbench.explorer._reader_options import READER_OPTIONS
from workbench.explorer._results import ResultView
from workbench.explorer._widgets import format_text, set_visible, translate_arguments
from workbench.explorer._worker import JobCancelled, Worker
from workbench.patterns import Patterns
from workbench.utils._files import PathLike

STATIC_DIRECTORY = Path(__file__).parent / "static"
HEADLINE_FACTS = ("File", "Events", "Span", "Cases")


class Explorer(w.VBox):  # type: ignore[misc]
    """The explorer widget. ``found`` is the displayed result, and ``code`` reproduces it.

    Parameters
    ----------
    log : EventLog or path-like, default None
        A log, or the path of a file or directory. By default a simulated apartment.
    """

    def __init__(self, log: EventLog | PathLike | None = None) -> None:
        self.message, self.export_message, self.summary = w.HTML(), w.HTML(), w.HTML()
        self._source: LoadedLog | None = None
        self.worker, self.results = Worker(self._show_error), ResultView()
        self.loader = Loader(self.worker, self._show_log, self._show_error)
        self.export = ExportBar(self.results, self._show_saved, self._show_export_error)
        self._side = w.Box()
        status = [self.worker.view, self.message, self.loader.panel.view]
        areas = [
            self._side,
            w.VBox([*status, self.results.table.view]),
            w.VBox([self.results.view, self.export.view, self.export_message]),
        ]
        body = w.Box(areas).add_class("workbench-body")
        super().__init__([_create_assets(), self.loader.view, self.summary, body])
        self.add_class("workbench-explorer")
        if isinstance(log, EventLog):
            self._show_log(LoadedLog(log, ["# log is the one that was given to explore"]))
        elif log is None:
            self.loader.source.index = 0
        elif isinstance(log, str | os.PathLike):
            self.loader.path.value = str(log)
        else:
            raise TypeError("Give an EventLog or a path. For a DataFrame, use EventLog.from_frame.")

    def __repr__(self) -> str:
        return "Explorer (run this cell in JupyterLab to see it)"

    @property
    def found(self) -> Patterns | None:
        """The result, once any work under way has finished; ``None`` after an error."""
        self.worker.wait_for_job()
        return None if self.results.analysis is None else self.results.analysis.found

    @property
    def code(self) -> str:
        """The Python that gives ``found``."""
        self.worker.wait_for_job()
        return str(self.results.code.value)

    def _show_log(self, source: LoadedLog | None) -> None:
        self._source, self._side.children, self.summary.value = source, [], ""
        self._show_analysis(None)
        if source is None:
            return
        if not len(source.log):
            self._show_error(ValueError("The log has no events."))
            return
        self.summary.value = _format_summary(source)
        self.controls = Controls(source.log, self._start_analysis)
        self._side.children = [self.controls.view]
        self._start_analysis()

    def _start_analysis(self) -> None:
        assert self._source is not None
        controls, self.message.value = self.controls, format_text("Working…")
        settings = (
            controls.build_filter_program(),
            controls.method.value,
            controls.collect_options(),
        )
        set_visible(self.export.view, False)  # the table in view is of earlier settings
        work = partial(run_analysis, self._source, *settings)
        self.worker.start_job("Mining", work, self._show_analysis)

    def _show_analysis(self, analysis: Analysis | None) -> None:
        self.message.value = self.export_message.value = ""
        set_visible(self.export.view, analysis)
        if analysis is not None:
            self.controls.show_settings(analysis.settings)
            self._show_notes(analysis)
        self.results.show_analysis(analysis)

    def _show_notes(self, analysis: Analysis) -> None:
        if analysis.error is not None:
            self.message.value = self._format_error(analysis.error)
        elif (found := analysis.found) is not None:
            notes = [f"{len(found):,} {found.title}.", *map(self._translate_text, analysis.notes)]
            if analysis.routine_miner is not None:
                notes.insert(1, describe_changes(analysis.routine_miner)[0])
            self.message.value = format_text(" ".join(notes))

    def _translate_text(self, text: str) -> str:
        """Name controls in place of the library's keyword arguments."""
        if self._source is None:
            return translate_arguments(text, READER_OPTIONS)
        options = METHODS[self.controls.method.value].options | COMPARISON_OPTIONS
        return translate_arguments(text, options | {"threshold": THRESHOLD})

    def _format_error(self, error: Exception) -> str:
        is_expected = isinstance(error, ValueError | OSError | JobCancelled)
        text = str(error) if is_expected else f"{type(error).__name__}: {error}"
        return format_text(self._translate_text(text), "workbench-error")

    def _show_error(self, error: Exception) -> None:
        self._show_analysis(None)
        self.message.value = self._format_error(error)

    def _show_saved(self, text: str) -> None:
        self.export_message.value = format_text(text)

    def _show_export_error(self, error: Exception) -> None:
        self.export_message.value = self._format_error(error)


def _create_assets() -> w.Box:
    """Create the hidden widgets that add the style sheet and the script to the page."""
    data = {"application/javascript": (STATIC_DIRECTORY / "page.js").read_text("utf-8")}
    script = w.Output(outputs=({"output_type": "display_data", "data": data, "metadata": {}},))
    style = w.HTML(f"<style>{(STATIC_DIRECTORY / 'explorer.css').read_text('utf-8')}</style>")
    return w.Box([script, style], layout={"display": "none"})


def _format_summary(source: LoadedLog) -> str:
    """Format the main facts of the whole log as a line that unfolds to show the others."""
    facts = {name: html.escape(f"{name}: {fact}") for name, fact in source.log.summary().items()}
    main_facts = [facts.pop(name) for name in HEADLINE_FACTS if name in facts]
    headline = " · ".join([f"<b>{source.stamp.capitalize()}</b>"] * bool(source.stamp) + main_facts)
    others = "<br>".join(facts.values())
    return f'<details class="mathjax_ignore"><summary>{headline}</summary>{others}</details>'


def explore(log: EventLog | PathLike | None = None) -> Explorer:
    """Open the explorer in a notebook.

    Parameters
    ----------
    log : EventLog or path-like, default None
        A log, or the path of a file or directory. By default a simulated apartment.

    Returns
    -------
    Explorer
        The widget.
    """
    return Explorer(log)
