"""Each layout reads back what was written in it, with the program's conventions."""

import re

import numpy as np
import pytest
import table_builders as builders
from helpers import AWKWARD_NAMES
from hypothesis import given, settings
from hypothesis import strategies as st
from table_builders import assert_matches_study, format_text, format_workbook, load_dataset, load_matrix, make_study

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers import formats
from aimarkerfinder.io.readers.formats import registry

STUDY = make_study()
ALL_BUILDERS = builders.PLAIN_BUILDERS + builders.PROGRAM_BUILDERS


def assert_reads_back(directory, study, table, sheet, rtol=0):
    dataset, _ = load_dataset(directory, table, sheet)
    assert_matches_study(dataset, study, rtol)
    assert dataset.outcome.to_columns()["class"] == study.classes


@pytest.mark.parametrize("builder", ALL_BUILDERS)
@settings(max_examples=8)
@given(st.integers(0, 10_000), st.integers(6, 14), st.integers(2, 9), st.sampled_from("\t,;"))
def test_random_studies_read_back(tmp_path_factory, builder, seed, sample_count, feature_count, delimiter):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(3, 3, (sample_count, feature_count))
    values[2:, 1:][rng.random((sample_count - 2, feature_count - 1)) < 0.2] = np.nan
    study = make_study(sample_count)._replace(
        classes=rng.permutation(np.resize(["ill", "well", "None"][: rng.integers(2, 4)], sample_count)).tolist(),
        feature_ids=rng.permutation(AWKWARD_NAMES)[:feature_count].tolist(),
        values=values,
    )
    study = builders.adapt_ids(study, builder)
    table, sheet = (rows and format_text(rows, delimiter) for rows in builder(study))
    assert_reads_back(tmp_path_factory.getbasetemp(), study, table, sheet)


def pad_rows(rows):
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


@pytest.mark.parametrize("builder", builders.PROGRAM_BUILDERS[1:])
def test_an_export_that_a_spreadsheet_saved_again_reads_the_same(tmp_path, builder):
    study = builders.adapt_ids(STUDY, builder)
    table, sheet = builder(study)
    european = [
        [cell.replace(".", ",") if cell.replace(".", "").isdecimal() else cell for cell in row] for row in table
    ]
    for content in (
        format_text(pad_rows(european), ";", "\r\n").encode("utf-8-sig"),
        format_workbook({"a": table}, "xls"),
    ):
        assert_reads_back(tmp_path, study, content, sheet)


@pytest.mark.parametrize("builder", [other for other in ALL_BUILDERS if other is not builders.build_unknown_affixes])
@pytest.mark.parametrize("sample_count", [1, 4])
def test_new_samples_read_without_a_sheet(tmp_path, builder, sample_count):
    study = builders.adapt_ids(make_study(sample_count), builder)
    matrix, _ = load_matrix(tmp_path, builder(study)[0], required_features=study.feature_ids[1:3])
    controls = matrix.format.find_controls(matrix.sample_ids, matrix.sample_fields)
    if builder in (builders.build_feature_counts, builders.build_long_by_feature_with_sheet) and sample_count == 1:
        study = study._replace(sample_ids=[""])
    assert_matches_study(matrix.drop(controls), study)


@pytest.mark.parametrize(
    ("builder", "kind", "zero_is_missing", "is_logged"),
    [
        (builders.build_fragpipe, "other", True, False),
        (builders.build_tmt_integrator, "other", False, True),
        (builders.build_olink_long, "other", False, True),
        (builders.build_somascan, "other", False, False),
        (builders.build_humann, "auto", False, False),
        (builders.build_feature_counts, "counts", False, False),
        (builders.build_metaphlan_gtdb, "proportions", False, False),
    ],
)
def test_a_layout_states_what_its_values_mean(tmp_path, builder, kind, zero_is_missing, is_logged):
    found = load_matrix(tmp_path, builder(STUDY._replace(values=np.log2(STUDY.values)))[0])[0].format
    assert (found.kind, found.zero_is_missing, found.is_logged) == (kind, zero_is_missing, is_logged)


def test_tmt_integrator_without_its_log_option_is_not_logged(tmp_path):
    assert not load_matrix(tmp_path, builders.build_tmt_integrator(STUDY)[0])[0].format.is_logged


