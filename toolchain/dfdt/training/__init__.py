"""Fitting a model at the desk, for a device that may get no labels."""
