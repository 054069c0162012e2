from . import correlation as correlation
from ._result import GappedPatterns as GappedPatterns
from ._result import StreamPatterns as StreamPatterns
from ._ssbe import SSBE as SSBE
from ._strpminer import StrPMiner as StrPMiner
from .correlation import device_correlation as device_correlation
