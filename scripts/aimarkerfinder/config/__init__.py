"""Every setting with its range, its help text and its value in each preset. Needs only the standard library."""

from aimarkerfinder.config.resources import DEFAULT_RESOURCES, Resources
from aimarkerfinder.config.settings import DEFAULTS, PARAMETERS, PRESETS, PUBLISHED, STEP_BY_PARAMETER, STEPS, Settings

__all__ = [
    "DEFAULTS",
    "DEFAULT_RESOURCES",
    "PARAMETERS",
    "PRESETS",
    "PUBLISHED",
    "STEPS",
    "STEP_BY_PARAMETER",
    "Resources",
    "Settings",
]
