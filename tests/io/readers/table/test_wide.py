"""Plain tables as people save them: headers, comments, annotations, worksheets and limits."""

import gzip
import io
import subprocess
import sys

import openpyxl
import pytest
import table_builders as builders
from hypothesis import given, settings
from hypothesis import strategies as st
from table_builders import assert_matches_study, format_text, format_workbook, load_dataset, load_matrix, make_study

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import grid, limits, text

STUDY = make_study()
TABLE, SHEET = builders.build_w4m(STUDY)
SAVERS = {
    "windows": lambda rows: format_text(rows, ",", "\r\n").encode("utf-8-sig"),
    "unicode text": lambda rows: format_text(rows, "\t", "\r\n").encode("utf-16"),
    "classic mac": lambda rows: format_text(rows, "\t", "\r"),
    "european": lambda rows: format_text(rows, ";").replace(".", ","),
    "spaces": lambda rows: [[f" {cell} " for cell in row] for row in rows],
    "write.table": lambda rows: "".join(" ".join(f'"{cell}"' for cell in row) + "\n" for row in rows),
    "titles": lambda rows: format_text([["Study 7, plasma"], [], ["# by lab; 2024"], *rows, [], ["End of table"]], ","),
    "padded title": lambda rows: [["Study 7"] + [""] * (len(rows[0]) - 1), *rows],
    "margins": lambda rows: [["", *row, ""] for row in rows],
    "gzip": lambda rows: gzip.compress(format_text(rows).encode()),
    **{
        name: lambda rows, name=name: format_workbook({"a": [["Study 7"], [], *rows]}, name)
        for name in ("xlsx", "xls", "ods")
    },
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS)
def test_every_way_of_saving_gives_the_same_dataset(tmp_path, builder, saver):
    dataset, _ = load_dataset(tmp_path, *(rows and SAVERS[saver](rows) for rows in builder(STUDY)))
    assert_matches_study(dataset, STUDY, rtol=1e-14)
    assert dataset.outcome.to_columns()["class"] == STUDY.classes


@pytest.mark.parametrize("prefix", ["#", "# ", "## "])
@pytest.mark.parametrize("builder", [*builders.PLAIN_BUILDERS[:3], builders.build_salmon_merged, builders.build_long])
def test_a_hash_line_as_wide_as_the_table_is_its_header(tmp_path, builder, prefix):
    table, sheet = (rows and "# Made by biom\n" + prefix + format_text(rows) for rows in builder(STUDY))
    assert_matches_study(load_dataset(tmp_path, table, sheet)[0], STUDY)


@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:3])
def test_a_hash_line_above_a_header_is_a_comment(tmp_path, builder):
    table, sheet = (
        rows and [["# note", *(f"word{index}" for index in range(len(rows[0]) - 1))], *rows] for rows in builder(STUDY)
    )
    assert_matches_study(load_dataset(tmp_path, table, sheet)[0], STUDY)


def test_a_qiime_types_row_is_no_sample(tmp_path):
    _, description = load_dataset(tmp_path, TABLE, [SHEET[0], ["#q2:types", "categorical"], *SHEET[1:]])
    assert not description.log.left_out


def test_a_quoted_cell_may_span_lines_and_an_unclosed_quote_is_text(tmp_path):
    matrix, _ = load_matrix(tmp_path, 'sample,note,m\na,"two\nlines",1.5\nb,5" tube,2.5\nc,"x, y",3.5\n')
    assert matrix.sample_fields == {"note": ["two lines", '5" tube', "x, y"]}
    assert matrix.sample_locations == ["line 2", "line 4", "line 5"]


def test_columns_that_are_not_measurements_are_listed(tmp_path):
    headings = ["m/z", "RT [min]", "Length", "Formula"]
    table = [
        [row[0], *(["1.5", "2", "300", "H2O"] if index else headings), *row[1:]] for index, row in enumerate(TABLE)
    ]
    matrix, log = load_matrix(tmp_path, table)
    assert_matches_study(matrix, STUDY)
    assert log.left_out == {"columns that hold no sample's values": headings}


def test_a_lipid_class_column_does_not_transpose_the_table(tmp_path):
    table = [[row[0], ("PC", "TG")[index % 2] if index else "Class", *row[1:]] for index, row in enumerate(TABLE)]
    table[0][0] = "Lipid"
    assert_matches_study(load_matrix(tmp_path, table)[0], STUDY)


