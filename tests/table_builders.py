"""Write a study as each program lays it out. A builder returns the rows of the table, and of the sheet or None."""

import csv
import io
from typing import NamedTuple

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.readers.names import normalize_sample_name
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset
from aimarkerfinder.io.readers.table.matrix import Request
from aimarkerfinder.io.readers.table.reader import harmonize_matrices, read_matrix

CLADE_PREFIX = "k__Bacteria|p__Firmicutes|s__"
GTDB_PREFIX = "d__Bacteria;p__Bacillota;s__"


class Study(NamedTuple):
    sample_ids: list
    classes: list
    feature_ids: list
    values: np.ndarray


def make_study(sample_count=8, feature_count=5, seed=0):
    return Study(
        [f"S{number:02}" for number in range(1, sample_count + 1)],
        [("case", "control")[index % 2] for index in range(sample_count)],
        [f"M{number:03}" for number in range(1, feature_count + 1)],
        np.random.default_rng(seed).lognormal(6, 1, (sample_count, feature_count)),
    )


def format_values(values, missing=""):
    return [missing if np.isnan(value) else repr(value).removesuffix(".0") for value in values.tolist()]


def build_feature_rows(study, get_leading_cells, missing="", trailing_cells=()):
    return [
        [*get_leading_cells(name), *format_values(values, missing), *trailing_cells]
        for name, values in zip(study.feature_ids, study.values.T, strict=True)
    ]


def iterate_samples(study, missing=""):
    for sample_id, label, values in zip(study.sample_ids, study.classes, study.values, strict=True):
        yield sample_id, label, format_values(values, missing)


def iterate_cells(study, missing=""):
    for sample_id, label, cells in iterate_samples(study, missing):
        for feature_id, cell in zip(study.feature_ids, cells, strict=True):
            yield sample_id, label, feature_id, cell


def decorate_samples(study, template):
    return [template.format(name, number=number) for number, name in enumerate(study.sample_ids, 1)]


def build_sheet(study, suffix=""):
    """The rows are in another order than the table's samples."""
    rows = [[name + suffix, label] for name, label in zip(study.sample_ids, study.classes, strict=True)]
    return [["Sample", "Diagnosis"], *rows[1:], rows[0]]


def transpose(rows):
    return [list(cells) for cells in zip(*rows, strict=True)]


def build_samples_in_rows(study):
    rows = ([name, label, *cells] for name, label, cells in iterate_samples(study))
    return [["ID", "Label", *study.feature_ids], *rows], None


def build_samples_in_rows_with_sheet(study):
    return [[first, *others] for first, _, *others in build_samples_in_rows(study)[0]], build_sheet(study)


def build_samples_in_columns(study):
    return transpose(build_samples_in_rows(study)[0]), None


def build_classes_above_header(study):
    header, classes, *rows = build_samples_in_columns(study)[0]
    return [classes, header, *rows], None


def build_w4m(study):
    rows = build_feature_rows(study, lambda name: [name], "NA")
    return [["dataMatrix", *study.sample_ids], *rows], build_sheet(study)


def build_long(study):
    rows = ([sample, label, feature, "uM", cell] for sample, label, feature, cell in iterate_cells(study))
    return [["Sample", "Group", "Metabolite", "Unit", "Concentration"], *rows], None


def build_long_by_feature_with_sheet(study):
    """No heading names the samples, and a missing value has no row."""
    rows = [[feature, sample, cell] for sample, _, feature, cell in iterate_cells(study) if cell]
    return [["variable", "tube", "value"], *sorted(rows, key=lambda row: study.feature_ids.index(row[0]))], build_sheet(
        study
    )


def build_description_block(study):
    weights = [str(20 + index) for index in range(len(study.sample_ids))]
    block = {"Group": study.classes, "Weight": weights}
    rows = build_feature_rows(study, lambda name: [name, "C4H7N3O", "12.5", "0.75"])
    above = (["", "", "", label, *cells] for label, cells in block.items())
    return [*above, ["Name", "Formula", "Score", "Fit", *study.sample_ids], *rows], None


def build_unknown_affixes(study):
    header = ["Name", "Score", *decorate_samples(study, "Width [{}] v2"), *decorate_samples(study, "Area [{}] v2")]
    rows = build_feature_rows(study, lambda name: [name, "0.5", *["0.25"] * len(study.sample_ids)])
    return [header, *rows], build_sheet(study)


