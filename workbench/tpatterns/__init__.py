"""T-patterns: events that follow each other within a critical interval (Salah et al. 2010)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
