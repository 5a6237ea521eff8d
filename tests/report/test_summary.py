import numpy as np
import pytest
from helpers import create_dataset

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.report.summary import summarize_dataset

TIMES = np.array([1.0, 2.0, 3.0, 40.0])


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (list("abbb"), "Samples: 4 (1 'a', 3 'b')"),
        (ContinuousOutcome(TIMES), "Samples: 4 (outcome from 1 to 40)"),
        (SurvivalOutcome(TIMES, TIMES < 3), "Samples: 4 (2 events; times up to 40)"),
    ],
)
def test_summary_counts_missing_values_and_covariates(outcome, expected):
    dataset = create_dataset([[1, 2], [3, np.nan], [5, 6], [7, 8]], outcome, covariates={"age": ["", "", "", "50"]})
    lines = summarize_dataset(dataset, DecisionLog())
    assert lines == [expected, "Features: 2", "Missing values: 1 (12.5%)", "Missing covariate values: 3 of 'age'"]