def build_r_short_header(study):
    (_, *header), *rows = build_w4m(study)[0]
    return [header, *rows], [["Diagnosis"], *build_sheet(study)[1:]]


def build_mzmine(study):
    header = ["row ID", "row m/z", "row retention time", *decorate_samples(study, "{} Peak area"), ""]
    rows = build_feature_rows(study, lambda name: [name, "150.1", "3.2"], "0", [""])
    return [header, *rows], build_sheet(study, ".mzML")


def build_ms_dial(study, later_headings=()):
    count = len(study.sample_ids)
    block = {
        "Class": [*study.classes, "mix", "NA"],
        "File type": [*["Sample"] * count, "Standard", "NA"],
        "Injection order": [*map(str, range(1, count + 2)), "NA"],
        "Batch ID": [*["1"] * (count + 1), "Average"],
    }
    headings = ["Alignment ID", "Average Rt(min)", "Fill %", "MS/MS spectrum", *later_headings]
    annotations = ["4.6", "0.2", "71.9:175 72.9:1279", *["0.5"] * len(later_headings)]
    rows = build_feature_rows(study, lambda name: [name, *annotations], "null", ["99.5", "404.6"])
    above = ([*[""] * (len(headings) - 1), label, *cells] for label, cells in block.items())
    return [*above, [*headings, *study.sample_ids, "mix1", study.classes[0]], *rows], None


def build_ms_dial_5(study):
    return build_ms_dial(study, ["Peak symmetry", "Gaussian similarity", "Sharpness", "Width", "Ideal slope"])


def build_xcms(study):
    header = ["name", "mzmed", "mzmin", "mzmax", "rtmed", "rtmin", "rtmax", "npeaks", "wt", "ko", *study.sample_ids]
    annotations = ["70.06", "70.05", "70.07", "840.7", "839.3", "845.3", "5", "3", "2"]
    rows = build_feature_rows(study, lambda name: [name, *annotations], "0", ["", "[M+H]+ 70.07", "397"])
    return [[*header, "isotopes", "adduct", "pcgroup"], *rows], build_sheet(study)


def build_compound_discoverer(study):
    areas, normalized = (decorate_samples(study, prefix + "Area: {}.raw (F{number})") for prefix in ("", "Norm. "))
    header = ["Name", "Calc. MW", "RT [min]", "Area (Max.)", *areas, *normalized, "Group Area: case", "Background"]
    others = ["113.05", "6.9", "9e6", *["7"] * len(areas)]
    rows = build_feature_rows(study, lambda name: [name, *others], "", ["5", "False"])
    return [header, *rows, ["PEG", *others, *["9"] * len(areas), "5", "True"]], build_sheet(study)


def build_biocrates(study):
    header = ["Plate Bar Code", "Sample Bar Code", "Sample Type", "Sample Identification", "Group", "Measurement Time"]
    block = {"Class": "Aminoacids", "LOD (calc.) 1/1 [µM]": "0.5"}
    rows = [[*[""] * 5, label, *[cell] * len(study.feature_ids)] for label, cell in block.items()]
    samples = [("QC Level 2", "QC2", "", ["3.5"] * len(study.feature_ids))]
    samples += [("Sample", *sample) for sample in iterate_samples(study, "< LOD")]
    for number, (sample_type, name, label, cells) in enumerate(samples):
        rows.append(["1035-1", str(1098765 + number), sample_type, name, label, "2025-03-29 21:47", *cells])
    return [["Concentration [µM]"], [*header, *study.feature_ids], *rows], None


def build_metabolon(study):
    names = [f"LAB-{number}" for number in range(len(study.sample_ids))]
    block = {"SAMPLE_NAME": names, "CLIENT_IDENTIFIER": study.sample_ids, "BOX": ["B-1"] * len(names)}
    header = ["PATHWAY_SORTORDER", "BIOCHEMICAL", "COMP_ID", "LIB", "       Group   HMDB", *study.classes]
    rows = build_feature_rows(study, lambda name: ["1366", name, "33228", "400", "HMDB1"])
    return [*(["", "", "", "", label, *cells] for label, cells in block.items()), header, *rows], None


