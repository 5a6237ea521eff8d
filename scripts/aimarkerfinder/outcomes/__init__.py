"""The outcome types. They need only NumPy."""

from aimarkerfinder.outcomes.categorical import CategoricalOutcome
from aimarkerfinder.outcomes.continuous import ContinuousOutcome
from aimarkerfinder.outcomes.survival import SurvivalOutcome

__all__ = ["CategoricalOutcome", "ContinuousOutcome", "SurvivalOutcome"]
