"""One point of a sweep: what its result depends on, and whether a stored result still holds.

The directory's name ends in a digest of the notebook's code, the parameters, the data and the
package. A change to any of them thus makes a new directory, and never overwrites an earlier result.
Everything else that the point read is recorded in its ``point.json``, and checked before reuse.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from os.path import exists  # unlike Path's, these accept any text
from pathlib import Path
from typing import Any

from workbench.datasets.source import choose_source, list_files
from workbench.datasets.store import load_manifests, locate_file
from workbench.runs._directory import (
    RunResult,
    list_own_files,
    read_json,
    write_json,
    write_outputs,
)
from workbench.runs._inputs import find_changed_input, hash_file, hash_json
from workbench.runs._kernel import Execution
from workbench.runs._notebooks import Notebook

FORMAT = 2


def hash_package() -> str:
    """The package's version with a digest of its code, which changes in a checkout too."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return f"{version('pattern-workbench')}+{hash_json([hash_file(f) for f in files])[:12]}"


@dataclass(frozen=True)
class Point:
    """A notebook at one setting of its parameters."""

    parameters: dict[str, Any]
    directory: Path
    data_sets: dict[str, Path]  # the manifests' files that it may read, by their path there
    paths: dict[str, Path]  # the files and directories that parameters name
    referenced_files: dict[str, str | None]  # the digests of other files that its text names

    def load_result(
        self, get_state: Callable[[str, str], Any], reuse_untracked: bool
    ) -> tuple[RunResult | None, str]:
        """Return the stored result if it is reusable, else why a successful one is not."""
        record = read_json(self.directory / "point.json")
        if not record or record["status"] != "ok":
            return None, ""
        if record["format"] != FORMAT:
            return None, f"point.json of format {record['format']} does not list what was read"
        if record["untracked"] and not reuse_untracked:
            cause = f"the notebook {record['untracked'][0]}, so its inputs are unknown"
            return None, f"{cause} (see --reuse-untracked)"
        if name := find_changed_input(record["inputs"], record["working_directory"], get_state):
            return None, f"{name} has changed"
        if not all((self.directory / name).is_file() for name in record["outputs"]):
            return None, "an output file is missing"
        return RunResult("ok", record["seconds"]), ""

    def store_result(self, executed: Path, execution: Execution) -> RunResult:
        """Write out the results. ``point.json`` comes last, and marks the point as finished."""
        result, notebook, accesses = execution
        result = write_outputs(executed, notebook, self.parameters, result)
        # A file that the notebook names is an input even if compiled code reads it.
        outputs = {Path(path).resolve() for path in accesses.outputs}
        referenced = {
            path: digest
            for path, digest in self.referenced_files.items()
            if Path(path).resolve() not in outputs
        }
        record = {
            "format": FORMAT,
            **result._asdict(),
            "parameters": self.parameters,
            "working_directory": str(Path.cwd()),
            "untracked": accesses.untracked,
            "inputs": accesses.inputs | {"read": referenced | accesses.inputs.get("read", {})},
            "outputs": sorted(path.name for path in list_own_files(executed)),
        }
        write_json(self.directory / "point.json", record)
        return result


def make_points(
    notebook: Notebook, settings: list[dict[str, Any]], swept: Iterable[str], out: Path
) -> list[Point]:
    """The points. Data sets are fetched and checked here, once, before anything runs."""
    code = [cell.source for cell in notebook.content.cells if cell.cell_type == "code"]
    quoted = [text for _, text in re.findall(r"""(["'])([^"'\n]+)\1""", notebook.code)]
    package, data_sets = hash_package(), cache(lambda data: _locate_data_sets(notebook, data))
    points = []
    for values in settings:
        texts = {name: value for name, value in values.items() if isinstance(value, str) and value}
        paths = {
            name: Path(text)
            for name, text in texts.items()
            if (name == "data" or "Path" in notebook.parameters[name].types)
            and text not in notebook.parameters[name].choices
            and exists(text)
        }
        sets = data_sets(texts.get("data"))
        inputs = [sets, *(list_files(path) for path in paths.values())]
        data = [{name: hash_file(path) for name, path in each.items()} for each in inputs]
        label = re.sub(r"[^\w.=,-]+", "_", ",".join(f"{k}={values[k]}" for k in swept), flags=re.A)
        directory = out / f"{label[:80]}-{hash_json([code, values, data, package])[:12]}"
        mentioned = {text: hash_file(text) for text in [*quoted, *texts.values()]}
        points.append(
            Point(values, directory, sets, paths, {k: v for k, v in mentioned.items() if v})
        )
    return points


def _locate_data_sets(notebook: Notebook, data: str | None) -> dict[str, Path]:
    known = load_manifests()
    if data != "auto" and data not in known:
        return {}
    offered = [name for name in notebook.parameters["data"].choices if name in known]
    choose_source(data, offered)
    files = (file for name in {*offered, data} & set(known) for file in known[name].files)
    return {file.path: path for file in files if (path := locate_file(file))}