def build_metabolights(study):
    header = ["database_identifier", "metabolite_identification", "mass_to_charge", "taxid"]
    header += ["smallmolecule_abundance_std_error_sub", *study.sample_ids]
    sheet = [["Source Name", "Sample Name", "Factor Value[Diagnosis]", "Term Source REF"]]
    sheet += [["study", *row, ""] for row in build_sheet(study)[1:]]
    return [header, *build_feature_rows(study, lambda name: ["CHEBI:1", name, "150.1", "9606", ""])], sheet


def build_workbench(study):
    factors = ["Factors", *(f"Site:liver | Diagnosis:{label}" for label in study.classes)]
    return [["Samples", *study.sample_ids], factors, *build_feature_rows(study, lambda name: [name])], None


def build_mwtab(study, subjects=None):
    table = build_workbench(study)[0]
    records = zip(subjects or ["-"] * len(study.sample_ids), table[0][1:], table[1][1:], strict=True)
    return [
        ["#METABOLOMICS WORKBENCH STUDY_ID:ST1"],
        ["PR:PROJECT_SUMMARY   ", "Liver, kidney, and so on; of 5' ends"],
        *(["SUBJECT_SAMPLE_FACTORS   ", *cells, ""] for cells in records),
        ["MS_METABOLITE_DATA_START"],
        *table,
        ["MS_METABOLITE_DATA_END"],
        ["#END"],
    ], None


def build_mztab(study):
    assays = decorate_samples(study, "assay[{number}]")
    metadata = {"mzTab-version": "2.0.0-M", **dict(zip(assays, study.sample_ids, strict=True))}
    for number, label in enumerate(sorted(set(study.classes)), 1):
        members = (assay for assay, other in zip(assays, study.classes, strict=True) if other == label)
        metadata |= {f"study_variable[{number}]": label, f"study_variable[{number}]-assay_refs": "|".join(members)}
    abundances = [f"abundance_{assay}" for assay in assays]
    return [
        *(["MTD", key, value] for key, value in metadata.items()),
        ["SMH", "SML_ID", "chemical_name", "reliability", *abundances, "abundance_study_variable[1]"],
        *build_feature_rows(study, lambda name: ["SML", "4", name, "2"], "null", ["5.5"]),
        ["SFH", "SMF_ID", *abundances],
        ["SMF", "1", *["7.5"] * len(assays)],
    ], None


def build_maxquant(study):
    header = ["Protein IDs", "Gene names", "Score", *decorate_samples(study, "Intensity {}")]
    header += [*decorate_samples(study, "LFQ intensity {}"), "Reverse"]
    others = ["7"] * len(study.sample_ids)
    rows = build_feature_rows(study, lambda name: [name, "ALB;A1", "7.7", *others], "0", [""])
    return [header, ["REV__P1", "", "1", *others, *others, "+"], *rows], build_sheet(study)


def build_perseus(study):
    rows = (
        [*format_values(values, "NaN"), "7", name]
        for name, values in zip(study.feature_ids, study.values.T, strict=True)
    )
    return [
        [*study.sample_ids, "Peptides", "Majority protein"],
        ["#!{Type}E", *["E"] * (len(study.sample_ids) - 1), "N", "T"],
        ["#!{C:Group}" + study.classes[0], *study.classes[1:], "", ""],
        *rows,
    ], None


def build_fragpipe(study):
    blocks = ("{} Spectral Count", "{} Intensity", "{} MaxLFQ Intensity")
    header = ["Protein", "Protein ID", "Entry Name", "Combined Spectral Count"]
    header += [heading for block in blocks for heading in decorate_samples(study, block)]
    others = ["7"] * len(study.sample_ids)
    rows = build_feature_rows(study, lambda name: ["sp|P1|A", name, "A_HUMAN", "9", *others, *others], "0.0")
    return [header, ["contam_sp|P00761|TRYP", "P00761", "TRYP_PIG", "9", *others * 3], *rows], build_sheet(study)


def build_tmt_integrator(study):
    header = ["Index", "NumberPSM", "Gene", "MaxPepProb", "ReferenceIntensity", *study.sample_ids]
    return [header, *build_feature_rows(study, lambda name: [name, "65", "AACS", "1.0", "27.5"], "NA")], build_sheet(
        study
    )


