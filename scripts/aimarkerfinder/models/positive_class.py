"""TEMPORARY, until no module imports these from here."""

from aimarkerfinder.outcome_types.categorical.positive_class import score_as_control

__all__ = ["score_as_control"]
