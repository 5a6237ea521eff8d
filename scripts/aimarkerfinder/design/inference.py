"""Combine what the user states about the design with what the searches find."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design.batches import find_batches, find_doubtful_batch
from aimarkerfinder.design.evidence import DETECTED, NO_COLUMN, Evidence
from aimarkerfinder.design.groupings import Grouping, slice_names
from aimarkerfinder.design.run_order import find_run_order, parse_positions, read_injection_numbers
from aimarkerfinder.design.subjects import find_subject_column, merge_replicates
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names

UNKNOWN_BATCH = "unknown"


@dataclass(frozen=True)
class InferredDesign:
    """The result of `infer_design`.

    Attributes
    ----------
    role_columns
        The heading of the column that has each role: `subject`, `batch` or `order`.
    used_headings
        The headings of all columns that entered `design`.
    subject_pattern
        The argument of `slice_names` that gave the subjects; empty if the names did not.
    """

    design: StudyDesign
    role_columns: dict[str, str]
    used_headings: list[str]
    subject_pattern: str
    _batch_parts: list[Grouping]

    def describe_controls(self, names: list[str], columns: Mapping[str, list[str]]) -> StudyDesign:
        """Return the batches and the run order of further samples of the same table, such as the QC samples.

        `names` and `columns` are as in `infer_design`.
        """
        parts = [
            Grouping(columns[part.heading] if part.heading else slice_names(names, part.name_slice))
            for part in self._batch_parts
        ]
        batches, heading = _combine_batches(parts), self.role_columns.get("order")
        order = Grouping(columns[heading], heading) if heading else Grouping(read_injection_numbers(names))
        return StudyDesign(
            batches=batches.labels if batches else None, run_order=self.design.run_order and _format_positions(order)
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
        The sample columns without another role: a cell per sample, with numbers in Python's spelling and an empty cell
        for a missing value.
    subject_column, batch_column, order_column
        A heading in `columns`; `none` for no search; or `detected` to accept the grouping that a question asked about.
    names
        The sample names without directories and file extensions; by default the sample ids.
    technical_headings
        The columns that are known to be technical, such as the file that each sample came from.
    """
    groupings = {heading: Grouping(cells, heading) for heading, cells in columns.items()}
    evidence = Evidence(dataset, groupings, names or dataset.sample_ids, log)
    subjects = _take_named_column(evidence, "subjects", "subject_column", subject_column)
    batches = _take_named_column(evidence, "batches", "batch_column", batch_column)
    order = _take_named_column(evidence, "run order", "order_column", order_column)
    searches_subjects = not subjects and subject_column in (None, DETECTED)
    searches_batches = not batches and batch_column in (None, DETECTED)

    if searches_subjects and (subjects := find_subject_column(evidence)):
        _assign_role(evidence, "subjects", "subject_column", subjects, "its heading says so, and it holds identifiers")
    _require_complete_column(dataset, subjects, "subject")
    _require_complete_column(dataset, batches, "batch")
    parts = find_batches(evidence, technical_headings) if searches_batches else list(filter(None, [batches]))
    for part in parts if searches_batches else ():
        _assign_role(evidence, "batches", "batch_column", part, _describe_groups(part))
    if batches := _combine_batches(parts):
        evidence.similarity = evidence.similarity.adjust_for(batches.indices)
    if searches_subjects and (subjects := merge_replicates(evidence, subjects, subject_column == DETECTED)):
        groupings.pop(subjects.heading, None)

    subject_indices = subjects.indices if subjects else np.arange(len(dataset.sample_ids))
    if searches_batches:
        doubtful = find_doubtful_batch(evidence, _get_batch_indices(batches, dataset), subject_indices)
        if doubtful and batch_column == DETECTED:
            _assign_role(evidence, "batches", "batch_column", doubtful, _describe_groups(doubtful))
            batches = _combine_batches(parts := [*parts, doubtful])
        elif doubtful:
            question = (
                f"The outcome differs between {_describe_groups(doubtful)} in {doubtful.origin}. Were they collected, "
                "prepared or measured separately, as batches?"
            )
            evidence.ask("batches", "batch_column", doubtful, question, batches)
    if order_column is None and (
        order := find_run_order(evidence, _get_batch_indices(batches, dataset), subject_indices)
    ):
        _assign_role(evidence, "run order", "order_column", order, "drift along it is adjusted for, within each batch")

    design = replace(
        dataset.design,
        subjects=subjects.labels if subjects else None,
        batches=batches.labels if batches else None,
        run_order=_format_positions(order) if order else None,
    )
    roles = {"subject": subjects, "batch": batches, "order": order}
    return InferredDesign(
        design,
        {role: grouping.heading for role, grouping in roles.items() if grouping and grouping.heading},
        [heading for heading in columns if heading not in groupings],
        subjects.name_slice if subjects else "",
        parts,
    )


def _take_named_column(evidence: Evidence, topic: str, option: str, heading: str | None) -> Grouping | None:
    if heading is None or heading == NO_COLUMN or (heading == DETECTED and heading not in evidence.columns):
        return None
    if not (grouping := evidence.columns.get(heading)):
        raise InputError(
            f"there is no column '{heading}' for {mark_option(option)}. The columns without a role are "
            f"{format_names(evidence.columns) or 'none'}."
        )
    _assign_role(evidence, topic, option, grouping, "")
    return grouping


def _assign_role(evidence: Evidence, topic: str, option: str, grouping: Grouping, reason: str) -> None:
    evidence.columns.pop(grouping.heading, None)
    evidence.log.decide(topic, grouping.origin, reason, option)


def _describe_groups(grouping: Grouping) -> str:
    return f"the {len(grouping.levels)} groups {format_names(sorted(grouping.levels), 3)}"


def _require_complete_column(dataset: Dataset, grouping: Grouping | None, role: str) -> None:
    if grouping and "" in grouping.labels:
        raise InputError(
            f"sample '{dataset.sample_ids[grouping.labels.index('')]}' has no {role} in {grouping.origin}. Fill it in, "
            f"or set {mark_option(f'{role}_column')} to '{NO_COLUMN}'."
        )


def _combine_batches(parts: list[Grouping]) -> Grouping | None:
    labels = [
        " / ".join(cell or UNKNOWN_BATCH for cell in cells) for cells in zip(*(p.labels for p in parts), strict=True)
    ]
    return Grouping(labels, parts[0].heading) if parts else None


def _get_batch_indices(batches: Grouping | None, dataset: Dataset) -> IntArray:
    return batches.indices if batches else np.zeros(len(dataset.sample_ids), dtype=np.int64)


def _format_positions(order: Grouping) -> list[str]:
    if (positions := parse_positions(order.labels)) is None:
        raise InputError(
            f"{order.origin} is no run order ({mark_option('order_column')}): it has "
            f"{format_names(sorted(order.levels), 3)}. Write numbers, or times such as 2024-03-11 14:05."
        )
    return [f"{position:.15g}" if np.isfinite(position) else "" for position in positions]
