"""The settings of all steps, and the presets."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.config.base import StepSettings, describe_unknown_name, require_choice
from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.config.paper import PUBLISHED_VALUES
from aimarkerfinder.config.select import SelectSettings
from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.config.validate import ValidateSettings
from aimarkerfinder.exceptions import InputError

STEPS: dict[str, type[StepSettings]] = {
    "augment": AugmentSettings,
    "train": TrainSettings,
    "select": SelectSettings,
    "classify": ClassifySettings,
    "validate": ValidateSettings,
}
PARAMETERS = {name: parameter for step in STEPS.values() for name, parameter in step.get_parameters().items()}
STEP_BY_PARAMETER = {name: step_name for step_name, step in STEPS.items() for name in step.get_parameters()}


def require_known_settings(names: Iterable[str]) -> None:
    """Raise `InputError` if one of `names` is not a setting."""
    if unknown := [name for name in names if name not in PARAMETERS]:
        raise InputError(f"there is no setting {describe_unknown_name(unknown[0], PARAMETERS)}")


@dataclass(frozen=True)
class Settings:
    """The settings of all steps, by default the `robust` preset. `retired` has a stored file's obsolete settings."""

    augment: AugmentSettings = field(default_factory=AugmentSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    select: SelectSettings = field(default_factory=SelectSettings)
    classify: ClassifySettings = field(default_factory=ClassifySettings)
    validate: ValidateSettings = field(default_factory=ValidateSettings)
    retired: dict[str, int | float | str] = field(default_factory=dict)

    @property
    def seed(self) -> int:
        """The seed of every random stream."""
        return self.augment.seed

    def override(self, **values: Any) -> "Settings":
        """Return a copy with `values`, which may belong to any step."""
        require_known_settings(values)
        by_step: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            by_step.setdefault(STEP_BY_PARAMETER[name], {})[name] = value
        return replace(self, **{step: replace(getattr(self, step), **changes) for step, changes in by_step.items()})

    def to_dict(self, first_step: str = "augment") -> dict[str, Any]:
        """Return the settings of `first_step` and of the steps after it, by name."""
        steps = list(STEPS)[list(STEPS).index(first_step) :]
        return {name: value for step in steps for name, value in vars(getattr(self, step)).items()}


DEFAULTS = Settings()
PUBLISHED = DEFAULTS.override(**PUBLISHED_VALUES)
PRESETS = {"robust": DEFAULTS, "published": PUBLISHED}


def get_preset(name: str) -> Settings:
    """Return the settings of the preset `name`."""
    require_choice("preset", name, PRESETS)
    return PRESETS[name]
