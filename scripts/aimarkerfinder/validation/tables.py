"""The result tables of a validation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from aimarkerfinder.analysis.intervals import Estimate, compute_wilson_limits
from aimarkerfinder.data import Dataset
from aimarkerfinder.models.links import Link
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import BoolArray, IntArray
from aimarkerfinder.validation.diagnostics import Diagnostics, compute_diagnostics
from aimarkerfinder.validation.held_out import count_folds, tabulate_held_out
from aimarkerfinder.validation.metrics import PrimaryScore, estimate_difference, estimate_for_new_batch, get_metrics
from aimarkerfinder.validation.pooling import FoldPool
from aimarkerfinder.validation.results import COVARIATE_MODELS, FORMULA, LAYER_PREFIX, Validation
from aimarkerfinder.validation.scoring import ScoredPredictions

COMPLETE_CASE_FORMULA = "formula_complete_cases"
BATCH_PREFIX = "batch:"
PERFORMANCE_COLUMNS = ["model", "metric", *Estimate._fields, "note"]
# The models that use no selected marker, and therefore exist without a panel.
PANEL_FREE_MODELS = ("lasso", "best_single_feature", "covariates_only", "rfe", "boruta", "svm_embedding")
PANEL_FREE_SUFFIX = "_all_features"
NO_PANEL_NOTE = "no such model: the panel is empty, and each fold used its best candidates"
NEW_BATCH_NOTE = "the interval is for a new batch"
WITHIN_BATCHES_SUFFIX = "_within_batches"
BATCH_SIGNIFICANCE = 0.05
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class ValidationResults:
    """The tables of `validation`, each computed on first use.

    Attributes
    ----------
    link
        That of the validated model.
    batch_indices : (sample_count,)
        Given if the outcome differs between the batches, so that the models are also compared within them.
    layer_masks
        For each layer that some samples lack, whether each sample has it.
    """

    validation: Validation
    link: Link
    batch_indices: IntArray | None = None
    layer_masks: dict[str, BoolArray] = field(default_factory=dict)

    @property
    def primary_metric(self) -> str:
        """The name of the metric by which models are compared."""
        return get_metrics(self.validation.outcome).primary_name

    @property
    def chance_value(self) -> float:
        """The primary metric's value without a signal."""
        return get_metrics(self.validation.outcome).chance_value

    @property
    def fold_count(self) -> int:
        """The number of folds in one repeat."""
        return count_folds(self.validation)

    @property
    def model_names(self) -> list[str]:
        """The names of `models`."""
        return list(self.models)

    @cached_property
    def models(self) -> dict[str, ScoredPredictions]:
        """The models that every fold could fit, each on the samples that have its covariates or its layer."""
        folds = self.validation.folds
        names = [name for name in folds[0].models if all(name in fold.models for fold in folds)]
        models = {name: self._pool.score([fold.models[name] for fold in folds]) for name in names}
        if not self.validation.has_covariates.all() and models.keys() >= set(COVARIATE_MODELS):
            models[COMPLETE_CASE_FORMULA] = models[FORMULA]
        return {name: self._restrict_samples(scored, name) for name, scored in models.items()}

    @cached_property
    def performance(self) -> pd.DataFrame:
        """Each model's metrics, and the formula's in each held-out batch, in `PERFORMANCE_COLUMNS`."""
        rows: list[tuple[object, ...]] = []
        for name in self.models:
            for metric, estimate in self._estimate_model(name).items():
                rows.append((name, metric, *estimate, self._get_note(name, metric)))
        for batch, _, metric, *estimate, note in self.batches.itertuples(index=False):
            rows.append((BATCH_PREFIX + batch, metric, *estimate, note or self._get_note(FORMULA)))
        return pd.DataFrame(rows, columns=PERFORMANCE_COLUMNS)

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Every held-out prediction."""
        models = {name: scored for name, scored in self.models.items() if name != COMPLETE_CASE_FORMULA}
        return tabulate_held_out(self.validation, models)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Each model's confusion matrix; see `tabulate_confusion`."""
        return tabulate_confusion(self.models, self.validation.settings.validate.repeats)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """Each ranking's performance at the panel sizes that every fold reached."""
        rows, folds, metrics = [], self.validation.folds, get_metrics(self.validation.outcome)
        for ranking in folds[0].curves:
            for size in sorted(set.intersection(*(set(fold.curves[ranking]) for fold in folds))):
                scored = self._pool.score([fold.curves[ranking][size] for fold in folds])
                score = metrics.compute_primary(scored)
                estimates = [(metrics.primary_name, score and score.estimate), next(metrics.compute_secondary(scored))]
                rows += [(ranking, size, metric, *estimate) for metric, estimate in estimates if estimate]
        return pd.DataFrame(rows, columns=["ranking", "size", "metric", *Estimate._fields])

    @cached_property
    def batches(self) -> pd.DataFrame:
        """The formula's metrics in each held-out batch. `note` says why a batch has no primary metric."""
        rows, formula = [], self.models[FORMULA]
        for index, batch in enumerate(self.validation.fold_batches):
            scored = formula.take(np.flatnonzero(formula.folds == index))
            score = get_metrics(scored.outcome).compute_primary(scored)
            estimates = {self.primary_metric: Estimate(np.nan)} | _estimate_metrics(scored, score)
            note = "" if score else _explain_missing_score(scored)
            rows += [(batch, len(scored.folds), metric, *estimate, note) for metric, estimate in estimates.items()]
        return pd.DataFrame(rows, columns=["batch", "samples", "metric", *Estimate._fields, "note"])

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The formula's curves."""
        return compute_diagnostics(self.models[FORMULA], self.validation.settings.validate.target_precision)

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """The proportion of the folds that selected each feature, in descending order."""
        counts = Counter(name for fold in self.validation.folds for name in fold.markers)
        return {name: count / len(self.validation.folds) for name, count in counts.most_common()}

    def get_estimate(self, model: str, metric: str) -> Estimate | None:
        """Return a row of `performance`, or None if there is none."""
        return self._estimates.get((model, metric))

    @cached_property
    def _pool(self) -> FoldPool:
        validation = self.validation
        prevalence = validation.settings.classify.prevalence
        return FoldPool(validation.folds, validation.outcome, validation.subjects, self.link, prevalence)

    @cached_property
    def _primary_scores(self) -> dict[str, PrimaryScore | None]:
        return {name: get_metrics(scored.outcome).compute_primary(scored) for name, scored in self.models.items()}

    @cached_property
    def _estimates(self) -> dict[tuple[str, str], Estimate]:
        rows = self.performance.itertuples(index=False)
        return {(model, metric): Estimate(*estimate) for model, metric, *estimate, _ in rows}

    @cached_property
    def _stratified_scores(self) -> dict[str, PrimaryScore | None]:
        return {name: self._score_within_batches(scored) for name, scored in self.models.items()}

    def _score_within_batches(self, scored: ScoredPredictions) -> PrimaryScore | None:
        if self.batch_indices is None:
            return None
        return get_metrics(scored.outcome).compute_primary(replace(scored, strata=self.batch_indices[scored.samples]))

    def _get_sample_mask(self, name: str) -> BoolArray | None:
        """Return the samples on which the model `name` is scored; None for all."""
        if name in (*COVARIATE_MODELS, COMPLETE_CASE_FORMULA):
            return None if self.validation.has_covariates.all() else self.validation.has_covariates
        return self.layer_masks.get(name.removeprefix(LAYER_PREFIX)) if name.startswith(LAYER_PREFIX) else None

    def _restrict_samples(self, scored: ScoredPredictions, name: str) -> ScoredPredictions:
        mask = self._get_sample_mask(name)
        return scored if mask is None else scored.take(np.flatnonzero(mask[scored.samples]))

    def _estimate_model(self, name: str) -> dict[str, Estimate]:
        """Return a model's metrics, its mean number of features, and its differences to the formula."""
        validation, scored, primary = self.validation, self.models[name], self.primary_metric
        metrics, is_formula = get_metrics(scored.outcome), name in (FORMULA, COMPLETE_CASE_FORMULA)
        estimates = _estimate_metrics(scored, self._primary_scores[name])
        if validation.fold_batches and primary in estimates:
            batches = (scored.take(np.flatnonzero(scored.folds == fold)) for fold in np.unique(scored.folds))
            values = [score.estimate.value for score in map(metrics.compute_primary, batches) if score]
            estimates[primary] = estimate_for_new_batch(estimates[primary], values, metrics.is_proportion)
        counts = [fold.models[FORMULA if is_formula else name].feature_count for fold in validation.folds]
        estimates["features"] = Estimate(float(np.mean(counts)))
        formula = self._restrict_samples(self.models[FORMULA], name)
        for metric, scores, compute_score in (
            (primary, self._primary_scores, metrics.compute_primary),
            (primary + WITHIN_BATCHES_SUFFIX, self._stratified_scores, self._score_within_batches),
        ):
            if score := scores[name]:
                estimates.setdefault(metric, score.estimate)
                reference = scores[FORMULA] if formula is self.models[FORMULA] else compute_score(formula)
                if reference and not is_formula:
                    estimates[f"{metric}_difference"] = estimate_difference(scored, score, reference)
        if name == FORMULA and validation.permuted_scores:
            observed = replace(self._pool, folds=validation.folds[: self.fold_count]).compute_permutation_statistic()
            is_as_high = np.r_[observed, validation.permuted_scores] >= observed - TIE_TOLERANCE
            estimates["permutation_p"] = Estimate(float(is_as_high.mean()))
        return estimates

    def _get_note(self, name: str, metric: str = "") -> str:
        notes = []
        if not (self.validation.markers or name in PANEL_FREE_MODELS or name.endswith(PANEL_FREE_SUFFIX)):
            notes.append(NO_PANEL_NOTE)
        if (mask := self._get_sample_mask(name)) is not None:
            requirement = "the layer" if name.startswith(LAYER_PREFIX) else "all covariates"
            notes.append(f"on the {mask.sum()} samples that have {requirement}")
        if self.validation.fold_batches and metric == self.primary_metric:
            notes.append(NEW_BATCH_NOTE)
        return "; ".join(notes)


