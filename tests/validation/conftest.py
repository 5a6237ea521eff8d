import numpy as np
import pytest

from aimarkerfinder.config import DEFAULT_RESOURCES, DEFAULTS
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.categorical.link import ClassLink
from aimarkerfinder.outcome_types.continuous.link import ContinuousLink
from aimarkerfinder.outcome_types.survival.link import SurvivalLink
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.validation.cross_validation import run_shard
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.scoring import ScoredPredictions
from aimarkerfinder.validation.tables import compute_validation_results

QUICK_SETTINGS = DEFAULTS.override(forest_trees=10, kan_restarts=1, kan_steps=2, repeats=1, folds=3, baselines="none")


@pytest.fixture(scope="session")
def quick_settings():
    return QUICK_SETTINGS


@pytest.fixture(scope="session")
def validate():
    def fit_and_validate(dataset, listed_features=None, **changes):
        fitted = fit_pipeline(dataset, QUICK_SETTINGS.override(**changes), listed_features=listed_features).fitted
        shard = run_shard(dataset, fitted, fitted.settings, DEFAULT_RESOURCES, is_chosen_elsewhere=True)
        return compute_validation_results(merge_shards(dataset, fitted, [shard]), fitted)

    return fit_and_validate


def create_scored(prediction, outcome, link, subjects=None, folds=None, **options):
    rows = np.arange(len(prediction.values))
    subjects, folds = rows if subjects is None else subjects, 0 * rows if folds is None else folds
    return ScoredPredictions(prediction, outcome, link, subjects, folds, **options)


@pytest.fixture(scope="session")
def score_classes():
    """Score probabilities of the classes "0", "1", ...; a vector holds those of the positive class "1"."""

    def score(probabilities, labels, **options):
        values = np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities
        proportions = [1 / values.shape[1]] * values.shape[1]
        link = ClassLink(list(map(str, range(values.shape[1]))), proportions, proportions, 1, False, 0.0)
        outcome = CategoricalOutcome(list(map(str, labels)))
        return create_scored(Prediction(values, values.argmax(axis=1)), outcome, link, **options)

    return score


@pytest.fixture(scope="session")
def score_values():
    def score(predicted, observed, **options):
        outcome, values = ContinuousOutcome(observed), predicted[:, None]
        prediction = Prediction(values, intervals=values + np.array([-1.96, 1.96]))
        return create_scored(prediction, outcome, ContinuousLink(outcome.transform, (-2, 2)), **options)

    return score


@pytest.fixture(scope="session")
def score_risks():
    """Score log hazard ratios against a baseline hazard of 1 per time unit."""

    def score(risks, times, events, horizon=1.0, **options):
        link = SurvivalLink(horizon, horizon, [-0.43, 0.43])
        return create_scored(link.predict(risks[:, None]), SurvivalOutcome(times, events), link, **options)

    return score
