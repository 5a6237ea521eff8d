from aimarkerfinder.outcome_types.continuous.metrics import METRICS

__all__ = ["METRICS"]
