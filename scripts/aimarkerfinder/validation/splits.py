"""The jobs of a validation: the samples that each holds out, under the true outcome or a permuted one."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset, Outcome, SampleStructure, StudyDesign
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.stats.permutation import draw_permutations
from aimarkerfinder.stats.splitting import assign_folds
from aimarkerfinder.utils.arrays import BoolArray, IntArray
from aimarkerfinder.utils.random import create_rng

# Of each class; of events; or, for a continuous outcome, of distinct values.
MIN_TRAINING_SUBJECTS = 2
DEFAULT_REPEAT_COUNT = 3
# With this many subjects, in all and in each stratum, the split adds little to the sampling error of an estimate.
MIN_SUBJECTS_FOR_ONE_REPEAT, MIN_STRATUM_FOR_ONE_REPEAT = 400, 50


@dataclass(frozen=True, eq=False)
class FoldJob:
    """`permutation` is 0 for the true outcome. `outcome` is that of all samples."""

    permutation: int
    repeat: int
    outcome: Outcome
    test_rows: IntArray


def count_repeats(dataset: Dataset, settings: Settings) -> int:
    """Return the number of repeats: one if batches are held out; else as set, or as the study's size needs."""
    if settings.validate.hold_out == "batches":
        return 1
    is_large = (
        dataset.structure.subject_count >= MIN_SUBJECTS_FOR_ONE_REPEAT
        and dataset.structure.count_subjects(dataset.get_outcome().strata).min() >= MIN_STRATUM_FOR_ONE_REPEAT
    )
    return settings.validate.repeats or (1 if is_large else DEFAULT_REPEAT_COUNT)


def plan_jobs(dataset: Dataset, settings: Settings) -> list[FoldJob]:
    """List the folds of each repeat, and then those of each permutation."""
    outcome, structure = dataset.get_outcome(), dataset.structure
    if settings.validate.hold_out == "batches":
        _require_usable_batches(dataset)
    jobs = [
        job
        for repeat in range(count_repeats(dataset, settings))
        for job in _split(outcome, structure, settings, 0, repeat)
    ]
    for number in range(1, settings.validate.permutations + 1):
        (order,) = draw_permutations(structure, 1, create_rng(settings.seed, f"shuffle {number}"))
        permuted = outcome.take(structure.first_replicates[order][structure.replicates])
        jobs += _split(permuted, structure.take(np.arange(len(structure.subjects)), permuted), settings, number, 0)
    if not outcome.has_classes:
        for job in jobs:
            _require_varying_outcome(job.outcome.take(get_training_rows(structure, job.test_rows)))
    return jobs


def get_training_rows(structure: SampleStructure, test_rows: IntArray) -> IntArray:
    """Return the samples of all subjects that have none among `test_rows`, even in another batch."""
    return np.flatnonzero(~np.isin(structure.subjects, structure.subjects[test_rows]))


def get_batch_names(dataset: Dataset) -> list[str]:
    """Return the batch names, in the order of their indices."""
    return sorted(set(dataset.design.batches or ()))


def find_complete_cases(design: StudyDesign, sample_count: int) -> BoolArray:
    """Flag the samples that have a value for every covariate."""
    return (np.array([*design.covariates.values()], dtype=str).reshape(-1, sample_count) != "").all(axis=0)


def find_shortage(outcome: Outcome, structure: SampleStructure, rows: IntArray) -> str:
    """Name what the samples at `rows` have too few of to fit a model; empty if they suffice."""
    rows = rows[np.unique(structure.replicates[rows], return_index=True)[1]]
    count, description = outcome.count_informative(rows)
    return description if count < MIN_TRAINING_SUBJECTS else ""


def _split(
    outcome: Outcome, structure: SampleStructure, settings: Settings, permutation: int, repeat: int
) -> list[FoldJob]:
    folds = structure.batches
    if settings.validate.hold_out == "subjects":
        rng = create_rng(settings.seed, f"folds {repeat}")
        folds = assign_folds(outcome.strata, structure, settings.validate.folds, rng)
    return [FoldJob(permutation, repeat, outcome, np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]


def _require_varying_outcome(training_outcome: Outcome) -> None:
    if np.ptp(training_outcome.scores) == 0:
        raise InputError(
            "the outcome is the same in all training samples of a fold: too few subjects differ from the rest to "
            "validate a model. Add subjects, or run without validation."
        )


def _require_usable_batches(dataset: Dataset) -> None:
    structure = dataset.structure
    if not structure.batches.any():
        raise InputError(
            f"there are no batches to hold out. Name their column for the reader ({mark_option('batch_column')})."
        )
    for index, name in enumerate(get_batch_names(dataset)):
        rows = get_training_rows(structure, np.flatnonzero(structure.batches == index))
        if shortage := find_shortage(dataset.get_outcome(), structure, rows):
            raise InputError(
                f"without batch '{name}' and its subjects, too few {shortage} are left to train on. Hold out subjects "
                f"instead ({mark_option('hold_out')})."
            )
