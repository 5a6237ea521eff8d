import numpy as np
import pytest
from helpers import create_training_set, fit_all_features

from aimarkerfinder.models import linear
from aimarkerfinder.models.convergence import ConvergenceWarning, collect_solver_cautions
from aimarkerfinder.outcome_types.categorical.loss import CrossEntropyLoss
from aimarkerfinder.simulation import simulate
from aimarkerfinder.validation import proximal
from aimarkerfinder.validation.lasso import fit_lasso

DATASET = simulate(40, 4, 2).to_dataset()


def test_a_model_records_that_newtons_method_reached_its_limit(monkeypatch):
    assert fit_all_features(DATASET, forest_trees=10).model.cautions == []
    monkeypatch.setattr(linear, "MAX_NEWTON_STEPS", 1)
    assert len(fit_all_features(DATASET, forest_trees=10).model.cautions) == 1


def test_the_lasso_reports_its_limit(monkeypatch):
    data = create_training_set(DATASET).scaled
    with collect_solver_cautions() as cautions:
        fit_lasso(data, 0)
        assert cautions == []
        monkeypatch.setattr(proximal, "MAX_STEPS", 2)
        fit_lasso(data, 0)
    assert len(cautions) == 1


def test_a_limit_that_nobody_collects_is_a_warning(monkeypatch):
    monkeypatch.setattr(linear, "MAX_NEWTON_STEPS", 1)
    with pytest.warns(ConvergenceWarning):
        fit = linear.fit_linear_model(DATASET.values, CrossEntropyLoss(DATASET.outcome.labels, np.ones(40)))
    assert not fit.is_converged
