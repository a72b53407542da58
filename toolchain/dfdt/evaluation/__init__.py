"""Scores, simulation, and choosing between algorithms and settings by them."""
