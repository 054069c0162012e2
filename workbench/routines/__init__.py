"""Routines over the weeks: stream DVSM (Rashidi and Cook 2010), and alerts when one changes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
