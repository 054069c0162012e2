from ._validation import TooManyPatterns as TooManyPatterns
