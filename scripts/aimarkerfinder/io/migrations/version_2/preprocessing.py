"""Upgrade the records of the preprocessing from format version 2."""

from aimarkerfinder.data import Dataset
from aimarkerfinder.io.migrations.common import RecordUpgrades

UPGRADES: RecordUpgrades = {
    # Version 2 kept only the samples that have every layer.
    Dataset: lambda stored: stored | {"absent_samples": {}},
}
