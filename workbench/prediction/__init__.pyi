from . import lempel_ziv as lempel_ziv
from . import patterns as patterns
from . import windows as windows
from .lempel_ziv import LZ78 as LZ78
from .lempel_ziv import LZW as LZW
from .lempel_ziv import ActiveLeZi as ActiveLeZi
from .patterns import TPatternPredictor as TPatternPredictor
from .windows import window_hits as window_hits
