"""Convert scikit-learn's `y`, `groups`, `batches` and `covariates`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome


def convert_classes(y: ArrayLike) -> CategoricalOutcome:
    """Convert class labels of shape (sample_count,)."""
    labels = column_or_1d(y, warn=True)
    if pd.isna(labels).any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
        raise InputError("y contains NaN or infinity. Give a class for every sample.")
    check_classification_targets(labels)
    return CategoricalOutcome([str(label) for label in labels])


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
    sample_count: int, groups: ArrayLike | None, batches: ArrayLike | None, covariates: ArrayLike | None
) -> StudyDesign:
    """Convert `groups` and `batches` (sample_count,), and `covariates` (sample_count, covariate_count)."""

    def convert_column(name: str, column: ArrayLike, allow_missing: bool = False) -> list[str]:
        cells = ["" if pd.isna(cell) else str(cell) for cell in column_or_1d(np.asarray(column, dtype=object))]
        if len(cells) != sample_count:
            raise InputError(f"{name} has {len(cells)} values, and X has {sample_count} samples.")
        if not (allow_missing or all(cells)):
            raise InputError(f"{name} has a missing value in row {cells.index('')}. Give one for every sample.")
        return cells

    columns = {} if covariates is None else dict(pd.DataFrame(covariates).items())
    return StudyDesign(
        subjects=None if groups is None else convert_column("groups", groups),
        batches=None if batches is None else convert_column("batches", batches),
        covariates={str(name): convert_column("covariates", cells, True) for name, cells in columns.items()},
    )
