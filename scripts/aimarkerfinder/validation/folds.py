"""Fit the pipeline and the baselines to a fold's training samples, and predict its held-out samples."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aimarkerfinder.config import DEFAULTS, Resources, Settings
from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.models.convergence import collect_solver_cautions
from aimarkerfinder.pipeline.augment import TrainingSet, build_training_set
from aimarkerfinder.pipeline.fitting import PipelineResult, fit_pipelines
from aimarkerfinder.pipeline.train import train_autoencoders
from aimarkerfinder.preprocessing.inclusion import resolve_included_names
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.threads import limit_threads
from aimarkerfinder.validation.baselines import Baselines
from aimarkerfinder.validation.lasso import select_lasso_columns
from aimarkerfinder.validation.results import LAYER_PREFIX, Fold, FoldPrediction
from aimarkerfinder.validation.splits import FoldJob, find_complete_cases, find_shortage, get_training_rows


@dataclass(frozen=True, eq=False)
class TrainedFold:
    """What a fold needs networks for: its pipeline, the markers of each layer alone, and baselines with a network."""

    job: FoldJob
    test: Dataset
    result: PipelineResult
    layer_markers: dict[str, list[str]] = field(default_factory=dict)
    network_models: dict[str, FoldPrediction] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class FoldEvaluator:
    """`listed_features` are the user's own markers; without them each fold selects its own."""

    dataset: Dataset
    settings: Settings
    listed_features: list[str] | None
    resources: Resources

    def run_job(self, job: FoldJob) -> Fold:
        """Train and evaluate one fold."""
        return self.evaluate_fold(self.train_folds([job])[0])

    @limit_threads(1)
    def train_folds(self, jobs: Sequence[FoldJob]) -> list[TrainedFold]:
        """Run all that may use a GPU, as one batch. Either all of `jobs` are permutations, or none."""
        datasets = [replace(self.dataset, outcome=job.outcome) if job.permutation else self.dataset for job in jobs]
        trains = [self._get_training_view(item, job) for item, job in zip(datasets, jobs, strict=True)]
        is_permuted = bool(jobs[0].permutation)
        results = fit_pipelines(
            trains,
            self.settings,
            self.resources,
            listed_features=self.listed_features,
            select_only=is_permuted,
        )
        folds = [
            TrainedFold(job, dataset.take_samples(job.test_rows), result)
            for job, dataset, result in zip(jobs, datasets, results, strict=True)
        ]
        if is_permuted or self.settings.validate.baselines == "none":
            return folds
        for layer in self.dataset.layer_names if len(self.dataset.layer_names) > 1 else ():
            for fold, markers in zip(folds, self._select_in_layer(trains, results, layer), strict=True):
                fold.layer_markers[layer] = markers
        return folds if self.settings.validate.baselines == "usual" else list(map(self._add_networks, folds))

    @limit_threads(1)
    def evaluate_fold(self, trained: TrainedFold) -> Fold:
        """Predict the held-out samples, and fit the baselines that need no network."""
        with collect_solver_cautions() as cautions:
            fold = self._predict_fold(trained)
        fitted = trained.result.fitted
        return replace(fold, cautions=list(dict.fromkeys([*(fitted.model.cautions if fitted else ()), *cautions])))

    def _predict_fold(self, trained: TrainedFold) -> Fold:
        job, result, settings = trained.job, trained.result, self.settings.validate
        markers = result.panel.markers if result.panel else result.get_fitted().markers
        fold = Fold(job.repeat, job.test_rows, markers)
        if settings.permutations and job.repeat == 0:
            fold = replace(fold, permutation_prediction=_predict_from_markers(trained, markers))
        if job.permutation:
            return fold
        for name in PREDICTOR_NAMES:
            fold.models[name] = FoldPrediction(result.get_fitted().predict(trained.test, name), len(markers))
        if settings.baselines != "none":
            self._add_baselines(fold, trained)
        return fold

    def _get_training_view(self, dataset: Dataset, job: FoldJob) -> DatasetView:
        return replace(DatasetView.from_dataset(dataset), rows=get_training_rows(self.dataset.structure, job.test_rows))

    def _select_in_layer(self, trains: list[DatasetView], results: list[PipelineResult], layer: str) -> list[list[str]]:
        """Return each fold's markers if the study had `layer` alone; none in a fold that can't use it."""
        layer_trains = [train.take_layer(layer) for train in trains]
        names = set(layer_trains[0].feature_ids)
        if self.listed_features is not None:
            return [[name for name in result.get_fitted().markers if name in names] for result in results]
        included = resolve_included_names(self.dataset, self.settings.augment.include)
        available = names | self.dataset.design.covariates.keys()
        settings = self.settings.override(include=[name for name in included if name in available])
        usable_trains = {
            index: train
            for index, (train, result) in enumerate(zip(layer_trains, results, strict=True))
            if layer in result.training_set.dataset.layer_names
            and not find_shortage(self.dataset.get_outcome(), self.dataset.structure, train.rows)
        }
        layer_results = fit_pipelines(list(usable_trains.values()), settings, self.resources, select_only=True)
        markers = {
            index: item.panel.markers for index, item in zip(usable_trains, layer_results, strict=True) if item.panel
        }
        return [markers.get(index, []) for index in range(len(trains))]

    def _add_networks(self, trained: TrainedFold) -> TrainedFold:
        from aimarkerfinder.validation.paper_baselines import predict_kan

        result = trained.result
        if result.trained is None:
            result = replace(
                result, trained=train_autoencoders([result.training_set], self.settings, self.resources)[0]
            )
        models = predict_kan(Baselines.from_training_set(result.training_set, trained.test), self.resources)
        return replace(trained, result=result, network_models=models)

    def _add_baselines(self, fold: Fold, trained: TrainedFold) -> None:
        result, standardized = trained.result, trained.result.training_set
        if self.settings.augment.scaling != DEFAULTS.augment.scaling:
            # Penalized models need features of equal variance.
            train = self._get_training_view(self.dataset, trained.job)
            standardized = build_training_set(train, self.settings.override(scaling=DEFAULTS.augment.scaling))
        ranking = [candidate.feature for candidate in result.panel.candidates] if result.panel else fold.markers
        standardized = standardized.add_features(itertools.chain(ranking, *trained.layer_markers.values()))
        baselines = Baselines.from_training_set(standardized, trained.test)
        get_columns = standardized.dataset.get_columns
        columns = get_columns(fold.markers)
        fold.models.update(baselines.predict_usual(columns))
        if self.dataset.design.confounder_columns:
            fold.models.update(self._predict_with_covariates(baselines, standardized, trained.job, columns))
        for layer, markers in trained.layer_markers.items():
            # An included factor has other terms if the layer's samples lack one of its levels.
            usable = [name for name in markers if name in standardized.dataset.feature_ids]
            fold.models[LAYER_PREFIX + layer] = baselines.predict_linear(get_columns(usable))
        fold.curves["markers"] = baselines.predict_size_curve(get_columns(ranking))
        if self.settings.validate.baselines != "usual":
            self._add_paper_baselines(fold, trained, baselines)

    def _add_paper_baselines(self, fold: Fold, trained: TrainedFold, standardized: Baselines) -> None:
        from aimarkerfinder.validation import paper_baselines

        # The autoencoder encodes values on the scale that it was trained on.
        assert trained.result.trained is not None
        baselines = Baselines.from_training_set(trained.result.training_set, trained.test)
        fold.models.update(
            trained.network_models | paper_baselines.predict_tree_and_svms(baselines, trained.result.trained.encode)
        )
        if self.settings.validate.baselines == "all":
            lasso_columns = select_lasso_columns(standardized.train, len(fold.markers))
            fold.models["lasso_panel_size"] = standardized.predict_linear(lasso_columns)
            fold.models["rfe"], fold.curves["rfe"] = paper_baselines.predict_rfe(standardized)
            fold.models["boruta"] = paper_baselines.predict_boruta(standardized)

    def _predict_with_covariates(
        self, baselines: Baselines, training_set: TrainingSet, job: FoldJob, columns: IntArray
    ) -> dict[str, FoldPrediction]:
        """Train on the samples that have every covariate; fit nothing if those are too few."""
        design, sample_ids = self.dataset.design, self.dataset.sample_ids
        # The training set has its own row order.
        indices = {name: index for index, name in enumerate(sample_ids)}
        cohort_rows = np.array([indices[name] for name in training_set.dataset.sample_ids])
        rows = np.flatnonzero(find_complete_cases(design, len(sample_ids))[cohort_rows])
        if find_shortage(baselines.train.outcome, baselines.train.structure, rows):
            return {}
        confounders = design.encode_confounders(cohort_rows[rows], len(sample_ids))
        return baselines.predict_with_covariates(
            rows, confounders[cohort_rows[rows]], confounders[job.test_rows], columns
        )


def _predict_from_markers(trained: TrainedFold, markers: list[str]) -> FoldPrediction:
    """Fit the ridge model that stands for the formula in the permutation test. A U-shaped marker gets its square."""
    panel = trained.result.panel
    u_shaped = {candidate.feature for candidate in panel.candidates if candidate.is_u_shaped} if panel else set()
    baselines = Baselines.from_training_set(trained.result.training_set.restrict(markers), trained.test)
    squared_columns = [index for index, name in enumerate(markers) if name in u_shaped]
    return baselines.predict_linear(baselines.all_columns, squared_columns)
