"""TEMPORARY, until no module imports these from here."""

from aimarkerfinder.outcome_types.categorical.link import apply_prevalence
from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES

__all__ = ["RISK_GROUP_NAMES", "apply_prevalence"]
