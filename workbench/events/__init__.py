"""The event log: the one input that every method takes."""
