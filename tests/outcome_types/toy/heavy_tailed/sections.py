from aimarkerfinder.outcome_types.continuous.sections import SECTIONS

__all__ = ["SECTIONS"]
