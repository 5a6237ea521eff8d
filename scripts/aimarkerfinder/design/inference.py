"""Combine what the user states about the design with what the searches find."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design.batches import combine_batches, find_batches, find_doubtful_batch
from aimarkerfinder.design.evidence import DETECTED, NO_COLUMN, Evidence
from aimarkerfinder.design.groupings import Grouping, slice_names
from aimarkerfinder.design.run_order import find_run_order, format_positions, read_injection_numbers
from aimarkerfinder.design.subjects import find_subject_column, merge_replicates
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True)
class InferredDesign:
    """The `design`, the heading of each role, and those of all columns that entered it.

    `subject_pattern` is the argument of `slice_names` that gave the subjects; empty if the names did not.
    """

    design: StudyDesign
    role_columns: dict[str, str]
    used_headings: list[str]
    subject_pattern: str
    _batch_parts: list[Grouping]

    def describe_controls(self, names: list[str], columns: Mapping[str, list[str]]) -> StudyDesign:
        """Return the batches and the run order of further samples of the same table, such as the QC samples."""
        parts = (
            columns[part.heading] if part.heading else slice_names(names, part.name_slice) for part in self._batch_parts
        )
        batches, heading = combine_batches(list(map(Grouping, parts))), self.role_columns.get("order", "")
        order = Grouping(columns[heading] if heading else read_injection_numbers(names), heading)
        return StudyDesign(
            batches=batches.labels if batches else None, run_order=self.design.run_order and format_positions(order)
        )


def infer_design(
    dataset: Dataset,
    columns: Mapping[str, list[str]],
    log: DecisionLog,
    *,
    subject_column: str | None = None,
    batch_column: str | None = None,
    order_column: str | None = None,
    names: list[str] | None = None,
    technical_headings: Collection[str] = (),
) -> InferredDesign:
    """Add the subjects, batches and run order to the design of `dataset`, and record decisions and questions in `log`.

    Parameters
    ----------
    columns
        The sample columns without another role, spelled as the covariates of a `StudyDesign`.
    subject_column, batch_column, order_column
        A heading in `columns`; `none` for no search; or `detected` to accept the grouping that a question asked about.
    names, technical_headings
        The sample names without directories and file extensions, and the columns that are known to be technical.
    """
    settings = {"subject": subject_column, "batch": batch_column, "order": order_column}
    groupings = {heading: Grouping(cells, heading) for heading, cells in columns.items()}
    evidence = Evidence(dataset, names or dataset.sample_ids, groupings, settings, log)
    found = {role: _take_named_column(evidence, role) for role in settings}
    searched_roles = [role for role, setting in settings.items() if not found[role] and setting != NO_COLUMN]
    if "subject" in searched_roles:
        found["subject"] = find_subject_column(evidence)
    for role in ("subject", "batch"):
        if (grouping := found[role]) and "" in grouping.labels:
            raise InputError(
                f"sample '{dataset.sample_ids[grouping.labels.index('')]}' has no {role} in {grouping.origin}. Fill it "
                f"in, or set {mark_option(f'{role}_column')} to '{NO_COLUMN}'."
            )
    parts = (
        find_batches(evidence, technical_headings) if "batch" in searched_roles else [*filter(None, [found["batch"]])]
    )
    if batches := combine_batches(parts):
        evidence.batches, evidence.similarity = batches.indices, evidence.similarity.adjust_for(batches.indices)
    subjects = merge_replicates(evidence, found["subject"]) if "subject" in searched_roles else found["subject"]
    evidence.subjects = subjects.indices if subjects else evidence.subjects
    if "batch" in searched_roles and (
        batches := combine_batches(parts := parts + find_doubtful_batch(evidence, batches))
    ):
        evidence.batches = batches.indices
    order = find_run_order(evidence) if "order" in searched_roles else found["order"]
    found = {"subject": subjects, "batch": batches, "order": order}
    design = replace(
        dataset.design,
        subjects=subjects.labels if subjects else None,
        batches=batches.labels if batches else None,
        run_order=format_positions(order) if order else None,
    )
    role_columns = {role: grouping.heading for role, grouping in found.items() if grouping and grouping.heading}
    used_headings = [heading for heading in columns if heading not in evidence.columns]
    return InferredDesign(design, role_columns, used_headings, subjects.name_slice if subjects else "", parts)


def _take_named_column(evidence: Evidence, role: str) -> Grouping | None:
    if (heading := evidence.settings[role]) in evidence.columns and heading != NO_COLUMN:
        return evidence.accept(role, evidence.columns[str(heading)], "")
    if heading not in (None, NO_COLUMN, DETECTED):
        raise InputError(
            f"there is no column '{heading}' for {mark_option(f'{role}_column')}. The columns without a role are "
            f"{format_names(evidence.columns) or 'none'}."
        )
    return None
