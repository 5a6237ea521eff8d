import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import samplesize_confint_proportion

from aimarkerfinder.outcome_types.categorical.sample_size import compute_auc_sample_size, compute_proportion_sample_size


def test_the_size_for_a_sensitivity_is_that_of_its_class_over_the_prevalence():
    assert compute_proportion_sample_size(0.9, 0.2, 0.05) == np.ceil(samplesize_confint_proportion(0.9, 0.05) / 0.2)


@pytest.mark.parametrize(("auc", "prevalence"), [(0.8, 0.5), (0.7, 0.2)])
def test_simulated_studies_of_the_planned_size_have_the_planned_precision(auc, prevalence):
    size, rng = compute_auc_sample_size(auc, prevalence, 0.05), np.random.default_rng(0)
    case_count = round(size * prevalence)
    cases = rng.normal(np.sqrt(2) * stats.norm.ppf(auc), size=(2000, case_count))
    controls = rng.normal(size=(2000, size - case_count))
    aucs = stats.mannwhitneyu(cases, controls, axis=1).statistic / case_count / (size - case_count)
    assert 1.96 * aucs.std() == pytest.approx(0.05, rel=0.06)
