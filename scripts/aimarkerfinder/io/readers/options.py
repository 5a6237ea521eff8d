"""What the user states about the input tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from aimarkerfinder.config.base import require_choice
from aimarkerfinder.exceptions import InputError, mark_option

if TYPE_CHECKING:
    from pandas import DataFrame

# The options that name one column each.
OUTCOME_OPTIONS = ("class_column", "outcome_column", "time_column", "event_column", "start_column")
DESIGN_OPTIONS = ("subject_column", "batch_column", "order_column")
COLUMN_OPTIONS = OUTCOME_OPTIONS + DESIGN_OPTIONS
# A number from Galaxy's column picker.
COLUMN_NUMBER_PATTERN = re.compile(r"c([1-9]\d*)")
# As the value of one of `DESIGN_OPTIONS`, the first turns the search off, and the second accepts its doubtful result.
NO_COLUMN, _ = DESIGN_SEARCH_VALUES = ("none", "detected")
DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
# As `time_unit` of new samples: the unit of the training times.
MODEL_TIME_UNIT = "model"
DATE_ORDERS = ("day-first", "month-first")
RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
CHOICES = {
    "samples_in": ("rows", "columns"),
    "decimal": ("point", "comma"),
    "zeros": ("measured", "missing"),
    "rank": RANKS,
    "time_unit": (*DAYS_PER_UNIT, MODEL_TIME_UNIT),
    "date_order": DATE_ORDERS,
}


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """The reading options, named as their flags are. The readers infer whatever is not given.

    `picked_columns` maps an option such as `class_column` to a column number such as `c3`, where the user gave both
    a number and a heading for it. `memory_limit` is the job's memory in bytes.
    """

    samples: "Path | DataFrame | Sequence[Path | DataFrame] | None" = None
    annotations: "Path | DataFrame | None" = None
    worksheet: str | None = None
    samples_worksheet: str | None = None
    samples_in: str | None = None
    decimal: str | None = None
    zeros: str | None = None
    rank: str | None = None
    sample_column: str | None = None
    feature_column: str | None = None
    class_column: str | None = None
    outcome_column: str | None = None
    time_column: str | None = None
    event_column: str | None = None
    start_column: str | None = None
    event_value: str | None = None
    time_unit: str | None = None
    date_order: str | None = None
    missing_values: Sequence[str] = ()
    subject_column: str | None = None
    batch_column: str | None = None
    order_column: str | None = None
    covariates: Sequence[str] = ()
    classes: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    include: Sequence[str] = ()
    layer_names: Sequence[str] = ()
    file_names: Sequence[str] = ()
    picked_columns: Mapping[str, str] = field(default_factory=dict)
    drop_unmatched: bool = False
    allow_swap: bool = False
    trust_names: bool = False
    qc_variation: float | None = None
    blank_ratio: float | None = None
    memory_limit: float = float("inf")

    def __post_init__(self) -> None:
        """Raise `InputError` for a value that the option doesn't take."""
        for name, choices in CHOICES.items():
            require_choice(name, getattr(self, name) or choices[0], choices)
        for name in ("qc_variation", "blank_ratio"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{mark_option(name)} is {value!r}. Give a number above 0.")

    @property
    def sheet_paths(self) -> "list[Path | DataFrame]":
        """The sample sheets."""
        if self.samples is None:
            return []
        return list(self.samples) if isinstance(self.samples, Sequence) else [self.samples]

    @property
    def outcome_columns(self) -> list[str]:
        """The headings that the user named for the outcome."""
        return [name for option in OUTCOME_OPTIONS if (name := getattr(self, option))]

    @property
    def role_columns(self) -> list[str]:
        """The headings that the user named for the outcome, the design and the covariates."""
        return [*(name for option in COLUMN_OPTIONS if (name := getattr(self, option))), *self.covariates]
