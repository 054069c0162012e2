"""Rename event types, or pool several under one name."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from workbench.events._summary import format_names
from workbench.events._symbols import mask_non_events
from workbench.events._table import EventTable
from workbench.parsing._columns import build_categorical
from workbench.utils._validation import make_name_error

Log = TypeVar("Log", bound=EventTable)
NameMapping = Mapping[Any, Any] | pd.Series | Callable[[str], Any]


def rename_events(log: Log, mapping: NameMapping) -> Log:
    """See ``EventLog.rename_events``."""
    old_names = log.events.categories
    new_by_old = _resolve_mapping(mapping, old_names)
    new_names = pd.Index([new_by_old.get(name, name) for name in old_names], dtype="str")
    is_numeric, is_pooled = old_names.isin(log.numeric), new_names.duplicated(keep=False)
    if (conflicts := old_names[is_numeric & is_pooled]).size:
        raise ValueError(
            f'mapping pools the numeric sensor "{conflicts[0]}" with another, which would '
            "interleave their readings. Call log.switches(threshold) first."
        )
    non_events = log.non_events
    if non_events is None and is_pooled.any() and log.values is not None:
        # A dropout concerns one sensor, which can't be identified after pooling.
        non_events = mask_non_events(log.events, log.values, log.case_codes)
    return replace(
        log,
        events=build_categorical(log.events.codes, new_names),
        numeric=frozenset(new_names[is_numeric]),
        non_events=non_events,
    )


def _resolve_mapping(mapping: NameMapping, names: Any) -> dict[str, str]:
    if isinstance(mapping, Mapping | pd.Series):
        new_by_old = {str(old): new for old, new in mapping.items()}
    elif callable(mapping):
        new_by_old = {name: mapping(name) for name in names}
    else:
        raise TypeError(
            f"mapping must be a dict, a Series or a function, got a {type(mapping).__name__}."
        )
    unknown = [old for old in new_by_old if old not in names]
    if unknown and len(unknown) == len(new_by_old):
        raise make_name_error("event", unknown[0], names)
    if unknown:  # a table of sensors may list some that never fire
        warnings.warn(
            f"mapping has keys that are not events: {format_names(unknown)}", stacklevel=4
        )
    for old, new in new_by_old.items():
        if not pd.api.types.is_scalar(new) or pd.isna(new) or new == "":
            raise ValueError(f'mapping must give "{old}" a name, got {new!r}.')
    return {old: str(new) for old, new in new_by_old.items()}
