"""The table of every held-out prediction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aimarkerfinder.models.link_fitting import RISK_GROUP_NAMES
from aimarkerfinder.models.links import ClassLink, SurvivalLink
from aimarkerfinder.validation.results import Validation
from aimarkerfinder.validation.scoring import ScoredPredictions


def tabulate_held_out(validation: Validation, models: Mapping[str, ScoredPredictions]) -> pd.DataFrame:
    """Return a row per model, repeat and sample."""
    sample_ids, fold_count = np.array(validation.sample_ids, dtype=object), count_folds(validation)
    tables = []
    for name, scored in models.items():
        columns = {
            "sample": sample_ids[scored.samples],
            **scored.outcome.to_columns(),
            "subject_number": scored.subjects + 1,
            "model": name,
            "repeat": scored.folds // fold_count + 1,
            "fold": scored.folds % fold_count + 1,
            **_get_prediction_columns(scored),
        }
        if validation.fold_batches:
            columns["batch"] = np.array(validation.fold_batches, dtype=object)[scored.folds]
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def count_folds(validation: Validation) -> int:
    """Return the number of folds in one repeat."""
    return len(validation.folds) // validation.settings.validate.repeats


def _get_prediction_columns(scored: ScoredPredictions) -> dict[str, Any]:
    prediction, link = scored.prediction, scored.link
    if isinstance(link, ClassLink):
        probabilities = {f"p_{name}": prediction.values[:, index] for index, name in enumerate(link.class_names)}
        return {"predicted": np.array(link.class_names, dtype=object)[prediction.labels], **probabilities}
    if isinstance(link, SurvivalLink):
        return {
            "risk_score": prediction.values[:, 0],
            "risk_group": np.array(RISK_GROUP_NAMES, dtype=object)[prediction.labels],
            "survival_probability": prediction.survival_probabilities,
        }
    low, high = (np.nan, np.nan) if prediction.intervals is None else prediction.intervals.T
    return {"predicted": prediction.values[:, 0], "low": low, "high": high}
