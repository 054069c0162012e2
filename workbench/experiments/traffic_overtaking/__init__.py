"""Bazan, Peters and Skowron (2005): recognising overtakes with a behavioural graph."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
