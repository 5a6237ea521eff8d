"""What the estimators share: parameters, and the call of the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import validate_data

from aimarkerfinder.config import DEFAULTS, PARAMETERS, PRESETS, Resources, Settings
from aimarkerfinder.data import Dataset, Outcome, StudyDesign
from aimarkerfinder.estimators.inputs import convert_design
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.fitting import PipelineResult, fit_pipeline
from aimarkerfinder.utils.formatting import format_names

RandomState = int | np.random.RandomState | None


class BaseMarkerEstimator(BaseEstimator, ABC):
    """The parameters are documented in `MarkerSelector`."""

    def __init__(
        self,
        *,
        preset: str = "robust",
        panel_size: int | None = None,
        panel_rule: str | None = None,
        significance: float | None = None,
        layers: Sequence[str] | None = None,
        settings: dict[str, Any] | None = None,
        device: str = "auto",
        random_state: RandomState = DEFAULTS.seed,
    ) -> None:
        self.preset = preset
        self.panel_size = panel_size
        self.panel_rule = panel_rule
        self.significance = significance
        self.layers = layers
        self.settings = settings
        self.device = device
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        """Declare that X may have missing values, and that y is required."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        """Validate `y`."""

    def _fit_pipeline(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        batches: ArrayLike | None,
        covariates: ArrayLike | None,
        *,
        select: bool = True,
        select_only: bool = False,
    ) -> PipelineResult:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        # scikit-learn would check each column's dtype in Python, which takes a tenth of a fit.
        validate_data(self, X, skip_check_array=True)
        is_float_frame = isinstance(X, pd.DataFrame) and set(X.dtypes) == {np.dtype(float)}
        values = check_array(
            np.asarray(X) if is_float_frame else X,
            estimator=self,
            input_name="X",
            dtype=np.float64,
            order="C",
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
        )
        outcome = self._convert_outcome(y)
        if len(outcome.levels) != len(values):
            raise InputError(f"y has {len(outcome.levels)} values, and X has {len(values)} samples.")
        if self.layers is not None and len(self.layers) != values.shape[1]:
            raise InputError(f"layers has {len(self.layers)} names, and X has {values.shape[1]} columns.")
        dataset = self._create_dataset(values, outcome, convert_design(len(values), groups, batches, covariates))
        listed_features = None if select else dataset.feature_ids
        result = fit_pipeline(
            dataset,
            self._create_settings(),
            Resources(self.device),
            listed_features=listed_features,
            select_only=select_only,
        )
        self.markers_ = result.panel.markers if result.panel else result.get_fitted().markers
        self.confirmed_markers_ = result.panel.confirmed_markers if result.panel else []
        return result

    def _get_feature_ids(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return [f"x{column}" for column in range(self.n_features_in_)]

    def _create_dataset(self, values: Any, outcome: Outcome | None, design: StudyDesign) -> Dataset:
        layers = None if self.layers is None else list(map(str, self.layers))
        return Dataset(
            values, [f"row {row + 1}" for row in range(len(values))], self._get_feature_ids(), outcome, design, layers
        )

    def _create_settings(self) -> Settings:
        if self.preset not in PRESETS:
            raise InputError(f"preset is {self.preset!r}. Choose from {format_names(PRESETS)}.")
        parameters, seed = self.get_params(deep=False), self.random_state
        values = {name: value for name, value in parameters.items() if name in PARAMETERS and value is not None}
        values["seed"] = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        if repeated := [name for name in self.settings or {} if name in values]:
            raise InputError(f"settings can't hold {format_names(repeated)}, which a parameter sets already.")
        return PRESETS[self.preset].override(**values, **(self.settings or {}))
