"""The table of every usable feature's effect."""

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.effects import EFFECT_COLUMNS, compute_fdr
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.names import make_unique
from aimarkerfinder.pipeline.effects import FeatureEffects
from aimarkerfinder.utils.threads import limit_threads

NUMBER_COLUMNS = (*EFFECT_COLUMNS, "fdr")


@limit_threads(1)
def tabulate_features(effects: FeatureEffects, description: Description | None) -> pd.DataFrame:
    """Return a row per usable feature, by ascending p-value: its id, `NUMBER_COLUMNS`, and its annotations."""
    blocks = list(effects.iter_effects())
    names = np.array([name for block_names, _ in blocks for name in block_names], dtype=object)
    numbers = np.vstack([np.empty((0, len(EFFECT_COLUMNS))), *(block for _, block in blocks)])
    order = np.argsort(numbers[:, -1], kind="stable")
    names, numbers = names[order], numbers[order]
    columns, headings = [names, *numbers.T, compute_fdr(numbers[:, -1])], ["feature", *NUMBER_COLUMNS]
    if description and description.annotation_columns:
        rows = pd.Index(description.feature_ids, dtype=object).get_indexer(names)
        columns += [np.array(cells, dtype=object)[rows] for cells in description.annotation_columns]
        headings += description.headings[1:]
    return pd.DataFrame(dict(zip(make_unique(headings), columns, strict=True)))
