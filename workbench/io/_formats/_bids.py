"""BIDS ``events.tsv``: ``onset`` and ``duration`` in seconds, with ``n/a`` for a missing cell."""

import csv
import re
from dataclasses import replace
from pathlib import Path

from workbench.io._extraction import EventFile, add_durations, extract_events
from workbench.io._roles import infer_roles
from workbench.io._source import Roles, Source
from workbench.io._text import NoTable, read_text

EVENT_KEYS = ("trialtype", "eventtype", "value")  # in order of preference
ENTITY = re.compile(r"(?:^|_)([a-z]+)-([a-zA-Z0-9+]+)")  # as in sub-01_task-rest_events.tsv


def find_event_files(directory: Path) -> list[Path]:
    """List the event files of a data set, a subject or a modality, without imaging or sidecars."""
    is_tree = directory.name.startswith(("sub-", "ses-"))
    patterns = ["**/sub-*_events.tsv" if is_tree else "sub-*_events.tsv", "sub-*/**/*_events.tsv"]
    return sorted({path for pattern in patterns for path in directory.glob(pattern)})


def detect_file(source: Source) -> bool:
    """Accept ``onset`` and ``duration`` beside ``trial_type``, or first in a tab-separated file."""
    table = source.table
    is_tsv = table.header[:2] == ["onset", "duration"] and table.sep == "\t"
    return source.has_columns("onset", "duration") and (
        is_tsv
        or source.has_columns("trialtype")
        or "n/a" in table.get_sample(table.names["duration"])
    )


def read_file(source: Source) -> EventFile:
    """Name events by ``trial_type``. Rows whose type or onset is ``n/a`` are listed as omitted."""
    raw, options = source.read_table(), source.options
    if not source.has_columns("onset", "duration"):
        raise NoTable(f'{raw.path.name} lacks BIDS\'s columns "onset" and "duration".')
    frame = raw.frame.astype("str")
    raw = replace(raw, cells=frame.mask(frame == "n/a", ""))
    if len(raw.header) == 2:  # all rows are of one type
        raw = raw.assign_columns({"trial_type": "event"})
    names = raw.names
    fixed: Roles = {"time": [names["onset"]], "duration": [names["duration"]]}
    if events := [names[key] for key in EVENT_KEYS if key in names and raw.get_sample(names[key])]:
        fixed["event"] = events[:1]
    # A table that joins several runs may have columns for its cases. A single run's file has none.
    unused = ["value", "end", "label", *["case"] * raw.path.name.startswith("sub-")]
    roles = infer_roles(raw, fixed | {role: [] for role in unused} | options.roles)
    if "event" not in roles:
        raise NoTable(f'{raw.path.name} has no "trial_type". Give event=.')
    is_missing = (frame[roles["time"]] == "n/a").any(axis=1)
    is_missing |= (frame.reindex(columns=roles["event"]) == "n/a").all(axis=1)
    raw = raw.omit_rows(is_missing.to_numpy()).assign_file_columns(_describe_files(raw.paths))
    file = replace(extract_events(raw, roles, options.time_format), has_unit=True)
    if "end" in options.roles or not raw.get_sample(names["duration"]):
        return file
    return add_durations(file, names["duration"])


def _describe_files(paths: list[Path]) -> list[dict[str, str]]:
    """Return the entities in each file's name, and its subject's row of ``participants.tsv``."""
    participants: dict[Path, dict[str, dict[str, str]]] = {}  # by the data set's directory
    fields = []
    for path in paths:
        entities = dict(ENTITY.findall(path.name)) if path.name.startswith("sub-") else {}
        subject = f"sub-{entities.get('sub')}"
        for root in [each.parent for each in path.absolute().parents if each.name == subject][:1]:
            if root not in participants:
                participants[root] = _read_participants(root / "participants.tsv")
            entities |= participants[root].get(subject, {})
        fields.append(entities)
    return fields


def _read_participants(path: Path) -> dict[str, dict[str, str]]:
    rows = csv.DictReader(read_text(path).splitlines() if path.is_file() else [], delimiter="\t")
    return {
        row.get("participant_id", ""): {
            k: v for k, v in list(row.items())[1:] if k and v not in (None, "n/a")
        }
        for row in rows
    }
