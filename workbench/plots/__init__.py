"""Draw a log or a result on a matplotlib Axes."""
