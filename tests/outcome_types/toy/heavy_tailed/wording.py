from aimarkerfinder.outcome_types.continuous.wording import WORDING

__all__ = ["WORDING"]
