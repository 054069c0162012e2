"""The directory that a traced kernel has on its ``PYTHONPATH``."""
