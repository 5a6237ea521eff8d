"""Build the study design, with the subjects and batches that the options name or that the data reveal."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.data.design import COVARIATE_PREFIX
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.batches import find_batches
from aimarkerfinder.io.readers.fields import (
    BATCH_PATTERN,
    Fields,
    could_be_classes,
    is_missing,
    normalize_cells,
    parse_numbers,
    take_rows,
    unify_spelling,
)
from aimarkerfinder.io.readers.groupings import Grouping, list_field_groupings, list_name_groupings
from aimarkerfinder.io.readers.options import NO_COLUMN
from aimarkerfinder.io.readers.patterns import matches_pattern
from aimarkerfinder.io.readers.replicates import find_replicates
from aimarkerfinder.io.readers.roles import Roles, find_subject_heading
from aimarkerfinder.io.readers.similarity import SampleSimilarity
from aimarkerfinder.io.readers.source import Source
from aimarkerfinder.io.readers.tables import TABLE_FIELD
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True)
class InferredDesign:
    """The design, the roles with the columns that it added, and the slice of the names that gave the subjects."""

    design: StudyDesign
    roles: Roles
    used_headings: list[str]
    subject_pattern: str


def build_design(source: Source, rows: list[int], fields: Fields, roles: Roles, dataset: Dataset) -> InferredDesign:
    """Return the design of `dataset`, whose samples are at `rows` of `source`. `fields` may be given a role."""
    options, log, outcome = source.options, source.log, dataset.get_outcome()
    if not options.subject_column and (heading := find_subject_heading(roles.get_free_fields(fields))):
        roles = roles.add_columns({"subject": heading})
    subjects = _read_complete_column(source, rows, roles, "subject")
    batches = _read_complete_column(source, rows, roles, "batch")
    free_fields = take_rows(
        {name: cells for name, cells in roles.get_free_fields(fields).items() if name not in source.conflicts}, rows
    )
    similarity = SampleSimilarity.from_values(dataset.values, outcome.strata)
    name_groupings = list(list_name_groupings(dataset.sample_ids))
    classes = outcome.classes if isinstance(outcome, CategoricalOutcome) else None
    used_groupings: list[Grouping] = []

    if not options.batch_column:
        used_groupings = find_batches(similarity, free_fields, name_groupings, outcome.strata if classes else None)
        if used_groupings and used_groupings[0].heading:
            roles = roles.add_columns({"batch": used_groupings[0].heading})
        if used_groupings and matches_pattern(BATCH_PATTERN, used_groupings[0].heading):
            batches = _read_complete_column(source, rows, roles, "batch")
        elif used_groupings:
            columns = [unify_spelling(grouping.labels, log) for grouping in used_groupings]
            batches = [" / ".join(labels) for labels in zip(*columns, strict=True)]
            log.decide(
                "study",
                f"The {len(set(batches))} groups given by {' and '.join(g.origin for g in used_groupings)} "
                f"({format_names(sorted(set(batches)), 3)}) are treated as batches. If they are not, set "
                f"{mark_option('batch_column')} to another column or to '{NO_COLUMN}'.",
            )

    if (
        TABLE_FIELD in free_fields
        and classes
        and len(set(zip(free_fields[TABLE_FIELD], classes, strict=True))) == len(set(free_fields[TABLE_FIELD]))
    ):
        log.cautions.append(
            "The tables were joined, and no table holds several classes. Any difference in how the tables were "
            "measured or processed passes for a difference between the classes."
        )

    subject_pattern = ""
    if not options.subject_column:
        used_headings = [grouping.heading for grouping in used_groupings]
        free_fields = {name: cells for name, cells in free_fields.items() if name not in used_headings}
        has_repeats = bool(subjects) and len(set(subjects or ())) < len(rows)
        candidates = [*list_field_groupings(free_fields, dataset.sample_ids), *([] if has_repeats else name_groupings)]
        if batches:
            similarity = similarity.adjust_for(Grouping(batches).indices)
        replicates = find_replicates(similarity, candidates, classes, subjects or dataset.sample_ids)
        if replicates.evidence:
            subjects, (grouping, _) = replicates.subjects, replicates.evidence[-1]
            subject_pattern = grouping.name_slice
            used_groupings += [grouping for grouping, _ in replicates.evidence]
            if grouping.heading:
                roles = Roles(roles.columns | {"subject": grouping.heading}, roles.covariates)
            log.decide("study", _describe_replicates(dataset.sample_ids, subjects, *replicates.evidence[0]))

    design = StudyDesign(subjects, batches, read_covariates(source, rows, roles.covariates))
    used_headings = [*roles.headings, *(grouping.heading for grouping in used_groupings)]
    return InferredDesign(design, roles, used_headings, subject_pattern)


def read_covariates(source: Source, rows: list[int], headings: list[str]) -> Fields:
    """Return the covariates of the samples at `rows`, by name, and report their missing values."""
    covariates, decimal = {}, source.options.decimal
    for heading in headings:
        cells = [source.get_field(heading)[row] for row in rows]
        numbers = parse_numbers(cells, decimal)
        texts = [cells[index] for index in np.flatnonzero(np.isinf(numbers))]
        if np.isfinite(numbers).sum() > len(texts) > 0 and not could_be_classes(cells):
            raise InputError(
                f"the covariate '{heading}' holds numbers, but also {format_names(texts)}. Write numbers, or NA."
            )
        name = heading[len(COVARIATE_PREFIX) :] if heading.lower().startswith(COVARIATE_PREFIX) else heading
        covariates[name] = normalize_cells(cells, decimal, source.log)
        if missing_count := covariates[name].count(""):
            source.log.cautions.append(f"The covariate '{name}' is missing in {missing_count} of {len(rows)} samples.")
    return covariates


def _read_complete_column(source: Source, rows: list[int], roles: Roles, role: str) -> list[str] | None:
    if (heading := roles.columns.get(role)) is None:
        return None
    cells = unify_spelling([source.get_field(heading)[row] for row in rows], source.log)
    for row, cell in zip(rows, cells, strict=True):
        if is_missing(cell):
            raise InputError(
                f"sample '{source.sample_ids[row]}' has no {role} in column '{heading}'. Fill it in, or leave the "
                f"column out ({mark_option('exclude')})."
            )
    return cells


def _describe_replicates(sample_ids: list[str], subjects: list[str], grouping: Grouping, correlation: float) -> str:
    example = min(subject for subject, size in Counter(subjects).items() if size > 1)
    members = sorted(name for name, subject in zip(sample_ids, subjects, strict=True) if subject == example)
    return (
        f"The {len(sample_ids)} samples are treated as {len(set(subjects))} subjects, found from {grouping.origin}: "
        f"samples such as {format_names(members, 3)} are far more alike than others of their class (correlation "
        f"{correlation:.2f}). If that is wrong, set {mark_option('subject_column')} to another column or to "
        f"'{NO_COLUMN}'."
    )
