"""Models that make a log and return its truth."""
