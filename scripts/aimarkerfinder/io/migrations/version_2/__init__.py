"""Upgrade records from format version 2 to version 3. The decoder upgrades a record before the records in it."""

from aimarkerfinder.io.migrations.version_2 import description, models, preprocessing, selection, validation

UPGRADES = description.UPGRADES | models.UPGRADES | preprocessing.UPGRADES | selection.UPGRADES | validation.UPGRADES
