"""The spellings of a missing time or number. Event and case names are never missing by spelling."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from workbench.utils._typing import Bools

MISSING = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null"])  # in lower case
_MISSING_CELLS = pa.array([*MISSING, None], pa.large_string())


def mask_missing(text: Any) -> Bools:
    """Mark the cells of a text Series or array that are null or in ``MISSING``, in any case."""
    cells = pa.array(text, pa.large_string(), from_pandas=True)
    return np.asarray(pc.is_in(pc.ascii_lower(cells), _MISSING_CELLS), bool)
