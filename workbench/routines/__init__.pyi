from . import result as result
from ._miner import StreamDVSM as StreamDVSM
from ._unusual_days import find_unusual_days as find_unusual_days
from .result import Routines as Routines
