from aimarkerfinder.outcome_types.continuous.effects import ESTIMATOR

__all__ = ["ESTIMATOR"]
