"""Upgrade the records of the validation from format version 2."""

from aimarkerfinder.io.migrations.common import RecordUpgrades
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.validation.results import Fold

UPGRADES: RecordUpgrades = {
    Prediction: lambda stored: stored | {"cutoffs": None},
    Fold: lambda stored: {key: value for key, value in stored.items() if key != "layer_pairs"} | {"cautions": []},
}