def build_proteome_discoverer(study):
    counts, abundances = (
        decorate_samples(study, quantity + ": {}: Sample, liver") for quantity in ("Abundances Count", "Abundance")
    )
    header = ["Master", "Accession", "Contaminant", "# Peptides", *counts, *abundances]
    others = ["7"] * len(counts)
    rows = build_feature_rows(study, lambda name: ["Master Protein", name, "FALSE", "8", *others])
    rows += [["Master Protein", "P00761", "TRUE", "8", *others * 2]]
    rows += [["Master Protein Candidate", "P1-2", "FALSE", "8", *others * 2]]
    return [header, *rows], build_sheet(study)


def build_spectronaut(study):
    counts, quantities = (
        decorate_samples(study, "[{number}] {}.htrms.PG." + suffix) for suffix in ("NrOfPrecursors", "Quantity")
    )
    rows = build_feature_rows(study, lambda name: [name, "ALB", *["3"] * len(counts)], "Filtered")
    return [["PG.ProteinGroups", "PG.Genes", *counts, *quantities], *rows], build_sheet(study)


def build_spectronaut_long(study):
    """Each precursor's row repeats its protein's quantity."""
    header = ["R.Condition", "R.FileName", "PG.ProteinGroups", "PG.Quantity", "EG.PrecursorId", "FG.Quantity"]
    rows = (
        [label, sample, feature, cell, f"_PEPTIDE_.{charge}", f"{charge}.5"]
        for sample, label, feature, cell in iterate_cells(study, "NaN")
        for charge in (2, 3)
    )
    return [header, *rows], None


def build_dia_nn(study):
    header = ["Protein.Group", "Protein.Names", "Genes", "N.Sequences", *study.sample_ids]
    return [header, *build_feature_rows(study, lambda name: [name, "ALBU_HUMAN", "ALB", "12"])], build_sheet(study)


def build_dia_nn_long(study):
    rows = ([sample, feature, "ALB", cell, "0.001"] for sample, _, feature, cell in iterate_cells(study, "0"))
    return [["Run", "Protein.Group", "Genes", "PG.MaxLFQ", "Q.Value"], *rows], build_sheet(study)


def build_skyline(study):
    """Two transitions have half of each area."""
    header = ["Molecule Name", "Replicate Name", "Precursor Mz", "Product Mz", "Retention Time", "Area", "Background"]
    cells = list(iterate_cells(study._replace(values=study.values / 2), "#N/A"))
    cells += [(sample, "", "PC 15:0(d7)", "5") for sample in study.sample_ids]
    rows = (
        [feature, sample, "529.4", product, "6.29", cell, "3752"]
        for sample, _, feature, cell in cells
        for product in ("184.1", "104.1")
    )
    return [header, *rows], build_sheet(study)


def build_skyline_pivoted(study):
    header = [
        "Protein",
        "Peptide",
        *decorate_samples(study, "{} Retention Time"),
        *decorate_samples(study, "{} Total Area"),
    ]
    rows = build_feature_rows(study, lambda name: ["ALB", name, *["6.29"] * len(study.sample_ids)], "#N/A")
    return [header, *rows], build_sheet(study)


def build_olink_long(study):
    """The control has other values on each plate."""
    header = ["SampleID", "SampleType", "PlateID", "OlinkID", "AssayType", "Count", "ExtNPX", "NPX"]
    rows = [
        [sample, "SAMPLE", "P1", name, "assay", "90", "0.5", cell] for sample, _, name, cell in iterate_cells(study)
    ]
    rows += [[sample, "SAMPLE", "P1", "OID90000", "ext_ctrl", "90", "0.5", "1.5"] for sample in study.sample_ids]
    rows += [
        ["PC1", "PLATE_CONTROL", f"P{plate}", study.feature_ids[0], "assay", "9", "0.5", f"{plate}.5"]
        for plate in (1, 2)
    ]
    return [header, *rows], build_sheet(study)


