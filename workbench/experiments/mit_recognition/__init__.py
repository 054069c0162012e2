"""Aïzan et al. (2020): activity recognition in the MIT homes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