def test_the_feature_ids_need_not_be_in_the_first_column(tmp_path):
    assert_matches_study(load_dataset(tmp_path, [[*row[1:], row[0]] for row in TABLE], SHEET)[0], STUDY)


@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:2])
def test_the_sample_ids_may_be_in_the_last_column(tmp_path, builder):
    table, sheet = builder(study := make_study(8, 30))
    assert_matches_study(load_dataset(tmp_path, [[*row[1:], row[0]] for row in table], sheet)[0], study)


def test_rs_short_header_may_have_a_trailing_separator(tmp_path):
    table, sheet = ([[*row, ""] for row in rows] for rows in builders.build_r_short_header(STUDY))
    assert_matches_study(load_dataset(tmp_path, table, sheet)[0], STUDY)


@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:3])
def test_numeric_classes_and_sample_ids_stay_as_typed(tmp_path, builder):
    study = STUDY._replace(sample_ids=[f"00{row}" for row in range(8)], classes=["0", "1"] * 4)
    dataset, _ = load_dataset(tmp_path, *builder(study))
    assert_matches_study(dataset, study)
    assert dataset.outcome.to_columns()["class"] == study.classes


def test_an_unknown_table_may_describe_its_features_above_the_header(tmp_path):
    above = [["", "", "Analyte", *STUDY.feature_ids], ["", "", "Dilution", *"22552"]]
    rows = [[name, label, "1.25", *cells] for name, label, cells in builders.iterate_samples(STUDY)]
    matrix, _ = load_matrix(tmp_path, [*above, ["Sample", "Group", "Scale", *[""] * 5], *rows])
    assert_matches_study(matrix, STUDY)
    assert (list(matrix.sample_fields), matrix.annotations) == (["Group", "Scale"], {"Dilution": list("22552")})


def test_a_workbook_may_hold_the_sheet_and_merged_classes(tmp_path):
    content = format_workbook({"About": [["Notes"]], "Samples": SHEET, "Data": TABLE}, "xls")
    assert_matches_study(load_dataset(tmp_path, content)[0], STUDY)
    study = STUDY._replace(classes=list("aaaabbbb"))
    workbook = openpyxl.load_workbook(
        io.BytesIO(format_workbook({"Data": builders.build_classes_above_header(study)[0]}))
    )
    for cell_range in ("B1:E1", "F1:I1"):
        workbook.active.merge_cells(cell_range)
    workbook.save(content := io.BytesIO())
    assert load_matrix(tmp_path, content.getvalue())[0].sample_fields == {"Label": study.classes}


