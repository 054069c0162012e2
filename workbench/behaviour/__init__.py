"""Behaviour over time: temporal patterns, concepts learnt from them, and graphs of concepts."""
