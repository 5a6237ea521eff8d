"""The cohort table restores a dataset exactly, and no other file is accepted as one."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from study_tables import simulate_table

from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.cohort_table import format_cohort_table, read_cohort_table
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome

FEATURE_IDS = ["class", "time", "event", "subject", "batch", "layers", "covariate:x", "a:b", 'say "hi"', "=1", "β,2"]
OUTCOMES = [
    CategoricalOutcome(["NA", "None", "0", '"', "NA"]),
    ContinuousOutcome(np.array([0.1, -2, 1e-300, 4, 4])),
    SurvivalOutcome(np.array([0, 1.5, 2, 2, 1e6]), np.array([1, 0, 0, 1, 1], dtype=bool)),
]
SUBJECTS = ["007", "7", "7", "a", "b"]
DESIGNS = [StudyDesign(), StudyDesign(SUBJECTS), StudyDesign(None, SUBJECTS, {"age": ["", "1", "2.5", "", "3"]})]
VALID = "sample\tclass\ta\tb\ns1\tx\t1\t2\ns2\ty\t\t4\n"


@given(
    arrays(float, (5, len(FEATURE_IDS)), elements=st.floats(allow_infinity=False)),
    st.permutations(FEATURE_IDS),
    st.sampled_from(OUTCOMES),
    st.sampled_from(DESIGNS),
    st.booleans(),
)
def test_a_dataset_survives_the_round_trip(tmp_path_factory, values, feature_ids, outcome, design, has_layers):
    layers = ["covariate", "rna"] * 5 + ["rna"] if has_layers else None
    if layers:
        feature_ids = [f"{layer}:{name}" for layer, name in zip(layers, feature_ids, strict=True)]
    expected = Dataset(values, ["007", "7", '"a"', "NA", "x y"], feature_ids, outcome, design, layers)
    path = tmp_path_factory.getbasetemp() / "cohort.tsv"
    path.write_text(format_cohort_table(expected))
    actual = read_cohort_table(path)
    actual = actual.take_features(actual.get_columns(feature_ids))
    assert (actual.sample_ids, actual.design, actual.feature_layers) == (expected.sample_ids, design, layers)
    assert actual.outcome.to_columns() == outcome.to_columns()
    np.testing.assert_array_equal(actual.values, values)


@pytest.mark.parametrize("name", ["batch", "covariate:x", "layers"])
def test_a_single_feature_may_have_a_design_heading(files, name):
    dataset = Dataset(np.arange(5.0)[:, None], list("abcde"), [name], OUTCOMES[0])
    assert read_cohort_table(files.save("cohort", format_cohort_table(dataset))).feature_ids == [name]


def test_a_table_of_over_a_million_cells_is_restored_and_its_first_bad_line_is_named(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 20, (60, 20_000))
    values[:, ::7] = np.nan
    sample_ids, feature_ids = ([f"n{index}" for index in range(count)] for count in values.shape)
    dataset = Dataset(values, sample_ids, feature_ids, CategoricalOutcome(list("xy" * 30)))
    (path := tmp_path / "cohort").write_text(format_cohort_table(dataset))
    np.testing.assert_array_equal(read_cohort_table(path).values, values)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:58], lines[58] + "x", lines[59] + "x"]))
    with pytest.raises(InputError, match="Line 59 lacks a number"):
        read_cohort_table(path)


def test_a_gzipped_table_is_read_whatever_its_name(tmp_path):
    (path := tmp_path / "cohort.dat").write_bytes(gzip.compress(VALID.encode()))
    np.testing.assert_array_equal(read_cohort_table(path).values, [[1, 2], [np.nan, 4]])


def test_a_version_1_table_has_the_fingerprint_that_its_model_stores():
    directory = Path(__file__).parents[1] / "stored" / "v1"
    fingerprint = read_cohort_table(directory / "cohort.tsv").fingerprint
    assert f'"fingerprint":"{fingerprint}"' in (directory / "model.json").read_text()


def test_the_description_restores_the_provenance_of_its_own_table(files):
    dataset, description = files.read(simulate_table(), zeros="missing")
    path = files.save("cohort", format_cohort_table(dataset))
    assert read_cohort_table(path, description).provenance.zero_missing_layers == [""]
    with pytest.raises(InputError, match="belongs to another cohort table"):
        read_cohort_table(path, replace(description, sample_ids=description.sample_ids[1:]))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"format": "aimarkerfinder model"}',
        b"%PDF-1.7\n\xe2\xe3\xcf\xd3\n",
        VALID.replace("\t", ",").encode(),
        VALID.replace("class", "group").encode(),
        VALID.replace("\t4", "\thigh").encode(),
        VALID.replace("\t4", "\t4,5").encode(),
        VALID.replace("\t4", "\t1e999").encode(),
        VALID.replace("\t\t4", "").encode(),
        VALID.replace("s2", "s1").encode(),
        VALID.replace("\tb\n", "\ta\n").encode(),
        VALID.replace("\ty\t", "\t\t").encode(),
        VALID.replace("class", "outcome").encode(),
        b"sample\toutcome\tm\na\tNA\t1\nb\t2.5\t2\n",
        b"sample\tclass\ns1\tx\n",
        b"sample\ttime\tevent\ta\ns1\t3\t2\t1\n",
    ],
    ids=lambda _: "",
)
def test_any_other_file_is_refused(tmp_path, content):
    (path := tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="other: this is not a cohort table; choose the one from prepare"):
        read_cohort_table(path)
