from . import result as result
from ._mine import sequential_patterns as sequential_patterns
from ._summarize import SequenceSummary as SequenceSummary
from ._summarize import summarize_sequences as summarize_sequences
from .result import SequentialPatterns as SequentialPatterns