def compute_validation_results(
    validation: Validation, fitted: FittedPipeline, dataset: Dataset | None = None
) -> ValidationResults:
    """Return the tables of `validation`, which is that of `fitted`. `dataset` gives the samples' batches and layers."""
    if dataset is None:
        return ValidationResults(validation, fitted.model.link)
    rows = pd.Index(dataset.sample_ids).get_indexer(validation.sample_ids)
    is_stratified = not validation.fold_batches and _test_batch_association(dataset) <= BATCH_SIGNIFICANCE
    masks = zip(dataset.layer_names, dataset.has_layer[rows].T, strict=True)
    return ValidationResults(
        validation,
        fitted.model.link,
        dataset.structure.batches[rows] if is_stratified else None,
        {layer: mask for layer, mask in masks if not mask.all()},
    )


def _test_batch_association(dataset: Dataset) -> float:
    """Return the p-value of the score test of the outcome against the batch; for classes, Pearson's chi-square."""
    rows = dataset.structure.first_replicates
    batches = np.unique(dataset.structure.batches[rows], return_inverse=True)[1]
    basis = Residualizer.from_columns(dataset.get_outcome().scores[rows]).basis
    statistic = len(rows) * np.bincount(batches) @ (compute_group_means(basis, batches) ** 2).sum(axis=1)
    return float(chdtrc(batches.max() * basis.shape[1], statistic)) if batches.any() else 1.0