def test_maxquant_tmt_totals_are_no_samples_and_rows_may_end_early(tmp_path):
    channels = [f"{channel} {plex}" for plex in ("A", "B") for channel in (1, 2, 3, 4)]
    header = ["Protein IDs", *(f"Reporter intensity corrected {name}" for name in (1, 2, 3, 4, *channels))]
    rows = builders.build_feature_rows(STUDY, lambda name: [name, "9", "9", "9", "9"])
    rows[0] += ["", "1", "5;7"]
    matrix, _ = load_matrix(tmp_path, [[*header, "Reverse", "id", "Oxidation (M) site IDs"], *rows])
    assert_matches_study(matrix, STUDY._replace(sample_ids=channels))
    assert matrix.sample_fields == {"Plex": list("AAAABBBB")}


def test_fragpipe_falls_back_to_intensities_if_maxlfq_is_empty(tmp_path):
    table = builders.build_fragpipe(STUDY._replace(values=STUDY.values * 0))[0]
    table[1][-8:] = "0" * 8
    assert (load_matrix(tmp_path, table)[0].values == 7).all()


def test_proteome_discoverer_names_tmt_channels(tmp_path):
    header = [
        "Accession",
        "Abundances (Normalized): F1: 126, Control, wt",
        "Abundances (Normalized): F1: 127N, Sample, ko",
    ]
    matrix, _ = load_matrix(tmp_path, [[*header, "Abundance Ratio: (ko) / (wt)"], ["P1", "1.5", "2.5", "9"]])
    assert (matrix.sample_ids, matrix.sample_fields) == (["F1_126", "F1_127N"], {"Condition": ["wt", "ko"]})


def test_unnamed_features_are_named_by_mass_and_retention_time(tmp_path):
    table = builders.build_compound_discoverer(STUDY._replace(feature_ids=["Creatinine", "", "a", "b", "c"]))[0]
    assert load_matrix(tmp_path, table)[0].feature_ids[:2] == ["Creatinine", "113.0500@6.90"]
    matrix, _ = load_matrix(tmp_path, [row[1:] for row in builders.build_xcms(STUDY)[0]])
    assert (matrix.feature_ids[0], matrix.annotations["mzmed"][0]) == ("70.0600@840.70", "70.06")


def test_the_sheet_chooses_among_a_programs_sample_ids(tmp_path):
    names = [f"LAB-{number}" for number in range(8)]
    assert load_matrix(tmp_path, builders.build_metabolon(STUDY)[0], names)[0].sample_ids == names
    assert load_matrix(tmp_path, builders.build_ms_dial(STUDY)[0], list("12345678"))[0].sample_ids[0] == "S01"


def test_metabolon_data_tables_give_the_normalized_values_without_imputation(tmp_path):
    study = STUDY._replace(feature_ids=["35", "50", "55", "62", "93"])

    def build_values(factor):
        rows = builders.iterate_samples(study._replace(values=study.values * factor))
        return [["PARENT_SAMPLE_NAME", *study.feature_ids], *([name, *cells] for name, _, cells in rows)]

    worksheets = {
        "Sample Meta Data": [["PARENT_SAMPLE_NAME", "GROUP_NAME"], *builders.build_sheet(study)[1:]],
        "Peak Area Data": build_values(100),
        "Batch-normalized Data": build_values(1),
        "Batch-norm Imputed Data": build_values(2),
    }
    assert_reads_back(tmp_path, study, format_workbook(worksheets, "xls"), None)


def test_a_value_above_the_range_is_the_features_highest(tmp_path):
    table = builders.build_biocrates(STUDY)[0]
    table[-1][-1] = "> ULOQ"
    assert load_matrix(tmp_path, table)[0].values[-1, -1] == STUDY.values[:-1, -1].max()


def test_mwtab_brings_its_subjects(tmp_path):
    assert load_dataset(tmp_path, builders.build_mwtab(STUDY, list("aabbccdd"))[0])[0].design.subjects == list(
        "aabbccdd"
    )


@pytest.mark.parametrize(
    ("builder", "expected"),
    [
        (builders.build_metaphlan, "k__Bacteria|p__Firmicutes"),
        (builders.build_metaphlan_gtdb, "d__Bacteria;p__Bacillota"),
    ],
)
def test_metaphlan_gives_the_requested_rank(tmp_path, builder, expected):
    assert load_matrix(tmp_path, builder(STUDY)[0], rank="phylum")[0].feature_ids == [expected]


