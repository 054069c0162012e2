from . import result as result
from ._direct import DirectLinks as DirectLinks
from ._direct import find_direct_links as find_direct_links
from ._mine import t_patterns as t_patterns
from .result import LinkMatches as LinkMatches
from .result import TPatterns as TPatterns
