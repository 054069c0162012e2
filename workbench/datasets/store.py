"""Data sets: their TOML manifests, and their files in ``WORKBENCH_DATA``, the cache or online."""

import hashlib
import lzma
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from workbench.utils._files import get_bundled_directory
from workbench.utils._progress import track_progress
from workbench.utils._validation import check_choice

TIMEOUT = (3, 10)  # seconds to connect, and to wait for more bytes
RETRY_COUNT = 2  # pooch waits 1 s before the first retry, and 2 s before the second


@dataclass(frozen=True)
class DataFile:
    """One file: its path in the data directory, and the SHA-256 of its uncompressed bytes."""

    path: str
    sha256: str | None = None  # only a file with no address may lack one
    url: str | None = None

    def __post_init__(self) -> None:
        if self.url and not self.sha256:
            raise ValueError(f"{self.path} has an address, so it needs a sha256.")


@dataclass(frozen=True)
class Manifest:
    """A data set. ``how_to_get`` covers files with no address; ``read`` holds reader arguments."""

    name: str
    title: str
    citation: str
    licence: str
    files: tuple[DataFile, ...]
    how_to_get: str = ""
    read: dict[str, object] | None = None


def load_manifests() -> dict[str, Manifest]:
    """Every manifest, by name."""
    found = {}
    for path in sorted(get_bundled_directory("data_manifests").glob("*.toml")):
        fields = tomllib.loads(path.read_text("utf-8"))
        files = tuple(DataFile(**entry) for entry in fields.pop("files"))
        found[path.stem] = Manifest(name=path.stem, files=files, **fields)
    return found


def get_manifest(name: str) -> Manifest:
    """One manifest."""
    known = load_manifests()
    check_choice("data set", name, known)
    return known[name]


class DataUnavailable(FileNotFoundError):
    """The files are not on this computer, and can't be downloaded."""


def get_cache_directory() -> Path:
    """Where downloads are kept."""
    return Path(pooch.os_cache("pattern-workbench"))


def compute_checksum(path: Path) -> str:
    """The SHA-256 of a file, after unpacking if it ends in ``.xz``."""
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def locate_file(file: DataFile) -> Path | None:
    """The copy on this computer, plain or ``.xz``, without checking it."""
    given = os.environ.get("WORKBENCH_DATA")
    directories = [Path(given).expanduser()] if given else []
    candidates = (
        f / (file.path + end) for f in [*directories, get_cache_directory()] for end in ("", ".xz")
    )
    return next((path for path in candidates if path.is_file()), None)


def fetch(data_set: str | Manifest) -> dict[str, Path]:
    """Locate or download a data set's files, and verify their checksums.

    Parameters
    ----------
    data_set : str or Manifest
        A manifest, or its name.

    Returns
    -------
    dict of Path
        The local files, by their path in the manifest.
    """
    requested = get_manifest(data_set) if isinstance(data_set, str) else data_set
    found = {}
    for file in track_progress(requested.files, f"Getting {requested.name}", unit=" files"):
        found[file.path] = path = locate_file(file) or _download_file(requested, file)
        if file.sha256 and compute_checksum(path) != file.sha256:
            raise ValueError(
                f"{path} has the wrong checksum and was not used. Delete or replace it."
            )
    return found


def _download_file(data_set: Manifest, file: DataFile) -> Path:
    missing = f'Data set "{data_set.name}" is not on this computer ({file.path} is missing)'
    if not file.url:
        raise DataUnavailable(f"{missing} and has no address. {data_set.how_to_get}")
    if os.environ.get("WORKBENCH_OFFLINE", "0") not in ("", "0"):
        raise DataUnavailable(f"{missing}, and WORKBENCH_OFFLINE forbids downloads.")
    target = get_cache_directory() / file.path
    pooch.get_logger().setLevel("WARNING")
    # pooch downloads to a temporary file, and moves it into place only if the checksum is right
    registry, urls = {target.name: file.sha256}, {target.name: file.url}
    cache = pooch.Pooch(target.parent, "", registry, urls, retry_if_failed=RETRY_COUNT)
    try:
        cache.fetch(target.name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
    except requests.RequestException as error:
        raise DataUnavailable(
            f"{missing}, and the download failed {RETRY_COUNT + 1} times ({type(error).__name__})."
        ) from error
    except ValueError as error:
        raise ValueError(
            f"The download of {file.path} has the wrong checksum; not kept."
        ) from error
    return target
