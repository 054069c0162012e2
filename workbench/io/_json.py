"""Read JSON Lines or a JSON array as a table with a row for each object."""

import json
from pathlib import Path
from typing import Any

from workbench.io._records import build_record_table
from workbench.io._table import RawTable
from workbench.io._text import NoTable, enumerate_lines

_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)  # keep every digit


def read_json(path: Path, text: str, required: list[Any]) -> RawTable:
    """Read the objects, with nested fields named ``outer.inner``.

    The rows of an array are numbered by their position in it.
    """
    if text.lstrip().startswith("["):
        parts = _parse_json(path, 1, text)  # Home Assistant's API gives one array for each entity
        flat = [each for part in parts for each in (part if isinstance(part, list) else [part])]
        records = dict(enumerate(flat, 1))
    else:
        records = {n: _parse_json(path, n, line) for n, line in enumerate_lines(text).items()}
    if not records:
        raise NoTable(f"{path.name} is empty.")
    for line, record in records.items():
        if not isinstance(record, dict):
            raise ValueError(f"{path.name} line {line}: expected a JSON object")
    flattened = [_flatten_record(record) for record in records.values()]
    return build_record_table(path, list(records), flattened, required)


def _parse_json(path: Path, line: int, text: str) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"{error.msg}, at character {error.colno}"
    except RecursionError:
        cause = "nested too deeply"
    raise ValueError(f"{path.name} line {line}: not a whole JSON record ({cause})")


def _flatten_record(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    fields: dict[str, str] = {}
    for name, field in record.items():
        if isinstance(field, dict):
            fields |= _flatten_record(field, f"{prefix}{name}.")
        elif field is not None:
            fields[prefix + name] = field.strip() if isinstance(field, str) else json.dumps(field)
    return fields
