"""Salah et al. (2010), Table 2: interval searches among triplets of sensors."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
