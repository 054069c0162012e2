"""The data and the graph operation that the two MERL experiments share."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from workbench.datasets.source import Source
from workbench.datasets.store import get_manifest
from workbench.events._log import EventLog
from workbench.io._read import read_events


def load_building(source: Source) -> EventLog:
    """Load a real building's activations. Each of several files is a case.

    Files of bare numbers are read as the MERL manifest says.

    Parameters
    ----------
    source : Source
        The result of ``choose_source``.

    Returns
    -------
    EventLog
        The activations, by sensor.
    """
    files = [path for name, path in source.files.items() if "readme" not in name.lower()]
    with files[0].open("rb") as stream:
        bare = re.fullmatch(rb"\d+[ ,\t]+\d{13,14}\b[\d\s,.]*", stream.readline())
    options: Any = get_manifest("merl").read if bare else {}
    log = read_events(files if len(files) > 1 else files[0], **options)
    return replace(log.take_rows(log.symbols.rows[log.symbols.mask_active()]), values=None)


def add_reverse_edges(edges: Any) -> Any:
    both = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    return both.sort_values("strength", ascending=False, kind="stable")
