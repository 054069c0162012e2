"""``read_event_names``: the names that a file gives to its numeric event ids."""

import re
from collections import Counter
from pathlib import Path

from workbench.io._formats import _mit
from workbench.io._source import ReadOptions, Source
from workbench.utils._files import PathLike

LEGEND_ENTRY = re.compile(r"^[\s\[]*(\d+)[\]:]\s*'(.+)'\s*$", re.MULTILINE)


def read_event_names(path: PathLike) -> dict[str, str]:
    """Read the name of each event id, for ``log.rename_events``.

    Parameters
    ----------
    path : path-like
        An MIT ``activities_data.csv``, or a table below a legend such as Kasteren's
        ``[ 8] 'Fridge'``.

    Returns
    -------
    dict of str
        The names by id. A name that several ids share ends in the id, so no types are pooled.
    """
    source = Source(Path(path).expanduser(), ReadOptions())
    if _mit.detect_file(source):
        names = _mit.read_sensor_names(source)
    elif not (names := dict(LEGEND_ENTRY.findall(source.head))):
        raise ValueError(f"{source.path.name} has neither MIT records nor a legend of event ids.")
    counts = Counter(names.values())
    return {id_: name if counts[name] == 1 else f"{name} {id_}" for id_, name in names.items()}
