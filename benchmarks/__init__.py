"""Timings beside the peers, and checks too long for the tests."""
