"""Convert scikit-learn's `X`, `y` and the parameters of `fit` that describe the design."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from aimarkerfinder.api.inputs import is_anndata
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.design import parse_numeric_cells
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names


def convert_anndata(X: Any) -> Any:
    """Return an AnnData as a DataFrame that shares its dense values, and any other `X` unchanged."""
    if not is_anndata(X):
        return X
    values = (X.to_memory() if X.isbacked else X).X
    if values is None:
        raise InputError("the AnnData has no X. Assign one of its layers to X.")
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    return pd.DataFrame(values, X.obs_names, X.var_names, copy=False)


def convert_features(X: Any, estimator: BaseEstimator, min_sample_count: int = 1) -> Float64Array:
    """Validate `X` (sample_count, feature_count). float64 and float32 values are returned without a copy."""
    # scikit-learn would check each column's dtype in Python, which takes a tenth of a fit.
    is_float_frame = isinstance(X, pd.DataFrame) and set(X.dtypes) <= {np.dtype(np.float64), np.dtype(np.float32)}
    return check_array(
        np.asarray(X) if is_float_frame else X,
        estimator=estimator,
        input_name="X",
        dtype=(np.float64, np.float32),
        ensure_all_finite="allow-nan",
        ensure_min_samples=min_sample_count,
    )


def has_feature_names(X: Any) -> bool:
    """Return whether `X` is a DataFrame whose columns scikit-learn takes for feature names."""
    return isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"


def has_sample_names(X: Any) -> bool:
    """Return whether `X` is a DataFrame whose index has a unique string for each row."""
    return (
        isinstance(X, pd.DataFrame) and X.index.inferred_type == "string" and X.index.is_unique and not X.index.hasnans
    )


def require_markers(feature_ids: Sequence[str], markers: Sequence[str]) -> None:
    """Raise `InputError` unless each of `markers` occurs exactly once in `feature_ids`, the columns of X."""
    counts = Counter(feature_ids)
    if absent := [name for name in markers if not counts[name]]:
        raise InputError(f"X lacks the marker(s) {format_names(absent)}. Give a DataFrame with a column for each.")
    if repeated := [name for name in markers if counts[name] > 1]:
        raise InputError(f"X has several columns called {format_names(repeated)}. Keep one of each.")


def convert_classes(y: ArrayLike) -> CategoricalOutcome:
    """Convert class labels of shape (sample_count,)."""
    labels = column_or_1d(y, warn=True)
    if pd.isna(labels).any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
        raise InputError("y contains NaN or infinity. Give a class for every sample.")
    check_classification_targets(labels)
    return CategoricalOutcome([str(label) for label in labels])


def parse_class_names(names: Sequence[str]) -> NDArray[Any]:
    """Return the sorted labels that `convert_classes` turned into `names`: booleans, numbers or else strings."""
    if set(names) == {"False", "True"}:
        return np.array([False, True])
    for number_type in (int, float):
        with suppress(ValueError):
            if all(str(number_type(name)) == name for name in names):
                return np.unique([number_type(name) for name in names])
    return np.unique(names)


def convert_values(y: ArrayLike) -> ContinuousOutcome:
    """Convert numbers of shape (sample_count,)."""
    return ContinuousOutcome(column_or_1d(y, dtype=np.float64, warn=True))


def convert_survival(y: ArrayLike) -> SurvivalOutcome:
    """Convert scikit-survival's structured array, whose fields are the event indicator and then the time."""
    array = np.asarray(y)
    names = array.dtype.names or ()
    if len(names) != 2 or array.dtype[0].kind != "b":
        raise InputError("y must be a structured array of a boolean event indicator and a time, in that order.")
    return SurvivalOutcome(array[names[1]].astype(float), array[names[0]].copy())


def convert_design(
    sample_count: int,
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    run_order: ArrayLike | None = None,
) -> StudyDesign:
    """Convert `covariates` (sample_count, covariate_count), and the others, of shape (sample_count,)."""

    def convert_column(name: str, column: ArrayLike, allow_missing: bool = False) -> list[str]:
        cells = ["" if pd.isna(cell) else str(cell) for cell in column_or_1d(np.asarray(column, dtype=object))]
        if len(cells) != sample_count:
            raise InputError(f"{name} has {len(cells)} values, and X has {sample_count} samples.")
        if not (allow_missing or all(cells)):
            raise InputError(f"{name} has a missing value in row {cells.index('')}. Give one for every sample.")
        return cells

    columns = {} if covariates is None else dict(pd.DataFrame(covariates).items())
    order_cells = None if run_order is None else convert_column("run_order", run_order, True)
    if order_cells and parse_numeric_cells(order_cells) is None:
        raise InputError("run_order is not numeric. Give each sample's position in the run.")
    return StudyDesign(
        subjects=None if groups is None else convert_column("groups", groups),
        batches=None if batches is None else convert_column("batches", batches),
        covariates={str(name): convert_column("covariates", cells, True) for name, cells in columns.items()},
        run_order=order_cells,
    )
