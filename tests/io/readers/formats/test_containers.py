"""Parquet, data frames, AnnData and BIOM give what the same table gives as text."""

import io
import sys
import zipfile

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import table_builders as builders
from scipy import sparse
from table_builders import assert_matches_study, format_text, load_dataset, load_matrix, make_study

from aimarkerfinder.data import dataset as dataset_module
from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import grid, limits

STUDY = make_study()
UUID = "0a413086-c347-4b53-b349-4f89f0b76939"


def read_frame(rows, **options):
    return pd.read_csv(io.StringIO(format_text(rows)), sep="\t", **options)


@pytest.mark.parametrize("index_column", [None, 0])
@pytest.mark.parametrize(
    "builder",
    [
        *builders.PLAIN_BUILDERS[:3],
        builders.build_w4m,
        builders.build_long,
        builders.build_maxquant,
        builders.build_dia_nn_long,
        builders.build_olink_long,
    ],
)
def test_parquet_and_a_data_frame_read_as_text_does(tmp_path, monkeypatch, builder, index_column):
    monkeypatch.setattr(grid, "CELLS_PER_FRAME_BLOCK", 20)
    study = STUDY._replace(values=np.where(np.eye(8, 5), np.nan, STUDY.values))
    table, sheet = (rows and read_frame(rows, index_col=index_column) for rows in builder(study))
    dataset, _ = load_dataset(tmp_path, table.to_parquet(), None if sheet is None else sheet.to_parquet())
    assert_matches_study(dataset, study)
    assert dataset.outcome.to_columns()["class"] == study.classes
    original = table.copy()
    in_memory, from_text = (load_matrix(tmp_path, source, study.sample_ids)[0] for source in (table, builder(study)[0]))
    np.testing.assert_array_equal(in_memory.values, from_text.values)
    assert (in_memory.sample_ids, in_memory.sample_fields) == (from_text.sample_ids, from_text.sample_fields)
    in_memory.values[:] = 0
    assert table.equals(original)


def test_text_in_a_typed_table_is_reported(tmp_path):
    table = read_frame(builders.build_samples_in_rows(STUDY)[0], dtype=str)
    table.loc[2, "M002"] = "high"
    with pytest.raises(InputError, match="sample 'S03', feature 'M002': 'high'"):
        load_dataset(tmp_path, table.to_parquet())


def format_h5ad(directory, data):
    data.write_h5ad(directory / "data.h5ad")
    return (directory / "data.h5ad").read_bytes()


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_brings_its_sheet_and_annotations(tmp_path, convert):
    samples = pd.DataFrame({"diagnosis": STUDY.classes, "age": range(40, 48)}, index=STUDY.sample_ids)
    data = anndata.AnnData(convert(STUDY.values), samples, pd.DataFrame({"gene": list("abcde")}, STUDY.feature_ids))
    dataset, description = load_dataset(tmp_path, format_h5ad(tmp_path, data))
    assert_matches_study(dataset, STUDY)
    assert dataset.outcome.to_columns()["class"] == STUDY.classes
    assert description.sample_columns["age"] == list(map(str, range(40, 48)))
    matrix, _ = load_matrix(tmp_path, data)
    assert_matches_study(matrix, STUDY)
    assert matrix.annotations == {"gene": list("abcde")}


@pytest.mark.parametrize(
    ("cell_count", "template", "columns"),
    [(24, "AAACCTGAGCGATATA-{}", {}), (24, "c{}", {"n_genes": 5}), (600, "c{}", {})],
)
def test_single_cells_are_pooled_by_sample_or_raise_a_question(tmp_path, cell_count, template, columns):
    counts, donors = np.random.default_rng(0).poisson(2, (cell_count, 5)), np.arange(cell_count) % 6
    cells = {"donor": [f"d{donor}" for donor in donors], "disease": np.where(donors % 2, "yes", "no"), **columns}
    cells = pd.DataFrame(cells | {"depth": np.arange(cell_count)}, index=list(map(template.format, range(cell_count))))
    content = format_h5ad(tmp_path, anndata.AnnData(sparse.csr_matrix(counts), cells))
    with pytest.raises(OpenQuestionsError) as error:
        load_matrix(tmp_path, content)
    assert [question.setting for question in error.value.questions] == ["sample_column"]
    matrix, _ = load_matrix(tmp_path, content, sample_column="donor")
    np.testing.assert_array_equal(matrix.values, pd.DataFrame(counts).groupby(donors).sum())
    assert (matrix.sample_ids[1], matrix.sample_fields["disease"][1]) == ("d1", "yes")
    assert "depth" not in matrix.sample_fields
    assert len(load_matrix(tmp_path, content, subject_column="none")[0].sample_ids) == cell_count


def test_a_bulk_anndata_with_few_runs_raises_no_question(tmp_path):
    samples = pd.DataFrame({"run": np.arange(400) % 5, "donor": "living"}, index=[f"s{row}" for row in range(400)])
    assert load_matrix(tmp_path, anndata.AnnData(np.ones((400, 3)), samples))[0].values.shape == (400, 3)


def format_biom(version):
    taxa, samples = [{"taxonomy": ["k__Bacteria", f"p__{i}"]} for i in range(5)], [{"group": c} for c in STUDY.classes]
    table = biom.Table(STUDY.values.round().T, STUDY.feature_ids, STUDY.sample_ids, taxa, samples)
    if version == 1:
        return table.to_json("test").encode()
    with h5py.File(content := io.BytesIO(), "w") as file:
        table.to_hdf5(file, "test")
    return content.getvalue()


def format_artifact(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(f"{UUID}/metadata.yaml", f"uuid: {UUID}")
        archive.writestr(f"{UUID}/data/{name}", format_biom(2))
    return content.getvalue()


@pytest.mark.parametrize("content", [format_biom(1), format_biom(2), format_artifact("feature-table.biom")], ids="12q")
def test_biom_brings_its_metadata(tmp_path, content):
    matrix, _ = load_matrix(tmp_path, content)
    assert_matches_study(matrix, STUDY._replace(values=STUDY.values.round()))
    assert matrix.sample_fields == {"group": STUDY.classes}
    assert matrix.annotations["taxonomy"][1] == "k__Bacteria; p__1"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_artifact("tree.nwk"), "holds no feature table"),
        (format_biom(2)[:3000], "HDF5 file can't be read"),
        (format_biom(1)[:-40], "BIOM file can't be read"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-20], "Parquet file can't be read"),
    ],
    ids=lambda _: "",
)
def test_a_damaged_container_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_matrix(tmp_path, content)


def test_a_missing_library_is_named_with_its_extra(tmp_path, monkeypatch):
    content = format_biom(2)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"h5py.*aimarkerfinder\[hdf5\]"):
        load_matrix(tmp_path, content)


def test_every_container_is_float32_when_large_and_refused_past_the_jobs_memory(tmp_path, monkeypatch):
    for module in (limits, dataset_module):
        monkeypatch.setattr(module, "MIN_FLOAT32_CELL_COUNT", 10)
    rows = builders.build_samples_in_rows(STUDY)[0]
    for source in (rows, read_frame(rows).to_parquet(), anndata.AnnData(STUDY.values), format_biom(2)):
        assert load_matrix(tmp_path, source)[0].values.dtype == np.float32
        with pytest.raises(InputError, match="more memory"):
            load_matrix(tmp_path, source, memory_limit=1)
