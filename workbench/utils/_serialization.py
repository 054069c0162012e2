"""Save a streaming learner and resume it later. docs/saving.md describes the format.

A file is a ZIP of one JSON document and some NumPy arrays. Nothing in it is pickled, so opening
one runs no code, and the ZIP's checksums show any damage.
"""

import io
import json
import os
import zipfile
import zlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.utils._clock import Clock
from workbench.utils._files import PathLike, write_atomically
from workbench.utils._parameters import ParameterMixin

FORMAT = "pattern-workbench"
DOCUMENT_NAME = "state.json"
State = dict[str, Any]
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    ValueError,
)


class Saveable(ParameterMixin, ABC):
    """Gives ``save`` and ``load`` to a class that can turn itself into a state and back.

    A state holds what JSON holds, with text keys, and also numeric arrays and ``Clock``s at any
    depth. Tuples come back as lists. A class raises ``state_version`` when its state changes.
    """

    state_kind: ClassVar[str]  # stored in the file, so it is independent of the class name
    state_version: ClassVar[int] = 1

    @abstractmethod
    def _get_state(self) -> State:
        """Everything that is needed to go on."""

    @classmethod
    @abstractmethod
    def _from_state(cls, state: State) -> Self:
        """The learner that had this state."""

    def save(self, path: PathLike) -> None:
        """Write the miner to a file. An existing file is replaced only by a complete one.

        Parameters
        ----------
        path : path-like
            The file.
        """
        header = {"format": FORMAT, "kind": self.state_kind, "version": self.state_version}
        with (
            write_atomically(Path(path).expanduser()) as temporary_path,
            temporary_path.open("wb") as file,
        ):
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                document = header | {"state": self._get_state()}
                text = json.dumps(document, default=lambda value: _encode_value(value, archive))
                archive.writestr(DOCUMENT_NAME, text)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a miner that ``save`` wrote.

        Parameters
        ----------
        path : path-like
            The file.

        Returns
        -------
        Self
            The miner, ready for its next update.
        """
        path = Path(path).expanduser()
        document = _read_document(path)
        if document["kind"] != cls.state_kind:
            raise ValueError(
                f"{path.name} holds a {document['kind']}, not a {cls.state_kind}. "
                f"Open it with {document['kind']}.load."
            )
        if document["version"] > cls.state_version:
            raise ValueError(
                f"{path.name} is in the newer format version {document['version']}, and this "
                f"workbench reads up to {cls.state_version}. Upgrade pattern-workbench."
            )
        try:
            return cls._from_state(document["state"])
        except (LookupError, TypeError, ValueError) as error:
            raise _make_corruption_error(path) from error


def _encode_value(value: Any, archive: zipfile.ZipFile) -> Any:
    """The JSON that stands for a value which JSON can't hold."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Clock):
        return {"$clock": [value.dated, pa.timestamp("us", value.tz).tz]}
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A {type(value).__name__} can't be saved.")
    name = f"{len(archive.filelist)}.npy"
    with archive.open(name, "w", force_zip64=True) as member:
        np.save(member, value, allow_pickle=False)
    return {"$array": name}


def _decode_value(value: State, archive: zipfile.ZipFile) -> Any:
    if value.keys() == {"$array"}:
        return np.load(io.BytesIO(archive.read(value["$array"])), allow_pickle=False)
    if value.keys() == {"$clock"}:
        dated, zone = value["$clock"]
        return Clock(dated, pd.Timestamp(0, tz=zone).tz)
    return value


def _read_document(path: Path) -> State:
    content = path.read_bytes()
    document: Any = None
    if content.startswith(b"PK"):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if DOCUMENT_NAME in archive.namelist():
                    text = archive.read(DOCUMENT_NAME)
                    document = json.loads(
                        text, object_hook=lambda value: _decode_value(value, archive)
                    )
        except (*_CORRUPTION_ERRORS, OSError) as error:
            raise _make_corruption_error(path) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path.name} is not a saved miner. Give a file that save() wrote.")
    if "kind" not in document or not isinstance(document.get("version"), int):
        raise _make_corruption_error(path)
    return document


def _make_corruption_error(path: Path) -> ValueError:
    return ValueError(f"{path.name} is damaged or incomplete. Use an earlier copy of it.")
