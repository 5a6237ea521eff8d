"""What the estimators share: parameters, and the call of the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from aimarkerfinder.config import DEFAULTS, PARAMETERS, Resources, Settings
from aimarkerfinder.config.settings import get_preset, require_known_settings
from aimarkerfinder.data import Dataset, Outcome
from aimarkerfinder.estimators.inputs import (
    convert_anndata,
    convert_design,
    convert_features,
    has_feature_names,
    has_sample_names,
)
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.fitting import PipelineResult, fit_pipeline
from aimarkerfinder.utils.formatting import format_names

RandomState = int | np.random.RandomState | None
SETTINGS_PREFIX = "settings__"


class BaseMarkerEstimator(BaseEstimator, ABC):
    """The base of all estimators. `MarkerSelector` documents the parameters."""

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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with `deep`, also each entry of `settings` as `settings__<name>`."""
        parameters = super().get_params(deep)
        if deep and isinstance(self.settings, dict):
            parameters |= {SETTINGS_PREFIX + name: value for name, value in self.settings.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. `settings__<name>` sets one entry in a copy of `settings`."""
        keys = [key for key in parameters if key.startswith(SETTINGS_PREFIX)]
        entries = {key.removeprefix(SETTINGS_PREFIX): parameters.pop(key) for key in keys}
        require_known_settings(entries)
        super().set_params(**parameters)
        if entries:
            self.settings = (self.settings or {}) | entries
        return self

    def __sklearn_tags__(self) -> Tags:
        """Declare that X may have missing values, and that y is required."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        """Validate `y`."""

    def _create_dataset(self, X: ArrayLike, y: ArrayLike, *design_columns: ArrayLike | None) -> Dataset:
        """Validate the arguments of `fit`. `design_columns` are those after `y`."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X = convert_anndata(X)
        if has_feature_names(X):
            # scikit-learn iterates over the names, which is five times as slow in an index of Arrow strings.
            X = X.set_axis(X.columns.astype(object), axis=1)
        validate_data(self, X, skip_check_array=True)
        values, outcome = convert_features(X, self, min_sample_count=2), self._convert_outcome(y)
        if len(outcome.levels) != len(values):
            raise InputError(f"y has {len(outcome.levels)} values, and X has {len(values)} samples.")
        if self.layers is not None and len(self.layers) != values.shape[1]:
            raise InputError(f"layers has {len(self.layers)} names, and X has {values.shape[1]} columns.")
        design, layers = convert_design(len(values), *design_columns), self._get_feature_layers()
        return Dataset(values, create_sample_ids(X, len(values)), self._get_feature_ids(), outcome, design, layers)

    def _fit_pipeline(self, dataset: Dataset, **options: Any) -> PipelineResult:
        return fit_pipeline(dataset, self._create_settings(), Resources(self.device), **options)

    def _get_feature_ids(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return create_feature_ids(self.n_features_in_)

    def _get_feature_layers(self) -> list[str] | None:
        return None if self.layers is None else list(map(str, self.layers))

    def _create_settings(self) -> Settings:
        parameters, seed = self.get_params(deep=False), self.random_state
        values = {name: value for name, value in parameters.items() if name in PARAMETERS and value is not None}
        values["seed"] = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        if repeated := [name for name in self.settings or {} if name in values]:
            raise InputError(f"settings can't hold {format_names(repeated)}, which a parameter sets already.")
        return get_preset(self.preset).override(**values, **(self.settings or {}))


def create_sample_ids(X: Any, sample_count: int) -> list[str]:
    """Return the names of the rows of `X`, or else their numbers."""
    return X.index.tolist() if has_sample_names(X) else [f"row {row + 1}" for row in range(sample_count)]


def create_feature_ids(feature_count: int) -> list[str]:
    """Return scikit-learn's names for the columns of an X that has none."""
    return [f"x{column}" for column in range(feature_count)]
