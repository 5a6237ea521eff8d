"""The table of every held-out prediction."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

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
            **scored.link.to_columns(scored.prediction),
        }
        if validation.fold_batches:
            columns["batch"] = np.array(validation.fold_batches, dtype=object)[scored.folds]
        if (cutoffs := scored.prediction.cutoffs) is not None:
            columns |= {f"cutoff_{name}": cutoffs[:, index] for index, name in enumerate(scored.link.get_class_names())}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def count_folds(validation: Validation) -> int:
    """Return the number of folds in one repeat."""
    return len(validation.folds) // validation.settings.validate.repeats
