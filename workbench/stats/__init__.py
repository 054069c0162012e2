"""Permutation tests that take any miner's result: between groups, and against surrogate logs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
