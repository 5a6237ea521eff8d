"""Join the parts of a validation. One that ran whole is a single part."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.compatibility import require_same_cohort
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.validation.pooling import FoldPool
from aimarkerfinder.validation.results import Validation, ValidationShard
from aimarkerfinder.validation.splits import find_complete_cases, get_batch_names, plan_jobs


def require_same_model(fitted: FittedPipeline, validation: ValidationShard | Validation) -> None:
    """Raise `InputError` unless `validation` is that of `fitted`."""
    actual = validation.fingerprint, validation.markers, replace(validation.settings, validate=fitted.settings.validate)
    if actual != (fitted.fingerprint, fitted.markers, fitted.settings):
        raise InputError("the validation is of another model. Give the model that was validated.")


def merge_shards(dataset: Dataset, fitted: FittedPipeline, shards: Sequence[ValidationShard]) -> Validation:
    """Join all `shards` of one validation of `fitted`, given in any order."""
    dataset, shards = dataset.sort(), sorted(shards, key=lambda shard: shard.number)
    require_same_cohort(dataset.fingerprint, fitted.fingerprint, "model")
    _require_complete(fitted, shards)
    settings, subjects = shards[0].settings, dataset.structure.subjects
    jobs = plan_jobs(dataset, settings)
    if [len(shard.folds) for shard in shards] != [len(jobs[index :: len(shards)]) for index in range(len(shards))]:
        raise InputError(f"the parts don't hold the {len(jobs)} folds of this validation. Run them again.")
    pools = []
    for _, group in itertools.groupby(range(len(jobs)), key=lambda index: jobs[index].permutation):
        indices = list(group)
        folds = [shards[index % len(shards)].folds[index // len(shards)] for index in indices]
        pools.append(FoldPool(folds, jobs[indices[0]].outcome, subjects, fitted.model.link))
    return Validation(
        settings=settings,
        fingerprint=dataset.fingerprint,
        markers=fitted.markers,
        sample_ids=dataset.sample_ids,
        outcome=dataset.get_outcome(),
        subjects=subjects,
        has_covariates=find_complete_cases(dataset.design, len(subjects)),
        fold_batches=get_batch_names(dataset) if settings.validate.hold_out == "batches" else [],
        folds=list(pools[0].folds),
        permuted_scores=[pool.compute_permutation_statistic() for pool in pools[1:]],
    )


def _require_complete(fitted: FittedPipeline, shards: Sequence[ValidationShard]) -> None:
    for shard in shards:
        require_same_model(fitted, shard)
    settings, shard_count = shards[0].settings, shards[0].shard_count
    if any((shard.settings, shard.shard_count) != (settings, shard_count) for shard in shards):
        raise InputError("the parts were run with different settings. Give the parts of one validation.")
    numbers = [shard.number for shard in shards]
    if len(numbers) != shard_count or numbers != list(range(1, shard_count + 1)):
        raise InputError(f"the validation has {shard_count} parts, and these are numbers {numbers}. Give each once.")
