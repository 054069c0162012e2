"""One module for each format, with ``detect_file(source)`` and ``read_file(source)``."""
