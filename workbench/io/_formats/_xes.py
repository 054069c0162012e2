"""XES (IEEE 1849), the process miners' XML, and tables whose columns have its attribute keys."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any
from xml.sax import ContentHandler, SAXParseException

import pandas as pd
from defusedxml import DefusedXmlException, sax

from workbench.io._assignment import apply_fixed_roles
from workbench.io._extraction import EventFile, extract_events
from workbench.io._pairing import list_instance_columns, normalize_phases, pair_phases
from workbench.io._records import build_record_table
from workbench.io._source import Roles, Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable
from workbench.utils._clock import SECOND, parse_duration

NAME, TIME, TRANSITION = "concept:name", "time:timestamp", "lifecycle:transition"
CASE = f"case:{NAME}"
START = "start_timestamp"  # PM4Py's, in a log of intervals


class _Events(ContentHandler):
    """Collects each event's own attributes, and those of its trace under ``case:``."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[int] = []
        self.events: list[dict[str, str]] = []
        self.open: list[str] = []
        self.trace: dict[str, str] = {}
        self.trace_starts = 0
        self.traces = 0
        self.names: Counter[str] = Counter()
        self.classifier: list[str] = []
        self.defaults: dict[str, str] = {}
        self.scope = ""

    def setDocumentLocator(self, locator: Any) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: Any) -> None:
        tag, parent = name.rpartition(":")[2], self.open[-1] if self.open else None
        self.open.append(tag)
        if tag == "trace":
            self.trace, self.trace_starts = {}, len(self.events)
        elif tag == "event":
            self.events.append(self.defaults.copy())
            self.lines.append(self.locator.getLineNumber())
        elif tag == "global":
            self.scope = attrs.get("scope", "event")
        elif tag == "classifier" and attrs.get("scope", "event") == "event":
            keys = re.findall(r"'([^']+)'|(\S+)", attrs.get("keys", ""))
            self.classifier = self.classifier or [quoted or bare for quoted, bare in keys]
        elif parent == "global" and (self.scope, attrs.get("key")) == ("event", TRANSITION):
            # The other global values are placeholders, such as a time in 1970.
            self.defaults[TRANSITION] = attrs.get("value", "").strip()
        elif parent == "event" and "key" in attrs:
            self.events[-1][attrs["key"]] = attrs.get("value", "").strip()
        elif parent == "trace" and "key" in attrs:
            self.trace[f"case:{attrs['key']}"] = attrs.get("value", "").strip()

    def endElement(self, name: str) -> None:
        if self.open.pop() == "trace":
            self.traces += 1
            case = self.trace.get("case:concept:name") or f"trace {self.traces}"
            self.names[case] += 1  # two traces are two cases, whatever they are called
            suffix = f" ({self.names[case]})" if self.names[case] > 1 else ""
            for event in self.events[self.trace_starts :]:
                event |= self.trace | {"case:concept:name": case + suffix}


def detect_file(source: Source) -> bool:
    """Accept XML, or a table with XES's keys for the trace, the activity and the time."""
    return source.container == "xml" or {CASE, NAME, TIME} <= set(source.table.header)


def read_file(source: Source) -> EventFile:
    """Read each trace as a case, with each start paired with its completion."""
    raw, fixed = read_attributes(source)
    options = source.options
    if options.step is not None:
        positions = raw.frame.groupby(fixed["case"] or pd.Series(0, raw.frame.index)).cumcount()
        raw = raw.assign_columns({TIME: positions * parse_duration("step", options.step) / SECOND})
        fixed["time"] = [TIME]
    elif not options.roles.get("time", fixed["time"]):
        raise NoTable(
            f"{raw.path.name} has no {TIME}. Use read_sequences, or give step=1 to space the "
            "events of each trace one second apart."
        )
    elif START in raw.keys and TIME in raw.keys and options.roles.get("time", [START]) == [START]:
        fixed |= {"time": [START], "end": [TIME]}
    file = extract_events(raw, apply_fixed_roles(raw, fixed, options.roles), options.time_format)
    if TRANSITION in file.roles.get("phase", []):
        phases, keys = normalize_phases(raw.frame[TRANSITION]), list_instance_columns(raw, [])
        file = pair_phases(file, phases, keys, is_life_cycle=True)
    bare = {key: key.removeprefix("case:") for key in raw.keys}
    names = {key: name for key, name in bare.items() if name not in raw.keys}
    return replace(file, attribute_names=names, has_unit=options.step is not None)


def read_attributes(source: Source) -> tuple[RawTable, Roles]:
    """Return a row of attributes for each event, and the roles that the standard gives them."""
    raw, classifier = _parse_xml(source) if source.container == "xml" else (source.read_table(), [])
    events = [NAME] if NAME in raw.keys else [key for key in classifier if key != TRANSITION]
    roles = {"time": [TIME], "event": events, "case": [CASE], "phase": [TRANSITION]}
    return raw, {role: [key for key in keys if key in raw.keys] for role, keys in roles.items()}


def _parse_xml(source: Source) -> tuple[RawTable, list[str]]:
    path, content, found = source.path, source.content, _Events()
    try:
        sax.parseString(content, found)
    except DefusedXmlException:
        raise ValueError(
            f"{path.name} is rejected: its XML declares entities, which XES has no use for."
        ) from None
    except SAXParseException as error:
        raise ValueError(
            f"{path.name} line {error.getLineNumber()}: not valid XML ({error.getMessage()})"
        ) from None
    except (LookupError, ValueError) as error:
        raise ValueError(f"{path.name} declares an encoding that can't be read: {error}") from None
    if not found.events:
        raise NoTable(f"{path.name} is XML, but holds no XES events.")
    required = [TRANSITION, "concept:instance", *found.classifier, *source.options.list_columns()]
    return build_record_table(path, found.lines, found.events, required), found.classifier