def build_olink_wide(study):
    count = len(study.feature_ids)
    return [
        ["Study 7", "NPX Signature 1.17"],
        ["NPX data"],
        ["Panel", *["Olink Target 96 Inflammation"] * (count + 4)],
        ["Assay", *["IL6"] * count, "Inc Ctrl 1", "Plate ID", "QC Warning", "QC Deviation from median"],
        ["Uniprot ID", *["P05231"] * count, "-", "", "", "Inc Ctrl"],
        ["OlinkID", *study.feature_ids, "", "", "", ""],
        [],
        *([name, *cells, "4.5", "plate 1", "Pass", "0.03"] for name, _, cells in iterate_samples(study)),
        ["CONTROL_SAMPLE_AS 1", *["2.5"] * count, "4.5", "plate 1", "Pass", "0.01"],
        [],
        ["LOD", *["1.25"] * count, "", "", "", ""],
        ["Missing Data freq.", *["5%"] * count, "", "", "", ""],
        ["Normalization", *["Intensity"] * count, "", "", "", ""],
    ], build_sheet(study)


def build_somascan(study):
    count, headings = (
        len(study.feature_ids),
        ["PlateId", "SlideId", "SampleId", "SampleType", "NormScale_20", "SampleGroup"],
    )
    block = {
        "SeqId": [*study.feature_ids, "2171-12"],
        "Target": ["IL-6"] * (count + 1),
        "Type": [*["Protein"] * count, "Hybridization Control Elution"],
        "Dilution": ["20"] * (count + 1),
    }
    return [
        ["^HEADER"],
        ["!Version", "1.2"],
        ["^ROW_DATA"],
        ["!Name", *headings],
        ["^TABLE_BEGIN"],
        *([*[""] * len(headings), label, *cells] for label, cells in block.items()),
        [*headings, *[""] * (count + 2)],
        *(
            ["Set1", "2584", name, "Sample", "1.03", label, "", *cells, "5.5"]
            for name, label, cells in iterate_samples(study)
        ),
        ["Set1", "2584", "170261", "Calibrator", "1.0", "", "", *["7.5"] * (count + 1)],
    ], None


def build_feature_counts(study):
    header = ["Geneid", "Chr", "Start", "End", "Strand", "Length", *study.sample_ids]
    rows = build_feature_rows(study, lambda name: [name, "1", "141", "1466", "+", "1326"], "NA")
    comment = ["# Program:featureCounts v2.0.1; Command:featureCounts -a genes.gtf"]
    return [comment, header, *rows], build_sheet(study, ".bam")


def build_salmon_merged(study):
    rows = build_feature_rows(study, lambda name: [name, "Prph2"], "NA")
    return [["gene_id", "gene_name", *study.sample_ids], *rows], build_sheet(study)


def build_geo(study):
    return [
        ["!Series_title", "Liver, kidney; and more"],
        ["!Sample_title", *decorate_samples(study, "biopsy {number}")],
        ["!Sample_characteristics_ch1", *["tissue: liver"] * len(study.sample_ids)],
        ["!Sample_characteristics_ch1", *(f"disease state: {label}" for label in study.classes)],
        ["!series_matrix_table_begin"],
        ["ID_REF", *study.sample_ids],
        *build_feature_rows(study, lambda name: [name], "null"),
        ["!series_matrix_table_end"],
    ], None


def build_humann(study):
    names = ("UNMAPPED", "UNINTEGRATED", "UNINTEGRATED|unclassified")
    rows = [[name, *["900.5"] * len(study.sample_ids)] for name in names]
    rows += build_feature_rows(study, lambda name: [name], "NA")
    rows += build_feature_rows(study, lambda name: [f"{name}|g__Dorea.s__Dorea_longicatena"], "NA")
    return [["# Gene Family", *decorate_samples(study, "{}_Abundance-RPKs")], *rows], build_sheet(study)


def build_metaphlan(study):
    above = [[name, "2", *["100.0"] * len(study.sample_ids)] for name in ("k__Bacteria", "k__Bacteria|p__Firmicutes")]
    rows = build_feature_rows(study, lambda name: [CLADE_PREFIX + name, "2|1239"], "NA")
    return [["#mpa_v30"], ["clade_name", "NCBI_tax_id", *study.sample_ids], *above, *rows], build_sheet(study)


