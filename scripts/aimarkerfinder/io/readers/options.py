"""What the user states about the input tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# The options that name one column each.
COLUMN_OPTIONS = ("class_column", "outcome_column", "time_column", "event_column", "subject_column", "batch_column")
# A number from Galaxy's column picker.
COLUMN_NUMBER_PATTERN = re.compile(r"c([1-9]\d*)")
# As the subject or batch column, this turns their detection off.
NO_COLUMN = "none"


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """The reading options, named as their flags are. The readers infer whatever is not given.

    `picked_columns` maps an option such as `class_column` to a column number such as `c3`, where the user gave both
    a number and a heading for it.
    """

    samples: Path | Sequence[Path] | None = None
    annotations: Path | None = None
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
    event_value: str | None = None
    subject_column: str | None = None
    batch_column: str | None = None
    covariates: Sequence[str] = ()
    classes: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    include: Sequence[str] = ()
    layer_names: Sequence[str] = ()
    file_names: Sequence[str] = ()
    picked_columns: Mapping[str, str] = field(default_factory=dict)
    drop_unmatched: bool = False
    trust_names: bool = False
    qc_variation: float | None = None
    blank_ratio: float | None = None

    @property
    def sheet_paths(self) -> list[Path]:
        """The sample sheets."""
        return [self.samples] if isinstance(self.samples, Path) else list(self.samples or ())

    @property
    def outcome_columns(self) -> list[str]:
        """The headings that the user named for the outcome."""
        names = (self.class_column, self.outcome_column, self.time_column, self.event_column)
        return [name for name in names if name]

    @property
    def role_columns(self) -> list[str]:
        """The headings that the user named for the outcome, the subjects, the batches and the covariates."""
        return [*self.outcome_columns, *filter(None, (self.subject_column, self.batch_column)), *self.covariates]
