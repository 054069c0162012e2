from ._record import Run as Run
from ._sweep import sweep as sweep
