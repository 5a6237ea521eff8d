"""A few markers and a readable formula from an omics table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aimarkerfinder.api.analysis import AnalysisResult, run_analysis
    from aimarkerfinder.api.model import Model, load_model
    from aimarkerfinder.api.study import Study, read_study
    from aimarkerfinder.data.decisions import OpenQuestionsError
    from aimarkerfinder.estimators import MarkerClassifier, MarkerRegressor, MarkerSelector, MarkerSurvivalModel
    from aimarkerfinder.exceptions import InputError

__version__ = "0.3.0"
__all__ = [
    "AnalysisResult",
    "InputError",
    "MarkerClassifier",
    "MarkerRegressor",
    "MarkerSelector",
    "MarkerSurvivalModel",
    "Model",
    "OpenQuestionsError",
    "Study",
    "__version__",
    "load_model",
    "read_study",
    "run_analysis",
]

# Imported on first use, so that the command line starts without pandas, scikit-learn or torch.
_MODULE_BY_NAME = {
    "InputError": "exceptions",
    "OpenQuestionsError": "data.decisions",
    **dict.fromkeys(("Study", "read_study"), "api.study"),
    **dict.fromkeys(("AnalysisResult", "run_analysis"), "api.analysis"),
    **dict.fromkeys(("Model", "load_model"), "api.model"),
    **dict.fromkeys(("MarkerClassifier", "MarkerRegressor", "MarkerSelector", "MarkerSurvivalModel"), "estimators"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
