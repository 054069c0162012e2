"""A run's directory: the executed notebook, its tables and figures, and ``metrics.json``.

A file is replaced or deleted only if its content shows that a run wrote it.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from workbench.datasets.source import Source
from workbench.runs._metadata import METADATA_KEY
from workbench.runs._notebooks import Notebook
from workbench.utils._files import write_atomically

# What the start of each kind of generated file matches, by the file's name or suffix.
SIGNATURES = {
    ".html": rb"<!doctype html>\s<html lang=\"en\">.*\.real, \.simulated, \.failed \{",
    "sweep.csv": rb"[^\n]*,status,seconds,source,error,folder\r?\n",
    "claims.md": rb"\| Claim \(measure\) \| Published \|",
    "point.json": rb'\{\s*"format": \d+,\s*"status": ',
}


class RunResult(NamedTuple):
    """``status`` is ``ok``, ``failed``, ``timeout`` or ``not run``."""

    status: str = "not run"
    seconds: float | None = None
    error: str = ""


def read_json(path: Path) -> Any:
    """Return a file's content, or ``None`` if it is missing or is not JSON."""
    try:
        return json.loads(path.read_text("utf-8"))
    except (OSError, ValueError):
        return None


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def write_json(path: Path, content: Any) -> None:
    """Write JSON atomically."""
    write_bytes(path, f"{json.dumps(content, indent=2)}\n".encode())


def read_executed(path: Path) -> Any:
    """Return the notebook that a run wrote to ``path``, or ``None`` for any other file."""
    match read_json(path):
        case {"metadata": {"workbench": {}} | {"papermill": {"input_path": {}}}}:
            return nbformat.read(path, as_version=4)
    return None


def iter_records(notebook: Any) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """What an executed notebook reported through ``Run``: each record, with what it showed."""
    for cell in notebook.cells if notebook else ():
        for output in cell.get("outputs", ()):
            if METADATA_KEY in output.get("metadata", {}):
                yield output.metadata[METADATA_KEY], output.data


def _collect_outputs(notebook: Any) -> dict[str, Any]:
    """Return each file's bytes or JSON value by name. ``metrics.json`` is last."""
    files: dict[str, Any] = {}
    summary: dict[str, Any] = {}
    for record, data in iter_records(notebook):
        if record["kind"] == "table":
            files[Path(record["name"]).name] = record["csv"].encode()
        elif record["kind"] == "figure":
            files[Path(record["name"]).name] = base64.b64decode(data["image/png"])
        elif record["kind"] == "claims":
            files.setdefault("claims.json", []).extend(record["claims"])
        else:
            summary |= record | {"metrics": summary.get("metrics", {}) | record["metrics"]}
    return files | ({"metrics.json": summary} if summary.pop("kind", None) else {})


def has_signature(path: Path) -> bool:
    """Whether a page, ``sweep.csv``, ``claims.md`` or ``point.json`` was written by a run."""
    if not path.is_file():
        return False
    pattern = SIGNATURES.get(path.name) or SIGNATURES[path.suffix]
    with path.open("rb") as stream:
        return re.match(pattern, stream.read(2**16), re.DOTALL) is not None


def list_own_files(executed: Path) -> list[Path]:
    """Return the files that an earlier run wrote beside ``executed``, in an order for deletion."""
    own = list(
        filter(has_signature, [executed.with_name("point.json"), executed.with_suffix(".html")])
    )
    notebook = read_executed(executed)
    for name, expected in reversed(_collect_outputs(notebook).items()):
        path = executed.with_name(name)
        if path.is_file():
            actual = path.read_bytes() if isinstance(expected, bytes) else read_json(path)
            if isinstance(actual, dict):
                actual.pop("parameters", None)
            own += [path] if actual == expected else []
    return own + ([executed] if notebook else [])


def check_replaceable(paths: Iterable[Path], own_paths: Iterable[Path]) -> None:
    """Raise ``FileExistsError`` if one of ``paths`` exists and is not in ``own_paths``."""
    if foreign_paths := sorted({path for path in paths if path.exists()} - set(own_paths)):
        raise FileExistsError(
            f"The output would overwrite {foreign_paths[0]}, which no run wrote or which was"
            " edited since. Move it, or change --out."
        )


def check_directory(directory: Path, notebook: Notebook) -> None:
    """Refuse a directory in which a run of ``notebook`` would overwrite a file of the user's."""
    executed = directory / notebook.path.name
    if executed.resolve() == notebook.path.resolve():
        raise ValueError(f"The results would overwrite {notebook.path}. Choose another directory.")
    if directory.is_file():
        check_replaceable([directory], [])
    if directory.is_dir():
        names = {
            executed.name,
            f"{executed.stem}.html",
            "metrics.json",
            "claims.json",
            "point.json",
        }
        # write_outputs checks again, for the names that the notebook computes.
        names |= {*_collect_outputs(notebook.content), *_collect_outputs(read_executed(executed))}
        for method, name in re.findall(r"\.(table|figure)\(\s*[\"']([\w-]+)[\"']", notebook.code):
            names.add(f"{name}.{'csv' if method == 'table' else 'png'}")
        check_replaceable([directory / name for name in names], list_own_files(executed))


def prepare_directory(directory: Path, notebook: Notebook) -> Path:
    """Remove what an earlier run wrote, and nothing else. Returns the executed notebook's path."""
    executed = directory / notebook.path.name
    directory.mkdir(parents=True, exist_ok=True)
    for path in list_own_files(executed):
        path.unlink()
    return executed


def write_outputs(
    executed: Path, notebook: Any, parameters: Mapping[str, Any], result: RunResult
) -> RunResult:
    """Write the executed notebook and, if it succeeded, what it reported.

    Returns ``result``, or a failure if a reported file would overwrite one that exists.
    """
    files = {} if result.error else _collect_outputs(notebook)
    try:
        check_replaceable(map(executed.with_name, files), [])
    except FileExistsError as error:
        files, result = {}, RunResult("failed", result.seconds, str(error))
    notebook.metadata[METADATA_KEY] = {"status": result.status, "error": result.error}
    write_bytes(executed, f"{nbformat.writes(notebook)}\n".encode())
    for name, content in files.items():  # metrics.json is last, so it stands only for a whole run
        if name == "metrics.json":
            content = content | {"parameters": dict(parameters)}
        (write_bytes if isinstance(content, bytes) else write_json)(
            executed.with_name(name), content
        )
    return result


def describe_source(summary: Mapping[str, Any]) -> str:
    """Whether the data of a ``metrics.json`` was real or simulated, in words."""
    return str(Source(summary["data"]["name"], summary["data"]["real"]))
