"""The paper's event ids (section 3.1): sensor X, state Y, the Z-th time in the activity."""

import numpy as np
import pandas as pd

from workbench.events._symbols import is_inactive
from workbench.sequences import Sequences, encode_items
from workbench.utils._arrays import compute_segment_ids
from workbench.utils._clock import NO_TIME


def event_ids(db: Sequences, *, late: bool = False) -> Sequences:
    """Convert items to ids ``X-Y-Z``: sensor, 1 for on or 0 for off, and occurrence number.

    An event with an end gives both ids. The dashes keep 7, 0, 11 distinct from 70, 1, 1.

    Parameters
    ----------
    db : Sequences
        The sequences, with times.
    late : bool, default False
        Keep deactivations after the sequence's end, which a recogniser could not have seen yet.

    Returns
    -------
    Sequences
        The same sequences, of ids.
    """
    parts = db.parts or [(str(name), "") for name in db.names]
    rows = pd.DataFrame(
        {
            "sequence": compute_segment_ids(db.lengths),
            "instant": db.positions if db.times is None else db.times,
            "x": np.array([sensor for sensor, _ in parts], object)[db.codes],
            "y": np.array([not is_inactive(state) for _, state in parts], int)[db.codes],
        }
    )
    if db.item_ends is not None and db.bounds is not None:
        seen = late | (db.item_ends <= db.bounds[rows["sequence"], 1])
        ended = rows.assign(instant=db.item_ends, y=0)[seen & (db.item_ends != NO_TIME)]
        rows = pd.concat([rows, ended]).sort_values(["sequence", "instant"], ignore_index=True)
    z = rows.groupby(["sequence", "x", "y"]).cumcount() + 1
    columns = zip(rows["x"].tolist(), rows["y"].tolist(), z.tolist(), strict=True)
    codes, names = encode_items([f"{x}-{y}-{n}" for x, y, n in columns])
    instants = rows["instant"].to_numpy()
    return Sequences.from_rows(
        rows["sequence"].to_numpy(),
        instants,
        codes,
        names,
        db.ids,
        times=None if db.times is None else instants,
        bounds=db.bounds,
        clock=db.clock,
    )
