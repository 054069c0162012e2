"""Reports: the pages and ``claims.md`` of a results directory, and a sweep's table."""

from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io._export import write_table
from workbench.plots._charts import plot_sweep, plot_sweep_heat_map
from workbench.plots._style import encode_png
from workbench.runs._claims import count_verdicts, format_markdown
from workbench.runs._directory import (
    RunResult,
    describe_source,
    has_signature,
    iter_records,
    read_executed,
    read_json,
    write_bytes,
)
from workbench.runs._metadata import METADATA_KEY
from workbench.runs._pages import convert_markdown, write_notebook_page, write_page
from workbench.runs._points import Point
from workbench.runs._tables import lay_out_table


def write_report(out: Path) -> Path:
    """Write ``index.html`` and ``claims.md`` from every run in ``out``, and each missing page."""
    runs = []
    for path in sorted(out.glob("*/*.ipynb")):
        if path.stem == path.parent.name and (notebook := read_executed(path)):
            runs.append(_describe_run(path, notebook))
            if not path.with_suffix(".html").exists():
                write_notebook_page(path.with_suffix(".html"), notebook, run=runs[-1])
    claims_by_title = [
        (run["title"] + ", small run" * run["is_small"], run["claims"])
        for run in runs
        if run["claims"]
    ]
    if claims_by_title:
        write_bytes(out / "claims.md", format_markdown(claims_by_title).encode())
    elif has_signature(out / "claims.md"):
        (out / "claims.md").unlink()
    verdict_counts = count_verdicts(claim for run in runs for claim in run["claims"])
    return write_page(out / "index.html", "report.html", runs=runs, verdict_counts=verdict_counts)


def _describe_run(path: Path, notebook: Any) -> dict[str, Any]:
    """Return what the templates show of one run. A failed run shows no result."""
    state = notebook.metadata.get("papermill", {})
    error = _find_error(notebook)
    records = [] if error else list(iter_records(notebook))
    claims = [claim for record, _ in records for claim in record.get("claims", ())]
    summary = None if error else read_json(path.with_name("metrics.json"))
    sources = [describe_source(summary)] if summary else []
    sources += [source for record, _ in records for source in record.get("sources", ())]
    sources += [claim["source"] for claim in claims]
    openings = (c.source for c in notebook.cells if c.cell_type == "markdown")
    opening = next((text for text in openings if text.startswith("# ")), f"# {path.stem}")
    title, _, introduction = opening[2:].partition("\n")
    parameters = state.get("parameters", {})
    return {
        "name": path.stem,
        "title": title,
        "introduction": convert_markdown(introduction),
        "started": (state.get("start_time") or "")[:16].replace("T", " "),
        "error": error,
        "parameters": parameters,
        "is_small": parameters.get("size") == "small",
        "metrics": summary["metrics"] if summary else {},
        "data_note": summary["data"].get("note", "") if summary else "",
        "sources": [source for source in dict.fromkeys(sources) if source != "as published"],
        "claims": claims,
        "records": records,
    }


def _find_error(notebook: Any) -> str:
    """Return the runner's error, or else infer one from the cells' status."""
    if METADATA_KEY in notebook.metadata:
        return str(notebook.metadata[METADATA_KEY].get("error", ""))
    statuses = {cell.metadata.get("papermill", {}).get("status") for cell in notebook.cells}
    return "" if statuses <= {"completed"} else "The run stopped before its end."


STATUS_COLUMNS = ("status", "seconds", "source", "error", "folder")


class SweepTable:
    """A row for each point: its parameters, its metrics, then the columns in ``STATUS_COLUMNS``."""

    def __init__(self, title: str, swept: list[str], directory: Path) -> None:
        self.title, self.directory = title, directory
        self.swept = [_get_parameter_column(name) for name in swept]
        self.metrics: dict[str, None] = {}
        self.rows: dict[str, dict[str, Any]] = {}

    def record_point(self, point: Point, result: RunResult) -> None:
        """Set a point's row. A name that is taken gets ``parameter_`` or ``metric_`` before it."""
        summary = read_json(point.directory / "metrics.json") if result.status == "ok" else None
        row = {_get_parameter_column(name): value for name, value in point.parameters.items()}
        for name, value in (summary["metrics"] if summary else {}).items():
            column = f"metric_{name}" if name in row or name in STATUS_COLUMNS else name
            row[column], self.metrics[column] = value, None
        own = {
            "source": describe_source(summary) if summary else "",
            "folder": point.directory.name,
        }
        self.rows[point.directory.name] = row | result._asdict() | own

    def to_frame(self) -> pd.DataFrame:
        """The table."""
        table = pd.DataFrame(self.rows.values()).astype(dict.fromkeys(self.metrics, float))
        last = [*self.metrics, *STATUS_COLUMNS]
        return table[[*(name for name in table if name not in last), *last]]

    def write_csv(self) -> None:
        """Write ``sweep.csv``."""
        write_table(self.to_frame(), self.directory / "sweep.csv")

    def write_report(self) -> Path:
        """Write ``index.html``, with each metric against the swept parameters."""
        table = self.to_frame()
        done = table[table["status"] == "ok"]
        sources = [source for source in done["source"].unique() if source]
        stamp, figures = "; ".join(sources), {}
        axes = [name for name in self.swept if table[name].map(str).nunique() > 1]
        if len(axes) > 2:
            axes = [name for name in axes if name != "random_state"]
        for metric in (name for name in self.metrics if done[name].notna().any()):
            if len(axes) == 2:
                heat_map = plot_sweep_heat_map(table, metric, *axes)
                figures[f"Heat map of {metric}"] = encode_png(heat_map, stamp)
            lines = plot_sweep(done, metric, self.swept)
            figures[f"{metric} against each parameter"] = encode_png(lines, stamp)
        shown = table[[*self.swept, *self.metrics, *STATUS_COLUMNS]].assign(
            **{name: [str(row[name]) for row in self.rows.values()] for name in self.swept}
        )
        markup = shown.to_html(index=False, na_rep="", float_format="{:.4g}".format)
        return write_page(
            self.directory / "index.html",
            "sweep.html",
            title=self.title,
            sources=sources,
            counts=table["status"].value_counts().to_dict(),
            fixed=table.iloc[0].drop([*self.swept, *self.metrics, *STATUS_COLUMNS]).to_dict(),
            figures=figures,
            table=lay_out_table(markup, len(self.swept)),
        )


def _get_parameter_column(name: str) -> str:
    return f"parameter_{name}" if name in STATUS_COLUMNS else name
