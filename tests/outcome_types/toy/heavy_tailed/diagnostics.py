from aimarkerfinder.outcome_types.continuous.diagnostics import describe_predictions

__all__ = ["describe_predictions"]
