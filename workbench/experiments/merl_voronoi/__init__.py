"""Salah et al. (2010), Figures 4 and 5: the sensor graph of a building, and prediction."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
