"""New samples are read as the training table was, and their features are the model's."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table

from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.exceptions import InputError

TABLE = simulate_table(12, 20)
VALUES, SHEET = TABLE.iloc[:, 2:].to_numpy(), TABLE[["sample", "class"]]
UNLABELED = TABLE.drop(columns="class")
# Features 4 and 5 are isomers.
MASSES = np.r_[np.linspace(101.05, 300.2, 5), np.linspace(300.2, 790.4, 15)]
RETENTION_TIMES = np.linspace(1, 12, 20)


def export_peaks(ids=range(1, 21), masses=MASSES, retention_times=RETENTION_TIMES):
    peaks = transpose_table(UNLABELED).iloc[:, 1:].add_suffix(".mzML Peak area")
    return insert_columns(peaks, {"row ID": ids, "row m/z": masses, "row retention time": retention_times}, 0)


@pytest.mark.parametrize("rows", [[3], [5, 2, 7]])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_the_markers_alone_suffice_in_any_order_and_case(files, rows, is_transposed):
    table = TABLE.loc[rows, ["sample", "f9", "f2"]].rename(columns={"f9": "F9"})
    training, _ = files.read(TABLE)
    new, _ = files.read_new(
        transpose_table(table) if is_transposed else table, training, ["f2", "f9"], optional_feature_ids=["f0"]
    )
    assert (new.feature_ids, new.outcome.classes) == (["f2", "f9"], [""] * len(rows))
    np.testing.assert_array_equal(new.values, VALUES[rows][:, [2, 9]])
    with pytest.raises(InputError, match=r"lacks the feature\(s\) 'f3'"):
        files.read_new(table, training, ["f2", "f3"])


def test_renumbered_peaks_are_matched_on_mz_and_retention_time(files):
    training, _ = files.read(export_peaks(), SHEET)
    table = export_peaks(np.roll(range(1, 21), 1), MASSES + 0.002, RETENTION_TIMES + 0.1)
    new, log = files.read_new(table, training, ["5", "6"], optional_feature_ids=["1", "20"])
    np.testing.assert_array_equal(new.values, VALUES[:, [4, 5, 0, 19]])
    assert log.get_decisions("renamed markers")[0].value == "'5 = 4', '6 = 5'"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (export_peaks(masses=MASSES + 0.5), r"no single feature has m/z 300\.2 and retention time"),
        (export_peaks(retention_times=np.full(20, 3.3)), "no single feature has m/z"),
        (
            UNLABELED.rename(columns=lambda name: str(int(name[1:]) + 1) if name != "sample" else name),
            "only a row number",
        ),
    ],
    ids=["absent", "ambiguous", "unannotated"],
)
def test_a_numbered_marker_that_cannot_be_verified_stops_the_job(files, table, message):
    training, _ = files.read(export_peaks(), SHEET)
    with pytest.raises(InputError, match=message):
        files.read_new(table, training, ["5"])
    np.testing.assert_array_equal(
        files.read_new(table, training, ["5"], options={"trust_names": True})[0].values, VALUES[:, [4]]
    )


@pytest.mark.parametrize("marker", ["Proteus", "Proteus [2]"])
def test_repeated_names_are_told_apart_by_their_taxon_or_stop_the_job(files, marker):
    table = transpose_table(UNLABELED, "taxon").replace({"f3": "Proteus", "f8": "Proteus"})
    annotated = insert_columns(table, {"NCBI_tax_id": np.arange(20) ** 2 + 583})
    new, _ = files.read_new(annotated[::-1], files.read(annotated, SHEET)[0], [marker])
    np.testing.assert_array_equal(new.values[:, 0], VALUES[:, 8 if "[" in marker else 3])
    with pytest.raises(InputError, match="several features share the name"):
        files.read_new(table[::-1], files.read(table, SHEET)[0], [marker])


def test_a_lineage_confirms_a_numbered_otu_or_finds_it_again(files):
    lineages = [f"k__Bacteria;g__G{min(index, 10)}" for index in range(20)]
    table = insert_columns(transpose_table(UNLABELED, "OTU ID"), {"taxonomy": lineages})
    table["OTU ID"] = [f"OTU_{index}" for index in range(20)]
    training, renumbered = files.read(table, SHEET)[0], table.assign(**{"OTU ID": table["OTU ID"].to_numpy()[::-1]})
    np.testing.assert_array_equal(files.read_new(table, training, ["OTU_15"])[0].values, VALUES[:, [15]])
    np.testing.assert_array_equal(files.read_new(renumbered, training, ["OTU_3"])[0].values, VALUES[:, [3]])
    with pytest.raises(InputError, match="no single feature has lineage"):
        files.read_new(renumbered, training, ["OTU_15"])


def test_qc_injections_that_share_a_name_are_left_out(files):
    table = UNLABELED.replace({"s0": "QC", "s5": "QC", "s6": "Pool_7"})
    new, log = files.read_new(table, files.read(TABLE)[0], ["f2"])
    assert (len(new.sample_ids), log.left_out) == (10, {"QC, blank and pool samples": ["QC", "QC"]})


def test_new_samples_may_be_excluded(files):
    new, log = files.read_new(TABLE, files.read(TABLE)[0], ["f2"], options={"exclude": ["s0, s1"]})
    assert (new.sample_ids[0], log.left_out_samples) == ("s2", {"samples excluded on request": ["s0", "s1"]})


def test_a_name_that_only_the_new_table_repeats_stops_the_job(files):
    with pytest.raises(InputError, match="several features share the name of the marker 'f3'"):
        files.read_new(UNLABELED.rename(columns={"f1": "f3"}), files.read(TABLE)[0], ["f3"])


def test_the_model_carries_the_meaning_of_zero(files):
    table = TABLE.assign(f2=np.r_[0, VALUES[1:, 2]])
    training, _ = files.read(table, zeros="missing")
    assert np.isnan(files.read_new(table, training, ["f2"])[0].values[0, 0])
    assert files.read_new(table, training, ["f2"], options={"zeros": "measured"})[0].values[0, 0] == 0
    peaks = export_peaks().replace(VALUES[0, 2], 0)
    assert files.read_new(peaks, files.read(peaks, SHEET, zeros="measured")[0], ["3"])[0].values[0, 0] == 0


def test_the_model_carries_the_feature_column(files):
    table = insert_columns(transpose_table(UNLABELED), {"Symbol": [f"G{index}" for index in range(20)]})
    training, _ = files.read(table, SHEET, feature_column="Symbol")
    np.testing.assert_array_equal(files.read_new(table, training, ["G4"])[0].values, VALUES[:, [4]])


def test_the_model_carries_the_class_and_subject_columns(files):
    table = insert_columns(
        UNLABELED, {"Dx": TABLE["class"], "Before": TABLE["class"].to_numpy()[::-1], "Who": list("AABBCCDDEEFF")}
    )
    training, _ = files.read(table, class_column="Dx", subject_column="Who")
    new, _ = files.read_new(table.assign(Dx=["NA", *TABLE["class"].str.upper()[1:]]), training, ["f2"])
    assert (new.outcome.classes, new.design.subjects) == (["", *TABLE["class"][1:]], list("aabbccddeeff"))


def test_the_model_carries_the_rule_that_found_subjects_in_the_names(files):
    subjects = simulate_table(12, 60)
    table = pd.concat([subjects.assign(sample=subjects["sample"] + f"_v{visit}") for visit in (1, 2)])
    table.iloc[:, 2:] *= np.random.default_rng(0).lognormal(0, 0.2, (24, 60))
    training, _ = files.read(table)
    new, _ = files.read_new(subjects.assign(sample=subjects["sample"] + "_v3"), training, ["f2"])
    assert new.design.subjects == training.design.subjects[:12]


def test_unknown_numeric_outcomes_are_nan(files):
    times, codes = np.arange(12) * 1.5 + 1, np.resize([2, 1], 12)
    table = insert_columns(UNLABELED, {"t": times, "e": codes})
    partial = table.assign(t=["NA", *times[1:]], e=[*codes[:-1], ""])
    continuous, _ = files.read(table, outcome_column="t")
    np.testing.assert_array_equal(files.read_new(partial, continuous, ["f2"])[0].outcome.values, [np.nan, *times[1:]])
    survival, _ = files.read(table, time_column="t", event_column="e", event_value="2")
    outcome = files.read_new(partial, survival, ["f2"])[0].outcome
    np.testing.assert_array_equal(outcome.times, [np.nan, *times[1:-1], np.nan])
    np.testing.assert_array_equal(outcome.events[1:-1], codes[1:-1] == 2)
    assert np.isnan(files.read_new(UNLABELED, survival, ["f2"])[0].outcome.times).all()


def test_new_samples_supply_the_included_covariates(files):
    table = insert_columns(TABLE, {"CRP": np.arange(12) / 4, "sex": list("FM" * 6)})
    training, _ = files.read(table, covariates=["CRP"], include=["sex"])
    new, _ = files.read_new(table, training, ["f2"], covariate_names=["CRP", "sex"])
    assert new.design.covariates == training.design.covariates
    with pytest.raises(InputError, match=r"needs the covariate\(s\) 'sex'"):
        files.read_new(table.drop(columns="sex"), training, ["f2"], covariate_names=["CRP", "sex"])


def test_layers_are_found_by_their_features_whatever_the_files_are_called(files):
    proteins = simulate_table(12, 5, 1, classes=False, prefix="p")
    training, _ = files.read({"rna": TABLE, "ms": proteins})
    markers, expected = ["ms:p1", "rna:f2"], np.column_stack([proteins.p1, TABLE.f2])
    new, log = files.read_new({"x": proteins[:-1], "y": UNLABELED[::-1]}, training, markers)
    np.testing.assert_array_equal(new.values, [*expected[:-1], [np.nan, expected[-1, 1]]])
    assert (new.feature_layers, log.cautions) == (["ms", "rna"], ["The layer 'ms' lacks the samples 's11'."])
    single = insert_columns(TABLE[["sample"]], dict(zip(markers, expected.T, strict=True)))
    np.testing.assert_array_equal(files.read_new(single, training, markers)[0].values, expected)


def test_layers_with_the_same_features_must_be_named(files):
    tables = {"x": TABLE, "y": simulate_table(12, 20, 1)}
    training, _ = files.read(tables, layer_names=["mrna", "cnv"])
    with pytest.raises(InputError, match="layer_names"):
        files.read_new(tables, training, ["cnv:f2"])
    new, _ = files.read_new(tables, training, ["cnv:f2"], options={"layer_names": ["mrna", "cnv"]})
    np.testing.assert_array_equal(new.values[:, 0], tables["y"].f2)
    with pytest.raises(OpenQuestionsError, match="No table has the layer 'cnv'"):
        files.read_new({"x": TABLE}, training, ["mrna:f2", "cnv:f2"])


def test_a_layer_that_no_sample_has_is_absent_once_the_user_names_the_others(files):
    training, _ = files.read({"rna": TABLE, "ms": simulate_table(12, 5, 1, classes=False, prefix="p")})
    new, _ = files.read_new(UNLABELED, training, ["ms:p1", "rna:f2"], options={"layer_names": ["rna"]})
    assert new.has_layer.tolist() == [[False, True]] * 12
    np.testing.assert_array_equal(new.values[:, 1], TABLE.f2)


def test_a_missing_marker_is_no_absent_layer_and_an_error_names_its_file(files):
    proteins = simulate_table(12, 5, 1, classes=False, prefix="p")
    training, _ = files.read({"rna": TABLE, "ms": proteins})
    tables = {"first": UNLABELED, "second": proteins.replace(proteins.p1[0], np.nan)}
    assert files.read_new(tables, training, ["ms:p1", "rna:f2"])[0].has_layer.all()
    with pytest.raises(InputError, match=r"^\S*second: the table lacks the feature\(s\) 'ms:p3'"):
        files.read_new(tables | {"second": proteins.drop(columns="p3")}, training, ["ms:p1", "ms:p3", "rna:f2"])


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        ("ENSMUSG{:011}.3", "ENSMUSG{:011}.11"),
        ("ENST{:011}", "ENST{:011}.2"),
        ("NM_{:06}.4", "NM_{:06}"),
        ("cg{:08}", "cg{:08}_BC21"),
        ("cg{:08}_TC11", "cg{:08}"),
    ],
)
def test_another_version_of_an_id_is_matched_and_reported(files, trained, new):
    def rename_features(table, pattern):
        return table.rename(columns={f"f{index}": pattern.format(index) for index in range(20)})

    training, _ = files.read(rename_features(TABLE, trained))
    dataset, log = files.read_new(rename_features(UNLABELED, new), training, [trained.format(7)])
    np.testing.assert_array_equal(dataset.values[:, 0], TABLE.f7)
    assert log.get_decisions("renamed markers")[0].value == f"'{trained.format(7)} = {new.format(7)}'"


def test_a_number_after_a_dot_is_no_version_of_other_names(files):
    with pytest.raises(InputError, match="lacks the feature"):
        files.read_new(
            TABLE.rename(columns={"f1": "Kv1.3"}), files.read(TABLE.rename(columns={"f1": "Kv1.2"}))[0], ["Kv1.2"]
        )


@pytest.mark.parametrize("rows", [[0], [0, 2, 4], [0, 1, 2]])
def test_one_sample_files_are_joined_and_an_undetected_marker_is_zero(files, rows):
    counts = np.random.default_rng(0).poisson(30, (12, 25)) * (np.arange(25) % 2 <= np.arange(12)[:, None] % 2)
    tables = {
        f"s{row}.txt": "taxon\tcount\n" + "".join(f"t{index}\t{count}\n" for index, count in enumerate(values) if count)
        for row, values in enumerate(counts)
    }
    training, _ = files.read(tables, SHEET)
    new, _ = files.read_new({f"s{row}.txt": tables[f"s{row}.txt"] for row in rows}, training, ["t1", "t2"], SHEET)
    assert (new.sample_ids, new.outcome.classes) == (SHEET["sample"][rows].tolist(), SHEET["class"][rows].tolist())
    np.testing.assert_array_equal(new.values, counts[rows][:, 1:3])


def test_one_sample_may_come_in_a_file_per_layer(files):
    proteins = simulate_table(12, 5, 1, classes=False, prefix="p")
    training, _ = files.read({"rna": TABLE, "ms": proteins})
    tables = {"x": transpose_table(UNLABELED[3:4]), "y": transpose_table(proteins[3:4])}
    new, _ = files.read_new(tables, training, ["ms:p1", "rna:f2"])
    assert (new.sample_ids, new.values.tolist()) == (["s3"], [[proteins.p1[3], TABLE.f2[3]]])
