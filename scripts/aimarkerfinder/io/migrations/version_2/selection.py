"""Upgrade the records of the selection from format version 2."""

from aimarkerfinder.io.migrations.common import RecordUpgrades
from aimarkerfinder.selection.panel import Panel

UPGRADES: RecordUpgrades = {Panel: lambda stored: stored | {"is_denoised": False}}
