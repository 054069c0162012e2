"""Run notebooks, and keep what they report."""
