"""Frequent sequential patterns (CM-SPADE; Aïzan, Motamed and Ezin 2020, section 3.2)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
