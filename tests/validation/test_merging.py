import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT
from sklearn.metrics import roc_auc_score

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.cohort_table import read_cohort_table
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.results import Validation, ValidationShard
from aimarkerfinder.validation.tables import compute_validation_results

VERSION_1 = ROOT / "tests/stored/v1"


@pytest.fixture(scope="module")
def stored():
    fitted = load_stored(VERSION_1 / "model.json", FittedPipeline)
    return read_cohort_table(VERSION_1 / "cohort.tsv"), fitted, load_stored(VERSION_1 / "validation.json", Validation)


def test_a_version_1_validation_gives_the_aucs_of_its_predictions(stored):
    _, fitted, validation = stored
    content = json.loads((VERSION_1 / "validation.json").read_text())["content"]
    results, labels = compute_validation_results(validation, fitted), np.array(content["labels"])
    assert results.model_names == list(content["folds"][0]["models"])
    for name in results.model_names:
        pairs = [(labels[fold["rows"]], np.array(fold["models"][name]["probabilities"])) for fold in content["folds"]]
        expected = np.mean([roc_auc_score(true, probabilities[:, 1]) for true, probabilities in pairs])
        assert results.get_estimate(name, "auc").value == pytest.approx(expected)


def test_a_version_1_part_merges_only_with_all_other_folds(stored):
    dataset, fitted, validation = stored
    first = load_stored(VERSION_1 / "validation_part.json", ValidationShard)
    others = [replace(first, number=number, folds=[validation.folds[number - 1]]) for number in (2, 3)]
    assert dump_stored(merge_shards(dataset, fitted, [*others, first])) == dump_stored(validation)
    with pytest.raises(InputError, match="don't hold the 3 folds"):
        merge_shards(dataset, fitted, [*others, replace(first, folds=[])])
    with pytest.raises(InputError, match="of another model"):
        merge_shards(dataset, fitted, [*others, replace(first, markers=["M001"])])
