import numpy as np
import pytest

from aimarkerfinder.analysis.confounding import require_separable_design
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome


def test_only_a_batch_that_determines_the_class_is_refused():
    outcome = CategoricalOutcome(list("aaaabbbb"))
    require_separable_design(outcome, StudyDesign(batches=list("11122222")))
    with pytest.raises(InputError, match="class 'a' coincides with the batch"):
        require_separable_design(outcome, StudyDesign(batches=list("11223344")))


def test_a_covariate_that_recodes_a_continuous_outcome_is_refused():
    design = StudyDesign(covariates={"dose": [str(2 * value) for value in range(12)]})
    with pytest.raises(InputError, match="the outcome coincides with 'dose'"):
        require_separable_design(ContinuousOutcome(np.arange(12.0)), design)