def test_lineages_of_one_level_are_all_kept(tmp_path):
    study = STUDY._replace(feature_ids=[*(f"d__Bacteria;p__Bacillota;g__G{i}" for i in range(4)), "d__Bacteria;__;__"])
    matrix, _ = load_matrix(tmp_path, builders.build_samples_in_columns(study)[0])
    assert (matrix.feature_ids, matrix.format.kind) == (study.feature_ids, "auto")


def test_a_humann_table_of_strata_alone_keeps_them(tmp_path):
    table = builders.build_humann(STUDY)[0]
    assert len(load_matrix(tmp_path, [table[0], *table[-5:]])[0].feature_ids) == 5


STAR_SUMMARY = "".join(f"N_{name}\t900\t900\t900\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous"))


@pytest.mark.parametrize(
    "content",
    [
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\n"
        "g1\t1\t1\t9\t+\t9\t40\ng2\t1\t1\t9\t-\t9\t0\n",
        "Geneid\tHISAT2 on data 3\ng1\t40\ng2\t0\n",
        "g1\t40\ng2\t0\n__no_feature\t7\n__ambiguous\t1\n",
        "g1\t40\ng2\t0\n",
        "g1\tALB\t40\ng2\t\t0\n__no_feature\t\t7\n",
        STAR_SUMMARY + "g1\t40\t21\t19\ng2\t0\t0\t0\n",
        STAR_SUMMARY + "g1\t38\t1\t40\ng2\t1\t1\t0\n",
        STAR_SUMMARY + "g1\t38\t40\t1\ng2\t1\t0\t1\n",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\ng1\t900\t700.5\t1e6\t40.000\ng2\t90\t7.5\t0\t0.000\n",
        "target_id\tlength\teff_length\test_counts\ttpm\ng1\t900\t700.5\t40\t1e6\ng2\t90\t7.5\t0\t0\n",
        "gene_id\ttranscript_id(s)\teffective_length\texpected_count\tTPM\ng1\tt1\t7.5\t40.00\t1e6\ng2\tt2\t7.5\t0.00\t0\n",
    ],
    ids=lambda _: "",
)
def test_a_count_file_is_one_sample_named_after_the_file(tmp_path, content):
    matrix, _ = load_matrix(tmp_path, content, known_samples=["table", "other"])
    assert (matrix.is_single_sample, matrix.format.kind) == (True, "counts")
    assert (matrix.sample_ids, matrix.feature_ids, matrix.values.tolist()) == ([""], ["g1", "g2"], [[40, 0]])


@pytest.mark.parametrize(
    "content",
    [
        "g1\t1e+05\ng2\t7\n",
        "g1\t100000\t\ng2\t7\t\n",
        "Counts of March\t\n# by lab\ng1\t100000\ng2\t7\n",
        "g1\t1.0E+05\ng2\t7\ng3\tNA\n",
    ],
    ids=["exponent", "trailing separator", "title", "missing value"],
)
def test_a_list_without_a_header_keeps_its_first_gene(tmp_path, content):
    matrix, _ = load_matrix(tmp_path, content)
    assert (matrix.feature_ids[:2], matrix.values[0, :2].tolist()) == (["g1", "g2"], [100000, 7])


def test_a_metaphlan_profile_is_one_sample(tmp_path):
    lines = [
        "#mpa_v30",
        "#/bin/metaphlan a.fq --input_type fastq",
        "#100 reads processed",
        "#SampleID\tMetaphlan_Analysis",
    ]
    lines += ["#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species", "k__Bacteria\t2\t100.0\t"]
    lines += [f"{builders.CLADE_PREFIX}{name}\t2|12\t50.0\t" for name in "ab"]
    matrix, _ = load_matrix(tmp_path, "\n".join(lines))
    assert (matrix.is_single_sample, matrix.values.tolist()) == (True, [[50, 50]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (builders.build_geo(STUDY)[0][:-1], "ends in the middle"),
        (builders.build_somascan(STUDY)[0][:5], "holds no measurements"),
        ([["MTD", "mzTab-version", "1.0.0"], ["PRH", "accession"], ["PRT", "P1"]], "no small molecule table"),
    ],
    ids=lambda _: "",
)
def test_an_incomplete_export_is_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        load_matrix(tmp_path, table)


