"""Upgrade the records of the models from format version 2."""

import numpy as np

from aimarkerfinder.analysis.shift import TrainingDistribution
from aimarkerfinder.io.migrations.common import RecordUpgrades, Stored
from aimarkerfinder.io.migrations.version_2 import membership
from aimarkerfinder.models.model import Model
from aimarkerfinder.pipeline.fitted import FittedPipeline


def upgrade_distribution(stored: Stored) -> Stored:
    """Tag the digests. The statistics that a model of format version 1 lacks were null, and become NaN."""
    group_count, marker_count = len(stored["group_proportions"]), len(stored["within_group_sds"])
    unknown = {
        key: np.full((row_count, marker_count), np.nan).tolist()
        for key, row_count in (("missing_rates", group_count), ("log_level_ranges", 2))
        if stored[key] is None
    }
    return stored | unknown | {"members": stored["members"] | {"type": membership.TAG}}


UPGRADES: RecordUpgrades = {
    TrainingDistribution: upgrade_distribution,
    FittedPipeline: lambda stored: stored | {"reference": None},
    Model: lambda stored: stored | {"cautions": []},
}