def tabulate_performance(models: Mapping[str, ScoredPredictions]) -> pd.DataFrame:
    """Return the metrics of each of `models`, with their differences to the first, in `PERFORMANCE_COLUMNS`."""
    rows, scores = [], []
    for name, scored in models.items():
        metrics = get_metrics(scored.outcome)
        scores.append(score := metrics.compute_primary(scored))
        estimates = _estimate_metrics(scored, score)
        if len(scores) > 1 and score and scores[0]:
            estimates[f"{metrics.primary_name}_difference"] = estimate_difference(scored, score, scores[0])
        rows += [(name, metric, *estimate, "") for metric, estimate in estimates.items()]
    return pd.DataFrame(rows, columns=PERFORMANCE_COLUMNS)


def tabulate_confusion(models: Mapping[str, ScoredPredictions], repeat_count: int = 1) -> pd.DataFrame:
    """Count the predicted classes. `samples` is the mean over the repeats, and `share` is within the true class."""
    rows = []
    for name, scored in models.items():
        class_names = scored.link.get_class_names()
        for label in np.unique(scored.labels) if class_names else ():
            is_member = scored.labels == label
            counts = np.bincount(scored.predicted_labels[is_member], minlength=len(class_names))
            proportions = counts / counts.sum()
            limits = compute_wilson_limits(proportions, scored.count_subjects(is_member) / scored.variance_factor)
            cells = zip(class_names, counts / repeat_count, proportions, *limits, strict=True)
            rows += [(name, class_names[label], *cell) for cell in cells]
    return pd.DataFrame(rows, columns=["model", "class", "predicted", "samples", "share", "low", "high"])


def _estimate_metrics(scored: ScoredPredictions, score: PrimaryScore | None) -> dict[str, Estimate]:
    metrics = get_metrics(scored.outcome)
    estimates = [(metrics.primary_name, score and score.estimate), *metrics.compute_secondary(scored)]
    return {metric: estimate for metric, estimate in estimates if estimate}


def _explain_missing_score(scored: ScoredPredictions) -> str:
    if scored.outcome.has_classes:
        return f"only class '{scored.outcome.class_names[0]}'"
    return "too few samples with different outcomes"
