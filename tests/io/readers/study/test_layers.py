"""Several tables: layers, tables with the same features, and one file per sample."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table

from aimarkerfinder.exceptions import InputError

RNA, PROTEINS = simulate_table(20, 8), simulate_table(20, 5, 1, classes=False, prefix="p")
SHEET = RNA[["sample", "class"]]


@pytest.mark.parametrize("proteins", [PROTEINS[::-1], transpose_table(PROTEINS[::-1], "id")], ids=["rows", "columns"])
def test_tables_of_the_same_samples_are_layers(files, proteins):
    dataset, _ = files.read({"rna.counts.tsv": RNA, "proteins.csv": proteins})
    assert dataset.feature_ids[7:9] == ["rna:f7", "proteins:p0"]
    assert dataset.feature_layers == ["rna"] * 8 + ["proteins"] * 5
    np.testing.assert_array_equal(dataset.values, np.hstack([RNA.iloc[:, 2:], PROTEINS.iloc[:, 1:]]))


def test_layers_may_have_the_same_feature_names(files):
    dataset, _ = files.read({"a": RNA, "b": simulate_table(20, 8, 2)}, layer_names=["mrna, cnv"], exclude=["cnv:f0"])
    assert dataset.feature_ids[7:9] == ["mrna:f7", "cnv:f1"]


def test_a_sample_that_lacks_a_layer_is_kept(files):
    dataset, description = files.read({"rna": RNA.drop(columns="class")[1:], "proteins": PROTEINS[:-2]}, SHEET)
    expected = RNA[1:].merge(PROTEINS[:-2], how="outer").set_index("sample").drop(columns="class")
    np.testing.assert_array_equal(dataset.values, expected.loc[dataset.sample_ids])
    assert (len(dataset.sample_ids), dataset.has_layer.sum(axis=0).tolist()) == (20, [18, 19])
    assert not description.log.left_out_samples


def test_tables_with_the_same_features_are_joined_on_their_shared_features(files):
    second = RNA[10:].iloc[:, ::-1].drop(columns="f3")[["sample", "class", "f7", "f6", "f5", "f4", "f2", "f1", "f0"]]
    dataset, description = files.read({"first": RNA[:10], "second": second})
    assert (dataset.feature_layers, dataset.outcome.classes) == (None, RNA["class"].tolist())
    np.testing.assert_array_equal(dataset.values, RNA.drop(columns="f3").iloc[:, 2:])
    assert dataset.design.batches == ["first"] * 10 + ["second"] * 10
    assert description.log.left_out == {"features that not all tables have": ["f3"]}


@pytest.mark.parametrize("has_sheet", [True, False])
def test_tables_with_samples_in_columns_are_joined_and_layered(files, has_sheet):
    rna = RNA.drop(columns="class") if has_sheet else RNA
    tables = {"a": rna[:10], "b": rna[10:], "c": PROTEINS}
    dataset, _ = files.read(
        {name: transpose_table(table, "id") for name, table in tables.items()}, SHEET if has_sheet else None
    )
    np.testing.assert_array_equal(dataset.values, np.hstack([RNA.iloc[:, 2:], PROTEINS.iloc[:, 1:]]))


def test_a_table_per_class_is_not_a_batch_but_a_caution(files):
    dataset, description = files.read({"controls": RNA[::2], "cases": RNA[1::2]})
    assert dataset.design.batches is None
    assert "no table holds several classes" in description.log.cautions[0]


def test_joined_tables_and_layers_combine(files):
    dataset, _ = files.read({"a": RNA[:10], "b": PROTEINS, "c": RNA[10:]}, layer_names=["rna", "ms", "rna"])
    assert (dataset.values.shape, dataset.layer_names) == ((20, 13), ["ms", "rna"])


@pytest.mark.parametrize(
    ("path_pattern", "has_names"), [("s{}.counts.txt", False), ("s{}/counts.tsv", False), ("dataset_9{}.dat", True)]
)
def test_a_file_per_sample_is_named_after_the_file_or_the_element(files, path_pattern, has_names):
    counts = np.random.default_rng(0).poisson(50, (20, 30))
    tables = {
        path_pattern.format(row): "".join(f"g{gene}\t{count}\n" for gene, count in enumerate(values))
        + "__no_feature\t9\n"
        for row, values in enumerate(counts)
    }
    dataset, _ = files.read(tables, SHEET[::-1], file_names=SHEET["sample"].tolist() if has_names else ())
    assert (dataset.sample_ids, dataset.outcome.classes) == (SHEET["sample"].tolist(), SHEET["class"].tolist())
    assert dataset.design.batches is None
    np.testing.assert_array_equal(dataset.values, counts)


def test_renumbered_peak_tables_are_not_joined(files):
    def export_peaks(table, masses):
        peaks = transpose_table(table.drop(columns="class")).iloc[:, 1:].add_suffix(" Peak area")
        return insert_columns(peaks, {"row ID": range(1, 9), "row m/z": masses}, 0)

    masses = np.linspace(100.1, 700.7, 8)
    assert (
        len(files.read({"a": export_peaks(RNA[:10], masses), "b": export_peaks(RNA[10:], masses)}, SHEET)[0].sample_ids)
        == 20
    )
    with pytest.raises(InputError, match=r"feature '1' has m/z 100\.1 in 'a', but not in 'b'"):
        files.read({"a": export_peaks(RNA[:10], masses), "b": export_peaks(RNA[10:], masses[::-1])}, SHEET)


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (PROTEINS.assign(sample="x" + PROTEINS["sample"] + "y"), {}, "shares neither its samples nor its features"),
        (insert_columns(PROTEINS, {"class": RNA["class"].to_numpy()[::-1]}), {}, "the tables disagree on 'class'"),
        (pd.concat([PROTEINS, PROTEINS[:1]]), {}, "the sample name 's0' is in line 2 and in line 22"),
        (simulate_table(20, 8, sample_ids=[f"s{row}" for row in range(19, 39)]), {}, "'s19' is in line 21 of table 1"),
        (PROTEINS, {"layer_names": ["one"]}, "form 2 layer"),
        (PROTEINS, {"layer_names": ["a:b", "c"]}, "without ':'"),
        (PROTEINS, {"file_names": ["one"]}, "one name per table"),
        (PROTEINS.astype(object).replace(PROTEINS.p2[3], "high"), {}, "sample 's3', feature 'b:p2': 'high'"),
    ],
    ids=lambda _: "",
)
def test_tables_that_do_not_fit_together_stop_the_job(files, second, options, message):
    with pytest.raises(InputError, match=message):
        files.read({"a": RNA, "b": second}, **options)


def list_detected(values):
    return {
        f"s{row}.tsv": "id\tamount\n" + "".join(f"sp{index}\t{v}\n" for index, v in enumerate(cells) if v)
        for row, cells in enumerate(values)
    }


@pytest.mark.parametrize(("kind", "absent"), [("counts", 0), ("percentages", 0), ("intensities", np.nan)])
def test_files_that_list_only_what_was_detected_lose_no_feature(files, kind, absent):
    rng = np.random.default_rng(1)
    counts = rng.integers(1, 900, (20, 40)) * (rng.random((20, 40)) < 0.4)
    values = {
        "counts": counts,
        "percentages": 100 * counts / counts.sum(axis=1)[:, None],
        "intensities": counts * 7.31,
    }[kind]
    dataset, _ = files.read(list_detected(values), SHEET)
    actual = dataset.values[:, dataset.get_columns([f"sp{index}" for index in range(40)])]
    np.testing.assert_allclose(actual, np.where(counts, values, absent))


def test_a_per_sample_file_that_is_not_understood_is_not_blamed_on_the_sheet(files):
    text = "id\tscoreA\tscoreB\tscoreC\n" + "".join(
        f"g{index}\t{index}.5\t2.{index}1\t7.{index}\n" for index in range(30)
    )
    with pytest.raises(InputError, match=r"^\S*s0.tsv: this file's format is not recognized"):
        files.read({f"s{row}.tsv": text for row in range(20)}, SHEET)
