"""Scores and tests, on arrays."""
