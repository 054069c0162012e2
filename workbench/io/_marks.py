"""CASAS's marks in a label column: ``Sleep begin`` or ``Sleep="begin"``, and the matching end."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.io._extraction import EventFile
from workbench.parsing._columns import factorize_column

_MARK = re.compile(r'(.+?)[ =-]"?(begin|end)"?', re.IGNORECASE)


def expand_marks(file: EventFile) -> EventFile:
    """Label the rows between each pair of marks, and record the pair as an activity.

    Where activities nest, the inner one labels a row.
    """
    if "label" not in file.table:
        return file
    notes, file_indices = file.table["label"], file.raw.get_file_indices()[file.table.index]
    codes, seen = factorize_column(notes)
    marks = {code: mark for code, note in enumerate(seen) if (mark := _MARK.fullmatch(str(note)))}
    if not any(mark[2].lower() == "begin" for mark in marks.values()):
        return file
    labels = notes.to_numpy(object, copy=True)
    spans: list[tuple[int, int, str]] = []
    begin_rows: dict[tuple[int, str], int] = {}
    for row in np.flatnonzero(np.isin(codes, list(marks))).tolist():
        name, side = marks[codes[row]].groups()
        labels[row], key = name, (file_indices[row], name)
        if side.lower() == "begin":
            begin_rows[key] = row
        elif key in begin_rows:
            spans.append((begin_rows.pop(key), row, name))
    for first, last, name in sorted(spans):
        labels[first : last + 1] = name
    file = replace(file, table=file.table.assign(label=pd.array(labels, "str")))
    if not spans:
        return file
    firsts, lasts, names = map(list, zip(*spans, strict=True))
    times = file.table["time"].array
    activities = pd.DataFrame({"start": times[firsts], "end": times[lasts], "label": names})
    return replace(file, activities=activities)