def test_description_blocks_have_rows_for_any_number_of_plates(tmp_path):
    adat, biocrates = builders.build_somascan(STUDY)[0], builders.build_biocrates(STUDY)[0]
    adat[9:9] = [[*[""] * 6, f"Cal_Set{plate}", *["1.01"] * 6] for plate in range(90)]
    biocrates[4:4] = [[*[""] * 5, f"LOD (calc.) {plate}/2", *["0.5"] * 5] for plate in range(90)]
    for table in (adat, biocrates):
        assert_reads_back(tmp_path, STUDY, table, None)


@pytest.mark.parametrize("builder", [builders.build_biocrates, builders.build_humann])
def test_a_column_of_notes_may_be_added_to_an_export(tmp_path, builder):
    table, sheet = builder(STUDY)
    header, *rows = (row for row in table if len(row) > 1)
    assert_reads_back(tmp_path, STUDY, [[*header, "Notes"], *([*row, "checked"] for row in rows)], sheet)


def test_long_free_text_before_a_section_is_accepted(tmp_path):
    table = builders.build_geo(STUDY)[0]
    table.insert(1, ["!Sample_protocol", *(name + " was extracted" * 300 for name in STUDY.sample_ids)])
    assert_reads_back(tmp_path, STUDY, table, None)


def write_as_r(heading):
    return re.sub(r"[^\w.]", ".", heading if heading[:1].isalpha() else f"X{heading}")


@pytest.mark.parametrize(
    "builder",
    [
        builders.build_mzmine,
        builders.build_compound_discoverer,
        builders.build_maxquant,
        builders.build_fragpipe,
        builders.build_proteome_discoverer,
        builders.build_spectronaut,
        builders.build_skyline,
        builders.build_skyline_pivoted,
    ],
)
def test_headings_that_r_rewrote_read_as_the_original(tmp_path, builder):
    study = builders.adapt_ids(STUDY, builder)
    (header, *rows), sheet = builder(study)
    assert_reads_back(tmp_path, study, [[heading and write_as_r(heading) for heading in header], *rows], sheet)


@pytest.mark.parametrize("label", ["Group HMDB", "Group  HMDB", "Group\N{NO-BREAK SPACE}HMDB", "   Group      HMDB "])
def test_metabolons_shared_cell_may_have_any_spacing(tmp_path, label):
    table = builders.build_metabolon(STUDY)[0]
    table[3][4] = label
    matrix, _ = load_matrix(tmp_path, table)
    assert (matrix.sample_fields["Group"], matrix.annotations["HMDB"][0]) == (STUDY.classes, "HMDB1")


@pytest.mark.parametrize("priorities", ["11", "19"])
def test_cbioportals_header_is_its_first_line_without_a_hash(tmp_path, priorities):
    table = [["Hugo_Symbol", "Entrez_Gene_Id", *STUDY.sample_ids]]
    table += builders.build_feature_rows(STUDY, lambda name: [name, "90993"])
    comments = [["#Sample Identifier", "Subtype"], ["#STRING", "STRING"], [f"#{priorities[0]}", priorities[1]]]
    sheet = [*comments, ["SAMPLE_ID", "SUBTYPE"], *builders.build_sheet(STUDY)[1:]]
    assert_reads_back(tmp_path, STUDY, table, sheet)


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_plinks_code_for_an_unknown_phenotype_is_missing(tmp_path, separator):
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", "rs1_A", "rs2_G"]
    rows = [[f"F{row}", f"I{row}", "0", "0", "1", code, str(row % 3), "NA"] for row, code in enumerate(["-9", *"0121"])]
    matrix, _ = load_matrix(tmp_path, format_text([header, *rows], separator))
    assert (matrix.sample_ids[0], matrix.feature_ids) == ("I0", header[6:])
    assert matrix.sample_fields["PHENOTYPE"] == ["", "", "1", "2", "1"]


def test_a_new_module_adds_a_format(tmp_path, monkeypatch):
    source = "from aimarkerfinder.io.readers.formats.base import Format\n"
    source += "FORMATS = [Format(name='Acme', signature=('dataMatrix',), zero_is_missing=True)]"
    (tmp_path / "acme.py").write_text(source)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    monkeypatch.setattr(registry, "collect_entries", registry.collect_entries.__wrapped__)
    assert load_matrix(tmp_path, builders.build_w4m(STUDY)[0])[0].format.name == "Acme"
