"""The pipeline as scikit-learn estimators."""

from aimarkerfinder.estimators.predictors import MarkerClassifier, MarkerRegressor, MarkerSurvivalModel
from aimarkerfinder.estimators.selector import MarkerSelector

__all__ = ["MarkerClassifier", "MarkerRegressor", "MarkerSelector", "MarkerSurvivalModel"]
