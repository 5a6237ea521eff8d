import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors
from helpers import ROOT, fit_selected

from aimarkerfinder import load_model
from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.io.storage.files import FILE_KINDS
from aimarkerfinder.io.storage.schema import RECORDS
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

# These stand for the files that users have stored, so they are never regenerated.
STORED = ROOT / "tests" / "stored"
VERSION_1 = STORED / "v1"
each_kind = pytest.mark.parametrize("item_type", FILE_KINDS, ids=lambda item_type: item_type.__name__)
each_version = pytest.mark.parametrize("directory", sorted(STORED.iterdir()), ids=lambda path: path.name)


def find_stored_file(directory, item_type):
    (path,) = directory.glob(f"{FILE_KINDS[item_type].name.replace(' ', '_')}.*")
    return path


def collect_leaves(path):
    """Return the set of all numbers and texts in a stored file's content, without its keys."""
    leaves, tensors = set(), {}
    if path.read_bytes().startswith(b'{"'):
        document = json.loads(path.read_bytes())
    else:
        with safetensors.safe_open(path, "numpy") as file:
            document = json.loads(file.metadata()["aimarkerfinder"])
            tensors = {key: file.get_tensor(key).tolist() for key in file.offset_keys()}
    pending = [document["content"]]
    while pending:
        item = pending.pop()
        item = tensors.get(item, item) if isinstance(item, str) else item
        if isinstance(item, dict):
            # The noise scales of version 1 are a function of the values and the settings.
            pending += [value for key, value in item.items() if key != "noise_scales"]
        elif isinstance(item, list):
            pending += item
        elif item == item:
            leaves.add(item)
    return leaves


@pytest.mark.parametrize("record_type", RECORDS, ids=lambda record_type: record_type.__name__)
def test_the_schema_stores_every_field(record_type):
    assert sorted(RECORDS[record_type].attributes.values()) == sorted(
        item.name for item in fields(record_type) if item.init
    )


@pytest.mark.parametrize("simulate_study", [simulate, simulate_continuous, simulate_survival])
def test_a_stored_model_predicts_exactly_as_before(simulate_study, tmp_path):
    dataset = simulate_study(features=20).to_dataset()
    fitted = fit_selected(dataset, forest_trees=10)
    (tmp_path / "model").write_bytes(dump_stored(fitted))
    loaded = load_stored(tmp_path / "model", FittedPipeline)
    assert loaded.markers
    for name in PREDICTOR_NAMES:
        np.testing.assert_equal(vars(loaded.predict(dataset, name)), vars(fitted.predict(dataset, name)))


@each_kind
@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(item_type, fraction, tmp_path):
    content = find_stored_file(VERSION_1, item_type).read_bytes()
    (tmp_path / "truncated").write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(InputError, match="incomplete"):
        load_stored(tmp_path / "truncated", item_type)


@pytest.mark.parametrize("item_type", [item for item in FILE_KINDS if item is not FittedPipeline])
def test_another_steps_file_is_named(item_type):
    with pytest.raises(InputError, match=f"{FILE_KINDS[item_type].name}, not the model"):
        load_stored(find_stored_file(VERSION_1, item_type), FittedPipeline)


def load_changed_model(content, key_path, value, tmp_path):
    """Set the item at the dotted `key_path` to `value`, or delete it if `value` is Ellipsis."""
    document = parent = json.loads(content)
    *parent_keys, last_key = (int(key) if key.isdigit() else key for key in key_path.split("."))
    for key in parent_keys:
        parent = parent[key]
    if value is ...:
        del parent[last_key]
    else:
        parent[last_key] = value
    (tmp_path / "model").write_text(json.dumps(document))
    return load_stored(tmp_path / "model", FittedPipeline)


@pytest.mark.parametrize(
    ("key_path", "value", "message"),
    [
        ("format_version", 99, "later release"),
        ("format", ..., "not an AIMarkerFinder model"),
        ("content.settings.classify.threshold", ..., r"settings.classify lacks the key\(s\) 'threshold'"),
        ("content.settings.classify.treshold", 0.5, r"unknown key\(s\) 'treshold'"),
        ("content.markers.0", ..., "damaged"),
        ("content.markers", "text", "damaged"),
        ("content.model.link.type", "ordinal", "unknown type 'ordinal'"),
        ("content.model.link.class_names.0", ..., "damaged"),
        ("content.model.link.threshold", 50, "threshold is 50"),
        ("content.model.link.prevalence.0", -1, "prevalence"),
        ("content.preprocessors.0.scaler.center.0", None, "center"),
        ("content.preprocessors.0.scaler.scale.0", 0, "scale"),
        ("content.model.predictors", None, "damaged"),
        ("content.model.predictors.formula.coefficients.0", ..., "formula"),
        ("content.model.predictors.formula.terms.0.marker_indices.0", 99, "formula"),
        ("content.model.predictors.tree.left.0", 0, "tree"),
        ("content.model.predictors.tree.right.0", 999, "tree"),
        ("content.model.predictors.kan.layers.0.coef.0", ..., "kan"),
    ],
)
def test_a_damaged_model_is_refused(fitted, key_path, value, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_changed_model(dump_stored(fitted), key_path, value, tmp_path)


@pytest.mark.parametrize(
    ("key_path", "value"),
    [
        ("content.settings.noise", ...),
        ("content.settings.nois", 0.5),
        ("content.scaler", ...),
        ("content.scaler.spread.0", 0),
        ("content.decision.threshold", 50),
        ("content.classifiers.formula.terms.0.width", ...),
        ("content.surplus", 1),
    ],
)
def test_a_damaged_model_of_version_1_is_refused(key_path, value, tmp_path):
    with pytest.raises(InputError, match="damaged"):
        load_changed_model((VERSION_1 / "model.json").read_bytes(), key_path, value, tmp_path)


@each_kind
@each_version
def test_a_stored_file_opens_whole(directory, item_type, tmp_path):
    path, copy = find_stored_file(directory, item_type), tmp_path / "copy"
    copy.write_bytes(dump_stored(load_stored(path, item_type)))
    assert collect_leaves(path) - collect_leaves(copy) <= {None}
    assert dump_stored(load_stored(copy, item_type)) == copy.read_bytes()


@each_version
@pytest.mark.parametrize("predictor", PREDICTOR_NAMES)
def test_a_stored_model_predicts_as_its_release_did(cli, directory, predictor):
    cli(
        "predict", directory / "model.json", directory / "new_samples.tsv", "--classifier", predictor, "--out", "actual"
    )
    actual, expected = (pd.read_csv(path, sep="\t") for path in ("actual", directory / f"{predictor}.tsv"))
    # The command rounds, so the library supplies the exact numbers.
    pd.testing.assert_frame_equal(actual[expected.columns], expected, rtol=2e-3, atol=1e-4, check_dtype=False)
    model = load_model(directory / "model.json")
    prediction = model.evaluate(directory / "new_samples.tsv", classifier=predictor).result.prediction
    exact = pd.DataFrame(model.fitted.model.link.to_columns(prediction)).select_dtypes("number")
    np.testing.assert_allclose(
        exact, expected.drop(columns="flag").select_dtypes("number").iloc[:, : exact.shape[1]], atol=1e-6
    )


@each_version
def test_stored_files_still_give_a_report(cli, directory):
    files = [directory / "cohort.tsv", directory / "model.json", "--validation", directory / "validation.json"]
    files += ["--autoencoder", directory / "autoencoder.safetensors", "--description", directory / "description.json"]
    cli("report", *files, "--out", ".", "--threads", 1)
    assert "On held-out" in Path("verdict.txt").read_text().replace("\n", " ")
