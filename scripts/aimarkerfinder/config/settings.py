"""The settings of all steps, and the presets."""

from dataclasses import dataclass, field, replace
from typing import Any

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.config.base import StepSettings
from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.config.paper import PUBLISHED_VALUES
from aimarkerfinder.config.select import SelectSettings
from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.config.validate import ValidateSettings
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.formatting import format_names

STEPS: dict[str, type[StepSettings]] = {
    "augment": AugmentSettings,
    "train": TrainSettings,
    "select": SelectSettings,
    "classify": ClassifySettings,
    "validate": ValidateSettings,
}
PARAMETERS = {name: parameter for step in STEPS.values() for name, parameter in step.get_parameters().items()}
STEP_BY_PARAMETER = {name: step_name for step_name, step in STEPS.items() for name in step.get_parameters()}


@dataclass(frozen=True)
class Settings:
    """The defaults are the `robust` preset. `retired` keeps a stored file's settings that this release lacks."""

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
        if unknown := [name for name in values if name not in PARAMETERS]:
            raise InputError(
                f"there is no setting {format_names(unknown)}. Choose from {format_names(PARAMETERS, len(PARAMETERS))}."
            )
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
