"""Find the files that come with the package, and write files whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


def get_bundled_directory(directory: str) -> Path:
    """``notebooks`` or ``data_manifests``: inside an installed wheel, or in the checkout."""
    package = Path(__file__).parents[1]
    installed = package / "bundled" / directory
    return installed if installed.is_dir() else package.parent / directory


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which becomes ``path`` only if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Can't write {path}: its directory does not exist.")
    temporary_path = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield temporary_path
        if target.exists():
            temporary_path.chmod(target.stat().st_mode)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def iter_numbered_paths(path: Path) -> Iterator[Path]:
    """Yield ``path``, and then the same with -2, -3 and so on after its stem."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def copy_if_absent(source: Path, target: Path) -> bool:
    """Copy a file unless the target exists, and say whether it was copied."""
    if target.exists():
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(target) as temporary_path:
        temporary_path.write_bytes(source.read_bytes())
    return True


def check_no_overwrite(outputs: Iterable[Path], inputs: Iterable[Any]) -> None:
    """Raise ``ValueError`` if an output is an input file or a file in an input directory.

    Values of ``inputs`` that are not existing paths are ignored. Links count as their targets.
    """
    paths = [Path(each).expanduser() for each in inputs if isinstance(each, str | Path) and each]
    existing = [path for path in outputs if path.is_file()]
    for path in filter(os.path.exists, paths) if existing else ():
        for file in filter(Path.is_file, path.iterdir() if path.is_dir() else [path]):
            if any(map(file.samefile, existing)):
                raise ValueError(f"The output would overwrite the input {file}. Change --out.")
