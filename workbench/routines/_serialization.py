"""Convert the miner's state to and from the saved format of docs/saving.md.

``FIELDS`` fixes the file's keys, so that renaming a class or a field does not change the format.
"""

from typing import Any

import numpy as np

from workbench.routines._alerts import Change
from workbench.routines._batch import Batch
from workbench.routines._presence import Days
from workbench.routines._revision import Routine
from workbench.routines._settings import Settings
from workbench.routines._stream import Alert, MinerState, Week
from workbench.routines._template import RoutineTemplate
from workbench.routines._window import Record
from workbench.utils._clock import MINUTE, NO_TIME
from workbench.utils._serialization import State

# The keys of each dataclass. ``key=field`` names a field that differs from its key. Named tuples
# are stored as lists, in field order.
FIELDS: dict[type, str] = {
    Settings: "regions key_sensors support support_error min_compression compression_error "
    "variation_error similarity max_gap max_interruption min_count min_gain false_alerts "
    "keep_weeks method",
    Batch: "week names sensors states case_names notes daily codes cases starts ends sizes "
    "off_times label_names labels",
    Record: "week weeks alpha mean_beta seconds starts durations variations labels",
    Routine: "number shapes=templates records since idle faded pinned",
    MinerState: "batches routines alerts weeks days numbered silent",
}


def _map_keys_to_fields(cls: type) -> dict[str, str]:
    return {entry.split("=")[0]: entry.split("=")[-1] for entry in FIELDS[cls].split()}


def pack_fields(item: Any, **overrides: Any) -> State:
    """Convert a dataclass to a dict with the file's keys. ``overrides`` are by field name."""
    values = vars(item) | overrides
    return {key: values[field] for key, field in _map_keys_to_fields(type(item)).items()}


def _unpack_fields(cls: type, state: State, **overrides: Any) -> Any:
    values = {field: state[key] for key, field in _map_keys_to_fields(cls).items()}
    return cls(**values | overrides)


def _pack_record(record: Record) -> State:
    histograms = {"starts": record.starts.tolist(), "durations": record.durations.tolist()}
    pairs = {"variations": list(record.variations.items()), "labels": list(record.labels.items())}
    return pack_fields(record, **histograms, **pairs)


def pack_state(stream: MinerState) -> State:
    """Convert the state of the closed weeks to the saved format."""
    routines = [pack_fields(r, records=list(map(_pack_record, r.records))) for r in stream.routines]
    return pack_fields(stream, batches=list(map(pack_fields, stream.batches)), routines=routines)


def _unpack_record(state: State) -> Any:
    histograms = {name: np.array(state[name]) for name in ("starts", "durations")}
    variations = {tuple(events): tuple(sums) for events, sums in state["variations"]}
    return _unpack_fields(
        Record, state, **histograms, variations=variations, labels=dict(state["labels"])
    )


def _unpack_template(events: list[str], core: list[str], *rest: Any) -> RoutineTemplate:
    return RoutineTemplate(tuple(events), tuple(core), *rest)


def _unpack_routine(state: State) -> Any:
    templates = [(week, _unpack_template(*template)) for week, template in state["shapes"]]
    records = list(map(_unpack_record, state["records"]))
    return _unpack_fields(Routine, state, templates=templates, records=records)


def unpack_state(state: State) -> MinerState:
    """Invert ``pack_state``."""
    return MinerState(
        [_unpack_fields(Batch, batch) for batch in state["batches"]],
        list(map(_unpack_routine, state["routines"])),
        [
            Alert(w, n, _unpack_template(*template), Change(*c))
            for w, n, template, c in state["alerts"]
        ],
        [Week(*week) for week in state["weeks"]],
        Days(*state["days"]),
        state["numbered"],
        state["silent"],
    )


def migrate_version_1(state: State) -> State:
    """Convert a miner's state to version 2. Version 1 stored no end times and no labels."""
    closed, rows = state["closed"], state["rows"]
    batches = [
        batch
        | {"off_times": batch["ends"], "label_names": [""]}
        | {"labels": np.zeros(batch["sizes"].sum(), np.int64)}
        for batch in closed["batches"]
    ]
    routines = [
        routine
        | {"shapes": [(week, _migrate_template(*each)) for week, each in routine["shapes"]]}
        | {"records": [record | {"labels": []} for record in routine["records"]], "pinned": True}
        for routine in closed["routines"]
    ]
    alerts = [(w, n, _migrate_template(*each), c) for w, n, each, c in closed["alerts"]]
    if rows is not None:
        rows = rows | {"end": [NO_TIME] * len(rows["time"]), "label": [""] * len(rows["time"])}
    closed = closed | {"batches": batches, "routines": routines, "alerts": alerts, "silent": []}
    settings = state["settings"] | {"method": "activities"}
    return state | {"settings": settings, "closed": closed, "rows": rows}


def _migrate_template(*fields: Any) -> RoutineTemplate:
    """In version 1, one event twice was a stay of one step, with fixed hours and durations."""
    template = _unpack_template(*fields)
    if len(set(template.events)) > 1:
        return template
    min_duration = 10 * MINUTE if template.only == "long" else MINUTE
    stay = template._replace(kind="stay", min_duration=min_duration)
    return stay._replace(slot_count=10) if template.only == "at night" else stay
