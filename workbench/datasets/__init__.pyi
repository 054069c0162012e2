from . import source as source
from . import store as store
from .source import SIMULATED as SIMULATED
from .source import Source as Source
from .source import choose_source as choose_source
from .store import DataUnavailable as DataUnavailable
from .store import fetch as fetch
