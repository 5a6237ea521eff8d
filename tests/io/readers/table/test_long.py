"""Long tables, compared with pandas' pivot."""

import numpy as np
import pandas as pd
import pytest
import table_builders as builders
from table_builders import assert_matches_study, load_dataset, load_matrix, make_study

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import columns
from aimarkerfinder.io.readers.table import header

STUDY = make_study()
TABLE = builders.build_long(STUDY)[0]


@pytest.mark.parametrize("order", [["sample"], ["gene"], ["random"]])
@pytest.mark.parametrize(("separator", "index"), [("\t", False), (",", True)])
def test_a_table_of_many_batches_equals_its_pivot(tmp_path, monkeypatch, order, separator, index):
    monkeypatch.setattr(columns, "BLOCK_LENGTH", 37)
    monkeypatch.setattr(header, "MAX_LOOKAHEAD_ROW_COUNT", 25)
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([range(30), range(40)], names=["sample", "gene"]).to_frame(index=False)
    table = table.assign(arm=table["sample"] % 2, chromosome=table.gene % 3, random=rng.random(1200))
    table = table.assign(count=rng.poisson(50, 1200)).sample(frac=0.9, random_state=0).sort_values(order)
    matrix, log = load_matrix(tmp_path, table.to_csv(sep=separator, index=index))
    samples, features = list(map(int, matrix.sample_ids)), list(map(int, matrix.feature_ids))
    expected = table.pivot(index="sample", columns="gene", values="count")
    np.testing.assert_array_equal(matrix.values, expected.loc[samples, features])
    assert matrix.values.shape == expected.shape
    assert matrix.sample_fields == {"arm": [str(sample % 2) for sample in samples]}
    assert matrix.annotations == {"chromosome": [str(feature % 3) for feature in features]}
    assert log.left_out == {"columns that describe single measurements": ["random"]}


def test_concatenated_exports_repeat_the_header(tmp_path):
    assert_matches_study(load_matrix(tmp_path, [*TABLE[:21], TABLE[0], *TABLE[21:], TABLE[-1]])[0], STUDY)


def test_unknown_headings_are_named_by_options(tmp_path):
    table = [["Probe-Nr", "Gruppe", "Stoff", "Einheit", "Menge"], *TABLE[1:]]
    assert_matches_study(load_matrix(tmp_path, table, sample_column="Probe-Nr", feature_column="Stoff")[0], STUDY)


def test_a_wide_table_with_the_headings_of_a_long_one_stays_wide(tmp_path):
    study = STUDY._replace(feature_ids=["area", "intensity", "count", "signal", "value"])
    table = builders.build_samples_in_rows(study)[0]
    table[0][:2] = "sample", "target"
    assert_matches_study(load_matrix(tmp_path, table)[0], study)


def test_skyline_does_not_add_up_light_and_heavy_precursors(tmp_path):
    rows = [
        ["PEP", sample, mz, product, area]
        for sample in "ab"
        for mz, area in (("500.2", "3"), ("504.2", "50"))
        for product in "12"
    ]
    matrix, _ = load_matrix(tmp_path, [["Peptide", "Replicate", "Precursor Mz", "Product Mz", "Area"], *rows])
    assert (matrix.feature_ids, matrix.values.tolist()) == (["PEP 500.2", "PEP 504.2"], [[6, 100], [6, 100]])


@pytest.mark.parametrize(
    ("extra_row", "options", "message"),
    [
        (
            ["S01", "case", "M002", "uM", "1.5"],
            {},
            "line 3 and line 42 give different values for sample 'S01' and feature 'M002'",
        ),
        (["S01", "case", "M009", "uM", "high"], {}, "line 42, sample 'S01', feature 'M009': 'high'"),
        (
            ["S01", "control", "M009", "uM", "1"],
            {"class_column": "Group"},
            "'Group' differs between the rows of sample 'S01'",
        ),
        (["S01", "case", "M009", "1"], {}, "line 42 has 4 cells"),
    ],
    ids=lambda _: "",
)
def test_an_inconsistent_table_stops_with_its_cause(tmp_path, extra_row, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path, [*TABLE, extra_row], **options)


def test_rows_of_units_and_totals_are_left_out(tmp_path):
    table = [
        TABLE[0],
        ["", "", "", "", "mmol/L"],
        *TABLE[1:],
        ["Total", "", "", "", "99.5"],
        ["Checked", "", "", "", ""],
    ]
    assert_matches_study(load_matrix(tmp_path, table)[0], STUDY)


def test_a_constant_annotation_is_no_sample_column(tmp_path):
    table = [["gene", "biotype", "count"], *([name, "coding", "7"] for name in STUDY.feature_ids)]
    assert load_matrix(tmp_path, table)[0].is_single_sample
