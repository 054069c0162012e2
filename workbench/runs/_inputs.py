"""A point's inputs: the state of everything that it read, and whether that state still holds.

The inputs are a mapping from a kind (a key of ``STATE_READERS``) to each name's state. A path under
the working directory is relative, so that a cluster's results and a moved project stay valid.
"""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from workbench.runs._startup import sitecustomize
from workbench.runs._startup.sitecustomize import describe_listing, describe_path, get_signature

MODIFIED = "modified during the run"  # a state that equals no digest
# The runner sets these variables, or they do not affect a result.
IGNORED_VARIABLES = {"WORKBENCH_PROGRESS", "WORKBENCH_OFFLINE", sitecustomize.LOG_VARIABLE}


def hash_json(content: Any) -> str:
    """Return the SHA-256 of a value's JSON."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=repr).encode()).hexdigest()


def hash_file(path: str | Path) -> str | None:
    """Return the SHA-256 of a regular file, or ``None`` if it can't be read."""
    signature = get_signature(str(path))
    return _hash_file_version(os.fspath(path), *signature) if signature else None


@cache
def _hash_file_version(path: str, *signature: int) -> str | None:
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


_list_distributions = cache(packages_distributions)


def _get_versions(package: str) -> str:
    try:
        return " ".join(sorted({version(name) for name in _list_distributions().get(package, ())}))
    except ModuleNotFoundError:
        return ""


def _hash_variable(name: str) -> str:
    return hash_json(os.environ.get(name))


PATH_KINDS = ("read", "list", "stat", "signature")
STATE_READERS: dict[str, Callable[[str], Any]] = {
    "read": hash_file,
    "list": describe_listing,
    "stat": describe_path,
    "signature": get_signature,
    "variable": _hash_variable,
    "package": _get_versions,
}


@dataclass
class Accesses:
    """What one run accessed."""

    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    outputs: set[str] = field(default_factory=set)  # the paths that it wrote
    untracked: list[str] = field(default_factory=list)  # why ``inputs`` may be incomplete


def make_tracing_environment(log_path: Path) -> dict[str, str]:
    """Return the variables with which a Python process logs its accesses to ``log_path``."""
    search_path = [str(Path(sitecustomize.__file__).parent), os.environ.get("PYTHONPATH")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        sitecustomize.LOG_VARIABLE: str(log_path),
    }


def read_access_log(log_path: Path, working_directory: Path) -> Accesses:
    """Reduce a finished run's events to its inputs. What it created is not an input."""
    try:
        events = [json.loads(line) for line in log_path.read_bytes().splitlines()]
    except (OSError, ValueError):
        return Accesses(untracked=["could not be traced"])
    accesses = Accesses({kind: {} for kind in STATE_READERS})
    created: set[Path] = set()
    written = {Path(name) for kind, name, _ in events if kind in ("create", "write")}

    def shorten_path(path: Path) -> str:
        is_inside = path.is_relative_to(working_directory)
        return str(path.relative_to(working_directory) if is_inside else path)

    for kind, name, state in events:
        path = Path(name)
        if kind == "create" or (kind == "probe" and os.path.exists(path)):
            created.add(path)  # pyarrow probed a missing path, and then wrote it
        elif kind == "untracked" and name not in accesses.untracked:
            accesses.untracked.append(name)
        elif kind == "package" or (kind == "variable" and name not in IGNORED_VARIABLES):
            accesses.inputs[kind][name] = None
        elif kind in (*PATH_KINDS, "probe") and created.isdisjoint([path, *path.parents]):
            if kind == "read":
                state = hash_file(path) if get_signature(name) == state else MODIFIED
            if kind in ("read", "list") or path not in written:
                states = accesses.inputs["stat" if kind == "probe" else kind]
                states.setdefault(shorten_path(path), state)
    for kind in ("package", "variable"):
        accesses.inputs[kind] = {name: read_state(kind, name) for name in accesses.inputs[kind]}
    for name in accesses.inputs["read"]:  # the digest decides, so that touching a file is no change
        accesses.inputs["signature"].pop(name, None)
    accesses.outputs = set(map(shorten_path, written))
    return accesses


def read_state(kind: str, name: str) -> Any:
    """Return the current state of one input."""
    return STATE_READERS[kind](name)


def find_changed_input(
    inputs: dict[str, dict[str, Any]],
    run_directory: str,
    get_state: Callable[[str, str], Any],
) -> str | None:
    """Return the first input whose state differs, if any.

    A relative path may have been opened by its absolute name, so it is checked both in the current
    working directory and in ``run_directory``, that of the run, if it still exists.
    """
    directories = {Path.cwd(), *filter(Path.is_dir, [Path(run_directory)])}
    for kind, states in inputs.items():
        for name, state in states.items():
            names = {str(each / name) for each in directories} if kind in PATH_KINDS else {name}
            if any(get_state(kind, each) != state for each in names):
                return name
    return None
