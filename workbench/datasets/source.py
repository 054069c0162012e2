"""Settle a notebook's ``data`` parameter, and remember what it came to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.datasets.store import DataUnavailable, compute_checksum, fetch, load_manifests
from workbench.utils._files import PathLike
from workbench.utils._validation import make_name_error


@dataclass(frozen=True)
class Source:
    """The origin of an experiment's data.

    Parameters
    ----------
    name : str, default "simulated"
        The name of the data set or file.
    real : bool, default False
        Whether the data is real rather than simulated.
    files : dict, optional
        The files, by relative path.
    note : str, default ""
        The reason for a fallback, if any.
    path : Path, default None
        The user's own file or directory.
    """

    name: str = "simulated"
    real: bool = False
    files: dict[str, Path] = field(default_factory=dict)
    note: str = ""
    path: Path | None = None  # the user's own file or directory

    def __str__(self) -> str:
        return f"real data: {self.name}" if self.real else f"{self.name} data"

    def compute_checksums(self) -> dict[str, str]:
        """Compute the SHA-256 of each file.

        Returns
        -------
        dict of str
            The digests, by relative path.
        """
        return {name: compute_checksum(path) for name, path in self.files.items()}


SIMULATED = Source()
UNSTATED = Source("unstated")


def choose_source(data: PathLike, auto: Sequence[str] = ()) -> Source:
    """Resolve a notebook's ``data`` parameter.

    ``"auto"`` falls back to the simulation, with a note that gives the reason. A file with the
    wrong checksum is an error even then.

    Parameters
    ----------
    data : path-like
        ``"simulated"``, a manifest's name, a path, or ``"auto"``.
    auto : sequence, default ()
        The data sets that ``"auto"`` tries, in order.

    Returns
    -------
    Source
        The selected data.
    """
    if data == "simulated":
        return SIMULATED
    if data == "auto":
        reasons: list[str] = []
        for name in auto:
            try:
                return Source(name, True, fetch(name), " ".join(reasons))
            except DataUnavailable as error:
                reasons.append(str(error))
        return Source(note=" ".join([*reasons, "Using the simulation."]))
    if isinstance(data, str) and data in load_manifests():
        return Source(data, True, fetch(data))
    path = Path(data).expanduser().resolve()
    if not data or not path.exists():
        raise make_name_error("data set or path", data, ["auto", "simulated", *load_manifests()])
    return Source(path.name, True, list_files(path), path=path)


def list_files(path: Path) -> dict[str, Path]:
    """A file, or a directory's files but the hidden ones, by their paths from its own name down."""
    inside = sorted(path.rglob("*")) if path.is_dir() else [path]
    named = {file.relative_to(path.parent).as_posix(): file for file in inside if file.is_file()}
    return {name: file for name, file in named.items() if "/." not in name}
