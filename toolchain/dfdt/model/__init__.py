"""A learner that the generated C runs, and its saved form."""

from dfdt.model.model import Floats, Model, Stats

__all__ = ["Floats", "Model", "Stats"]