def build_metaphlan_gtdb(study):
    above = [[name, *["100.0"] * len(study.sample_ids)] for name in ("d__Bacteria", "d__Bacteria;p__Bacillota")]
    rows = build_feature_rows(study, lambda name: [GTDB_PREFIX + name], "NA")
    return [["#mpa_vJan21"], ["clade_name", *study.sample_ids], *above, *rows], build_sheet(study)


PLAIN_BUILDERS = [
    build_samples_in_rows,
    build_samples_in_rows_with_sheet,
    build_samples_in_columns,
    build_classes_above_header,
    build_w4m,
    build_long,
    build_long_by_feature_with_sheet,
    build_description_block,
    build_unknown_affixes,
]
PROGRAM_BUILDERS = [
    build_r_short_header,
    build_mzmine,
    build_ms_dial,
    build_ms_dial_5,
    build_xcms,
    build_compound_discoverer,
    build_biocrates,
    build_metabolon,
    build_metabolights,
    build_workbench,
    build_mwtab,
    build_mztab,
    build_maxquant,
    build_perseus,
    build_fragpipe,
    build_tmt_integrator,
    build_proteome_discoverer,
    build_spectronaut,
    build_spectronaut_long,
    build_dia_nn,
    build_dia_nn_long,
    build_skyline,
    build_skyline_pivoted,
    build_olink_long,
    build_olink_wide,
    build_somascan,
    build_feature_counts,
    build_salmon_merged,
    build_geo,
    build_humann,
    build_metaphlan,
    build_metaphlan_gtdb,
]


def adapt_ids(study, builder):
    """Return `study` with the ids that the program of `builder` prescribes."""
    if builder is build_proteome_discoverer:
        return study._replace(sample_ids=decorate_samples(study, "F{number}"))
    if builder is build_olink_wide:
        return study._replace(feature_ids=[f"OID{index:05}" for index in range(len(study.feature_ids))])
    return study


def format_text(rows, delimiter="\t", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return text.getvalue()


def format_workbook(worksheets, file_format="xlsx"):
    import pandas as pd
    import xlwt

    def convert_cell(cell):
        return float(cell) if cell.replace(".", "", 1).isdecimal() else cell

    content = io.BytesIO()
    if file_format == "xls":
        workbook = xlwt.Workbook()
        for name, rows in worksheets.items():
            worksheet = workbook.add_sheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    worksheet.write(row, column, convert_cell(cell))
        workbook.save(content)
    else:
        with pd.ExcelWriter(content, engine={"xlsx": "openpyxl", "ods": "odf"}[file_format]) as writer:
            for name, rows in worksheets.items():
                table = pd.DataFrame([dict(enumerate(map(convert_cell, cells))) for cells in rows])
                table.to_excel(writer, sheet_name=name, header=False, index=False)
    return content.getvalue()


def write_file(path, content):
    """Write rows, text or bytes, and return `path`; None for no content."""
    if content is None:
        return None
    content = format_text(content) if isinstance(content, list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load_dataset(directory, table, sheet=None, **options):
    options = ReaderOptions(samples=write_file(directory / "sheet.dat", sheet), **options)
    return read_dataset([write_file(directory / "table.dat", table)], options)[:2]


def load_matrix(directory, table, known_samples=(), required_features=(), **options):
    (matrix,), log = load_matrices(directory, [table], known_samples, required_features, **options)
    return matrix, log


def load_matrices(directory, tables, known_samples=(), required_features=(), **options):
    """Read rows, text or bytes from a file without a telling name, and any other table as it is."""
    options, log, matrices = ReaderOptions(**options), DecisionLog(), []
    kept_names = {*options.keep, *required_features}
    request = Request(options, set(map(normalize_sample_name, known_samples)), required_features, kept_names, log)
    for table in tables:
        source = write_file(directory / "table.dat", table) if isinstance(table, list | str | bytes) else table
        matrices.append(read_matrix(source, request)[0])
    log.require_answers()
    return harmonize_matrices(matrices, request), log


def assert_matches_study(actual, study, rtol=0):
    """Compare a `Matrix` or a `Dataset`."""
    assert actual.sample_ids == study.sample_ids
    assert [
        name.removeprefix(CLADE_PREFIX).removeprefix(GTDB_PREFIX) for name in actual.feature_ids
    ] == study.feature_ids
    np.testing.assert_allclose(actual.values, study.values, rtol=rtol)
