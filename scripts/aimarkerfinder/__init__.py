"""A few markers and a readable formula from an omics table."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aimarkerfinder.estimators import MarkerClassifier, MarkerRegressor, MarkerSelector, MarkerSurvivalModel

__version__ = "0.3.0"
__all__ = ["MarkerClassifier", "MarkerRegressor", "MarkerSelector", "MarkerSurvivalModel", "__version__"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line starts without scikit-learn or torch.
    if name in __all__:
        from importlib import import_module

        return getattr(import_module("aimarkerfinder.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
