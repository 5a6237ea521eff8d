"""Upgrade the records of the validation from format version 2."""

from aimarkerfinder.io.migrations.common import RecordUpgrades

UPGRADES: RecordUpgrades = {}