TWO_BLOCKS = [
    [cell.replace("Area", "left").replace("Width", "right") for cell in row]
    for row in builders.build_unknown_affixes(STUDY)[0]
]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("", {}, "the file is empty"),
        (TABLE[:1], {}, "no rows below the header"),
        (b"\x89PNG\r\n\x1a\n\0\0", {}, "not plain text"),
        (gzip.compress(format_text(TABLE).encode())[:-9], {}, "gzip file is damaged"),
        ([*TABLE, ["m", "1", "high", *"345678"]], {}, "line 7, sample 'S02', feature 'm': 'high'"),
        ([*TABLE, ["m", *"1234"]], {}, "line 7 has 5 cells"),
        ([[*TABLE[0][1:], ""], *TABLE[1:]], {}, "move all headings"),
        (TWO_BLOCKS, {}, r"several columns each, as in 'left \[S01\] v2', 'right \[S01\] v2'"),
        (TABLE, {"feature_column": "Gene"}, "no column 'Gene'"),
        (TABLE, {"rank": "genus"}, "no clade of the rank 'genus'"),
        (format_workbook({"pos": TABLE, "neg": TABLE}, "xls"), {}, "worksheets 'pos', 'neg'"),
        (format_workbook({"pos": TABLE}, "xls"), {"worksheet": "neg"}, "no worksheet 'neg'"),
        (format_workbook({"pos": TABLE})[:-50], {}, "no workbook that can be opened"),
    ],
    ids=lambda _: "",
)
def test_an_ambiguous_or_bad_file_stops_with_its_cause(tmp_path, table, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path, table, SHEET, **options)


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize("unit", ["bytes", "cells", "lines", "rows", "features", "samples"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, unit, line_end):
    monkeypatch.setitem(limits.LIMITS, unit, 4)
    with pytest.raises(InputError, match=f"more than 4 {unit}"):
        load_matrix(tmp_path, gzip.compress(format_text(TABLE, line_end=line_end).encode()))


@pytest.mark.parametrize("builder", [*builders.PLAIN_BUILDERS[:3], builders.build_long])
@pytest.mark.parametrize("attribute", ["sample_ids", "feature_ids"])
def test_a_giant_name_is_refused(tmp_path, builder, attribute):
    study = STUDY._replace(**{attribute: ["x" * 100_000, *getattr(STUDY, attribute)[1:]]})
    with pytest.raises(InputError, match="has 100,000 characters, and the limit is 2,000"):
        load_matrix(tmp_path, builder(study)[0])


def test_a_giant_protein_group_keeps_its_first_accessions(tmp_path):
    group = ";".join(f"P{number:05}" for number in range(1000))
    name = load_matrix(tmp_path, builders.build_maxquant(STUDY._replace(feature_ids=[group, *"abcd"]))[0])[
        0
    ].feature_ids[0]
    assert 1990 < len(name) <= limits.MAX_NAME_LENGTH
    assert group.startswith(name + ";")


def test_a_workbook_with_a_distant_cell_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(content := io.BytesIO())
    with pytest.raises(InputError, match="cells in a worksheet, which is the limit"):
        load_matrix(tmp_path, content.getvalue())


READ_FILES = """
import sys
from pathlib import Path
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset

for name in sys.argv[1:]:
    try:
        print(read_dataset([Path(name)], ReaderOptions())[0].values.shape)
    except InputError as error:
        print(error)
    print(sorted({"h5py", "pyarrow", "python_calamine"} & sys.modules.keys()))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_compressed_giants_are_refused_in_little_memory_and_small_text_needs_no_large_library(tmp_path):
    paths = [builders.write_file(tmp_path / "plain.tsv", builders.build_samples_in_rows(STUDY)[0])]
    for index, pattern in enumerate((b"\n\n", b"aa")):
        paths.append(builders.write_file(tmp_path / f"{index}.gz", gzip.compress(pattern * 10**6) * 20_000))
    command = [sys.executable, "-c", READ_FILES, *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.splitlines()
    assert lines[:2] == ["(8, 5)", "[]"]
    assert "200,000,000 lines" in lines[2]
    assert "bytes in a line" in lines[4]
    assert int(lines[6]) < 500_000


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(["β-alanine", "µM", "Müller", "°C", "−3", "‰", "#", '"', "x"]), min_size=1).map("\t".join),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_decoded_exactly(tmp_path_factory, line, encoding):
    content = line.encode(encoding, errors="replace")
    path = builders.write_file(tmp_path_factory.getbasetemp() / "list.txt", content)
    assert text.read_lines(path) == [content.decode(encoding)]


@pytest.mark.parametrize("template", ["{} ", "{:>24}"])
@pytest.mark.parametrize("builder", [*builders.PLAIN_BUILDERS[:3], builders.build_long, builders.build_r_short_header])
def test_spaces_may_separate_the_cells(tmp_path, builder, template):
    table, sheet = (
        rows and "".join("".join(map(template.format, row)) + "\n" for row in rows) for rows in builder(STUDY)
    )
    assert_matches_study(load_dataset(tmp_path, table, sheet)[0], STUDY)


@pytest.mark.parametrize("builder", [*builders.PLAIN_BUILDERS[:3], builders.build_w4m])
@pytest.mark.parametrize("saver", ["windows", "european", "gzip", "write.table"])
def test_a_table_of_many_blocks_reads_as_one_block_does(tmp_path, monkeypatch, builder, saver):
    monkeypatch.setattr(grid, "CELLS_PER_BLOCK", 100)
    monkeypatch.setattr(grid, "MIN_BULK_CELL_COUNT", 300)
    monkeypatch.setattr(text, "BLOCK_SIZE", 2000)
    study = make_study(30, 40)._replace(sample_ids=[f"{row:04}" for row in range(30)], classes=["ND", "HFD"] * 15)
    dataset, _ = load_dataset(tmp_path, *(rows and SAVERS[saver](rows) for rows in builder(study)))
    assert_matches_study(dataset, study)
    assert dataset.outcome.to_columns()["class"] == study.classes


def test_a_table_past_a_limit_is_refused_after_its_first_block(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "cells", 20_000)
    monkeypatch.setattr(text, "BLOCK_SIZE", 2000)
    content = format_text(builders.build_w4m(make_study(8, 5000))[0]).encode()
    with pytest.raises(InputError, match="more than 20,000 cells"):
        load_matrix(tmp_path, content[:30_000] + b"\0" + content[30_000:])
