"""The result tables of a validation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.intervals import Estimate, compute_wilson_limits
from aimarkerfinder.models.links import ClassLink, Link
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.validation.diagnostics import Diagnostics, compute_diagnostics
from aimarkerfinder.validation.held_out import count_folds, tabulate_held_out
from aimarkerfinder.validation.metrics import get_metrics
from aimarkerfinder.validation.metrics.base import PrimaryScore, estimate_difference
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
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class ValidationResults:
    """The tables of `validation`, each computed on first use. `link` is that of the validated model."""

    validation: Validation
    link: Link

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
        """The models that every fold could fit. Those with covariates are scored on the samples that have them."""
        folds = self.validation.folds
        names = [name for name in folds[0].models if all(name in fold.models for fold in folds)]
        models = {name: self._pool.score([fold.models[name] for fold in folds]) for name in names}
        if not self.validation.has_covariates.all() and models.keys() >= set(COVARIATE_MODELS):
            rows = np.flatnonzero(self.validation.has_covariates[self._pool.rows])
            models |= {name: models[name].take(rows) for name in COVARIATE_MODELS}
            models[COMPLETE_CASE_FORMULA] = models[FORMULA].take(rows)
        return models

    @cached_property
    def performance(self) -> pd.DataFrame:
        """Each model's metrics, and the formula's in each held-out batch, in `PERFORMANCE_COLUMNS`."""
        rows: list[tuple[object, ...]] = []
        for name, scored in self.models.items():
            estimates = _estimate_metrics(scored, self._primary_scores[name]) | self._compare_model(name)
            rows += [(name, metric, *estimate, self._get_note(name)) for metric, estimate in estimates.items()]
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
    def layers(self) -> pd.DataFrame:
        """The primary metric of each layer alone, and its `gain` when it is added to the best layer."""
        scores = {
            name.removeprefix(LAYER_PREFIX): score
            for name, score in self._primary_scores.items()
            if name.startswith(LAYER_PREFIX) and score
        }
        best, rows = max(scores, key=lambda layer: scores[layer].estimate.value, default=""), []
        for layer, score in scores.items():
            gain = Estimate(np.nan)
            if layer != best:
                first, second = sorted([layer, best])
                scored = self._pool.score([fold.layer_pairs[first][second] for fold in self.validation.folds])
                if together := get_metrics(scored.outcome).compute_primary(scored):
                    gain = estimate_difference(scored, together, scores[best])
            rows.append((layer, layer == best, *score.estimate, *gain))
        return pd.DataFrame(rows, columns=["layer", "is_best", *Estimate._fields, "gain", "gain_low", "gain_high"])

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

    def _is_on_complete_cases(self, name: str) -> bool:
        return COMPLETE_CASE_FORMULA in self.models and name in (*COVARIATE_MODELS, COMPLETE_CASE_FORMULA)

    def _compare_model(self, name: str) -> dict[str, Estimate]:
        """Return a model's mean number of features, with its difference to the formula or the permutation test."""
        validation = self.validation
        stored_name = FORMULA if name == COMPLETE_CASE_FORMULA else name
        estimates = {
            "features": Estimate(float(np.mean([fold.models[stored_name].feature_count for fold in validation.folds])))
        }
        reference_name = COMPLETE_CASE_FORMULA if self._is_on_complete_cases(name) else FORMULA
        score, reference = self._primary_scores[name], self._primary_scores[reference_name]
        if name != reference_name and score and reference:
            estimates[f"{self.primary_metric}_difference"] = estimate_difference(self.models[name], score, reference)
        if name == FORMULA and validation.permuted_scores:
            observed = replace(self._pool, folds=validation.folds[: self.fold_count]).compute_permutation_statistic()
            is_as_high = np.r_[observed, validation.permuted_scores] >= observed - TIE_TOLERANCE
            estimates["permutation_p"] = Estimate(float(is_as_high.mean()))
        return estimates

    def _get_note(self, name: str) -> str:
        notes = []
        if not (self.validation.markers or name in PANEL_FREE_MODELS or name.endswith(PANEL_FREE_SUFFIX)):
            notes.append(NO_PANEL_NOTE)
        if self._is_on_complete_cases(name):
            notes.append(f"on the {self.validation.has_covariates.sum()} samples that have all covariates")
        return "; ".join(notes)


def compute_validation_results(validation: Validation, fitted: FittedPipeline) -> ValidationResults:
    """Return the tables of `validation`, which is that of `fitted`."""
    return ValidationResults(validation, fitted.model.link)


def tabulate_performance(models: Mapping[str, ScoredPredictions]) -> pd.DataFrame:
    """Return each metric that the rows of each of `models` allow, in `PERFORMANCE_COLUMNS`."""
    rows = [
        (name, metric, *estimate, "")
        for name, scored in models.items()
        for metric, estimate in _estimate_metrics(scored, get_metrics(scored.outcome).compute_primary(scored)).items()
    ]
    return pd.DataFrame(rows, columns=PERFORMANCE_COLUMNS)


def tabulate_confusion(models: Mapping[str, ScoredPredictions], repeat_count: int = 1) -> pd.DataFrame:
    """Count the predicted classes. `samples` is the mean over the repeats, and `share` is within the true class."""
    rows = []
    for name, scored in models.items():
        if not isinstance(scored.link, ClassLink):
            continue
        class_names = scored.link.class_names
        for label in np.unique(scored.labels):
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
    if isinstance(scored.outcome, CategoricalOutcome):
        return f"only class '{scored.outcome.class_names[0]}'"
    return "too few samples with different outcomes"
