"""Read CASAS text: date, time, sensor, state and perhaps a label, between spaces or tabs.

Some homes put the room before the sensor and a label on every row. Others mark where an activity
begins and ends (``Sleep begin``, or ``Sleep="begin"`` in the newer CSV).
"""

import re

import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from workbench.io._assignment import apply_fixed_roles
from workbench.io._columns import STATE
from workbench.io._extraction import EventFile, extract_events
from workbench.io._marks import expand_marks
from workbench.io._rows import BLANKS, NUMBER, count_known_names
from workbench.io._source import Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable, normalize_newlines, report_line_numbers
from workbench.parsing._dates import CLOCK, DATE
from workbench.utils._validation import reject_rows

_WHEN = rf"(?P<time>{DATE}(?:\s+|t){CLOCK}(?:z|[+-]\d\d:\d\d)?)"
_ROW = re.compile(rf"(?i)\s*{_WHEN}\s+(?P<rest>[^\s,;|\d][^\s,;|]*\s+\S.*)")
# In "10:00:00,13 Mar 2024", the comma separates cells and is no decimal mark.
_TWO_DATES = re.compile(rf"(?i)\s*{DATE}\s+[\d:]+,{DATE}")


def detect_file(source: Source) -> bool:
    """Accept text in which most lines have a date, a time, perhaps a room, a sensor and a state."""
    return not source.options.sep and _find_state_index(source.head) is not None


def _find_state_index(text: str) -> int | None:
    """Return the state's index among the words after the time, or ``None`` if this is not CASAS."""
    head = [line for line in text.split("\n") if line.strip()]
    rows = {
        n: row["rest"]
        for n, line in enumerate(head)
        if (row := _ROW.match(line)) and not _TWO_DATES.match(line)
    }
    words = [rest.split() for rest in rows.values()]
    plain = sum(_is_state(row[1]) for row in words)
    roomed = sum(len(row) > 2 and _is_state(row[2]) and not _is_state(row[1]) for row in words)
    title = head[: min(rows, default=0)]
    if (
        2 * max(plain, roomed) <= len(head) - len(title)
        or any('\t"' in line for line in head)
        or any(count_known_names(re.split(r"[\s,;|]+", line)) > 1 for line in title[-2:])
        or any(
            re.match(r"\S+( \S+)+\t", rest) and not _is_state(rest.split()[1])
            for rest in rows.values()
        )
    ):
        return None
    return 2 if roomed > plain else 1


def read_file(source: Source) -> EventFile:
    """Read the time, sensor, state and any label of each line."""
    path, utf8 = source.path, source.utf8
    lines = pc.split_pattern(
        pa.array([normalize_newlines(utf8.decode())], pa.large_string()), "\n"
    ).flatten()
    lines = pd.Series(
        pd.array(pc.utf8_trim(lines, BLANKS), "str"), pd.RangeIndex(1, len(lines) + 1)
    )
    lines = lines[lines != ""]
    # A damaged row still has a digit in front or a state; a title or a footer has neither.
    inside = lines.index[lines.str.contains(r"^\d+\b[^ ]|^\d+ \w+ \d|^\w+ \d+,|\s(?:ON|OFF)\b")]
    if inside.empty:
        raise NoTable(f"{path.name} has no line with a date, time, sensor and state.")
    body = lines.loc[inside[0] : inside[-1]]
    room = r"\S+\s+" if _find_state_index(source.head) == 2 else ""
    fields = rf"(?i)^{_WHEN}\s+{room}(?P<event>\S+)\s+(?P<value>\S+)\s*(?P<label>.*)"
    found = pa.Table.from_struct_array(pc.extract_regex(pa.array(body), fields))
    frame = found.to_pandas()
    with report_line_numbers(lambda row: (path, body.index[row])):
        whole = frame["event"].fillna("") != ""
        reject_rows(~whole.to_numpy(), "expected a date, time, sensor and state")
        shifted = frame["label"].str.fullmatch(STATE.pattern, case=False)
        reject_rows(shifted.to_numpy(), "expected one word for the sensor, then its state")
    frame["time"] = frame["time"].str.replace("\t", " ")
    frame = frame if (frame["label"] != "").any() else frame.drop(columns="label")
    skipped = [(path, line) for line in lines.index.difference(body.index)]
    raw = RawTable([path], list(frame), frame, body.index, skipped=skipped)
    roles = apply_fixed_roles(raw, {role: [role] for role in frame}, source.options.roles)
    return expand_marks(extract_events(raw, roles, source.options.time_format))


def _is_state(word: str) -> bool:
    return bool(STATE.fullmatch(word) or NUMBER.fullmatch(word))
