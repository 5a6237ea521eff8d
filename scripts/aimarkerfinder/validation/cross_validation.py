"""Repeat the pipeline, from the raw values, on the training samples of each fold."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.pipeline.compatibility import require_same_cohort
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.screening import estimate_fit_bytes
from aimarkerfinder.pipeline.train import count_batched_folds
from aimarkerfinder.utils.memory import plan_workers
from aimarkerfinder.utils.parallel import parallel_map
from aimarkerfinder.utils.progress import track_progress
from aimarkerfinder.validation.folds import FoldEvaluator
from aimarkerfinder.validation.results import Fold, ValidationShard
from aimarkerfinder.validation.splits import FoldJob, count_repeats, plan_jobs

FOLD_OVERHEAD_BYTES = 150 * 2**20
FOLD_MODULES = ("aimarkerfinder.nn.training", "aimarkerfinder.nn.kan_training", "aimarkerfinder.models.tree_fitting")


def run_shard(
    dataset: Dataset,
    fitted: FittedPipeline,
    settings: Settings,
    resources: Resources,
    shard: tuple[int, int] = (1, 1),
    is_chosen_elsewhere: bool = False,
) -> ValidationShard:
    """Run one part of the jobs that validate `fitted`. The results don't depend on `resources` or on the parts.

    Parameters
    ----------
    shard
        The part's number, from 1, and the number of parts.
    is_chosen_elsewhere
        The user's statement that their own list of features is independent of these samples.
    """
    dataset, (number, shard_count) = dataset.sort(), shard
    require_same_cohort(dataset.fingerprint, fitted.fingerprint, "model")
    _require_repeatable(fitted, is_chosen_elsewhere)
    require_supported_baselines(dataset, settings)
    settings = settings.override(repeats=count_repeats(dataset, settings))
    jobs = plan_jobs(dataset, settings)[number - 1 :: shard_count]
    listed_features = None if fitted.panel else fitted.markers
    evaluator = FoldEvaluator(dataset, _create_fold_settings(settings, fitted), listed_features, resources)
    folds = list(track_progress(_run_jobs(evaluator, jobs), "Validating", len(jobs)))
    return ValidationShard(settings, dataset.fingerprint, fitted.markers, number, shard_count, folds)


def require_supported_baselines(dataset: Dataset, settings: Settings) -> None:
    """Raise `InputError` if `settings` ask for the paper's baselines, and the outcome has no classes."""
    if settings.validate.baselines in ("paper", "all") and not dataset.get_outcome().has_classes:
        raise InputError(
            f"the baselines '{settings.validate.baselines}' are classifiers, and this outcome has no classes. Set "
            f"{mark_option('baselines')} to 'usual'."
        )


def _require_repeatable(fitted: FittedPipeline, is_chosen_elsewhere: bool) -> None:
    if fitted.panel is None and not is_chosen_elsewhere:
        raise InputError(
            "this model uses your own list of features. If the list was chosen on these samples, any estimate would "
            f"be optimistic. If it was chosen on other samples, say so ({mark_option('chosen_elsewhere')})."
        )
    if fitted.panel and not fitted.panel.is_repeatable:
        raise InputError(
            "this model's markers were selected by an earlier release, whose method this one can't repeat inside the "
            "folds. Select again with this release, and validate that model. The old model still predicts and reports."
        )


def _create_fold_settings(settings: Settings, fitted: FittedPipeline) -> Settings:
    """Give all folds the final model's positive class or horizon."""
    # The signal test judges the final panel only: gating the folds too would understate its performance.
    return settings.override(significance=1, panels=1, **fitted.model.link.get_fixed_settings())


def _run_jobs(evaluator: FoldEvaluator, jobs: list[FoldJob]) -> Iterator[Fold]:
    """Train on the CPU in worker processes; or on the GPU in batches, with the workers for the baselines."""
    # Imported before the workers are forked, so that they share the libraries and the memory plan counts them.
    for module_name in FOLD_MODULES:
        import_module(module_name)
    dataset, resources = evaluator.dataset, evaluator.resources
    # A fold copies its held-out samples, and shares the rest of the table.
    test_bytes = max((len(job.test_rows) for job in jobs), default=0) * dataset.values[0].nbytes
    value_bytes = test_bytes + estimate_fit_bytes(dataset, evaluator.settings)
    worker_count, worker_bytes = plan_workers(
        min(resources.thread_count, len(jobs)),
        value_bytes + FOLD_OVERHEAD_BYTES,
        resources.memory_bytes,
        "validating one fold",
    )
    batch_size = count_batched_folds(evaluator.settings, resources, len(dataset.feature_ids))
    if batch_size == 1:
        if worker_count > 1:
            worker_resources = replace(
                resources, thread_count=resources.thread_count // worker_count, memory_bytes=worker_bytes
            )
            evaluator = replace(evaluator, resources=worker_resources)
        yield from parallel_map(evaluator.run_job, jobs, worker_count)
        return
    # A batch holds the training sets of all its folds.
    batch_size = plan_workers(batch_size, value_bytes, resources.memory_bytes, "validating one fold")[0]
    for _, group in itertools.groupby(jobs, key=lambda job: bool(job.permutation)):
        for batch in itertools.batched(group, batch_size):  # noqa: B911 - `strict` needs Python 3.13.
            yield from parallel_map(evaluator.evaluate_fold, evaluator.train_folds(batch), worker_count, trains=False)
