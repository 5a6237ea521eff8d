"""Upgrade the records of the preprocessing from format version 2."""

from aimarkerfinder.data import Dataset
from aimarkerfinder.io.migrations.common import RecordUpgrades
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.preprocessing.common_factor import CommonFactor
from aimarkerfinder.preprocessing.scaling import Scaler

UPGRADES: RecordUpgrades = {
    # Version 2 kept only the samples that have every layer.
    Dataset: lambda stored: stored | {"absent_samples": {}},
    Scaler: lambda stored: stored | {"absent_fill": stored["fill"]},
    CommonFactor: lambda stored: stored | {"has_lagging_features": False, "explained_variance": None},
    TrainingSet: lambda stored: stored | {"uncorrected_factors": {}, "omitted": None},
}
