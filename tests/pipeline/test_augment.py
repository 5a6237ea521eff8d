import pytest
from helpers import ROOT

from aimarkerfinder.io.cohort_table import read_cohort_table
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.compatibility import rebuild_training_set
from aimarkerfinder.pipeline.fitted import FittedPipeline

STORED = ROOT / "tests" / "stored" / "v1"


def test_training_set_of_version_1_model_is_rebuilt_as_stored():
    expected = load_stored(STORED / "training_set.safetensors", TrainingSet)
    fitted = load_stored(STORED / "model.json", FittedPipeline)
    actual = rebuild_training_set(read_cohort_table(STORED / "cohort.tsv", None), fitted)
    assert actual.dataset.feature_ids == expected.dataset.feature_ids
    assert actual.size_factors == pytest.approx(expected.size_factors)
    assert actual.scaled.values == pytest.approx(expected.scaled.values)
    assert actual.selection_data.values == pytest.approx(expected.selection_data.values)
