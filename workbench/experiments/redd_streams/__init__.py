"""Hassani et al. (2015): StrPMiner and SS-BE on streams of appliance switches."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
