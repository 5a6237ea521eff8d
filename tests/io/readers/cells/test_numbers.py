"""Numbers in every notation, and the conventions that only a whole table reveals."""

from unittest import mock

import numpy as np
import pytest
import table_builders as builders
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from table_builders import format_text, load_dataset, load_matrix, make_study

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import grid
from aimarkerfinder.io.readers.cells.numbers import NumberParser, ask_decimal_mark, parse_numbers
from aimarkerfinder.io.readers.cells.rows import clean_text
from aimarkerfinder.io.readers.headings import is_missing

AWKWARD_CELLS = ["", " ", "NA", "n.d.", "-", "null", "true", "1,5", "1,234", "1.5", "007", "7", "-3", "+2", ".5", "5."]
AWKWARD_CELLS += [
    "1e999",
    "1_0",
    "٣",
    "[1]",
    "1]",
    '"2"',
    "1 000",
    "9" * 25,
    "−4",
    "NaN",
    "1E-3",
    "x",
    "-inf",
    "1\n2",
    "0x1F",
    " 8 ",
]


def parse_in_blocks(cells, mark, text_columns=()):
    with mock.patch.multiple(grid, CELLS_PER_BLOCK=12, MIN_BULK_CELL_COUNT=0):
        return grid.parse_rows(enumerate(map("\t".join, cells)), len(cells[0]), text_columns, mark)


@given(arrays(float, (8, 5), elements=st.floats(allow_infinity=False)))
def test_floats_parse_exactly(values):
    cells = [list(map(repr, row)) for row in values.tolist()]
    np.testing.assert_array_equal(parse_in_blocks(cells, "point").values, values)


@pytest.mark.parametrize("mark", ["point", "comma"])
@pytest.mark.parametrize("seed", range(5))
def test_bulk_parsing_agrees_with_parsing_by_cell_and_holds_the_text(mark, seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 99, (400, 1 + seed)).astype(str).astype(object)
    is_awkward = (rng.random(cells.shape) < 0.1) & (np.arange(400) > 50)[:, None]
    cells[is_awkward] = rng.choice(AWKWARD_CELLS, is_awkward.sum()).tolist()
    expected = np.array([[NumberParser([], mark).parse_cells([cell])[0] for cell in row] for row in cells])
    actual = parse_in_blocks(cells, mark, text_columns=[seed])
    np.testing.assert_array_equal(actual.values, expected)
    assert actual.get_column(seed) == list(map(clean_text, cells[:, seed]))
    for row, column in np.argwhere(np.isinf(expected)):
        assert actual.texts.get_cell(row, column) == clean_text(cells[row, column])


@pytest.mark.parametrize(
    ("cells", "delimiter", "is_asked"),
    [
        ("873 2.521 1.040 96", "\t", True),
        ("873 2,521 96", "\t", True),
        ("873 2.521", ";", True),
        ("873 2.521 12.5", ";", False),
        ("1.234 2.521 NA", "\t", False),
    ],
)
def test_a_column_of_a_sheet_asks_for_an_ambiguous_mark(cells, delimiter, is_asked):
    assert ask_decimal_mark([cells.split()], delimiter, "column 'days'", log := DecisionLog()) == is_asked
    assert [question.setting for question in log.questions] == ["decimal"] * is_asked


@pytest.mark.parametrize("word", ["ND", "None", "not detected"])
def test_a_word_for_no_result_is_missing_only_among_numbers(word):
    assert np.isnan(parse_numbers(["1.5", word])[1])
    assert not is_missing(word)


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        ("1,234.5;2,500", None, [1234.5, 2500]),
        ("1.234,5;2.500", None, [1234.5, 2500]),
        ("1 234,5;2 500", None, [1234.5, 2500]),
        ("1.234.567;2.500", None, [1234567, 2500]),
        ("40.053;523", "comma", [40053, 523]),
        ("40.053;523", "point", [40.053, 523]),
        ("40.053;0.523", None, [40.053, 0.523]),
        ("40.053;5230", None, [40.053, 5230]),
    ],
)
def test_thousands_separators_are_read_where_they_are_unambiguous(tmp_path, cells, decimal, expected):
    matrix, _ = load_matrix(tmp_path, f"id;class;m;n\na;x;{cells}\nb;y;{cells}\n", decimal=decimal)
    assert matrix.values[0].tolist() == expected


@pytest.mark.parametrize("cells", ["40.053;523", "1,234;2,500", "7;1.000"])
def test_an_ambiguous_separator_stops_the_job(tmp_path, cells):
    with pytest.raises(InputError, match="decimal"):
        load_dataset(tmp_path, f"id;class;m;n\na;x;{cells}\nb;y;{cells}\n")


@pytest.mark.parametrize("delimiter", "\t;")
@pytest.mark.parametrize("builder", [builders.build_samples_in_rows, builders.build_w4m, builders.build_long])
def test_integers_with_points_between_thousands_stop_the_job(tmp_path, builder, delimiter):
    study = make_study(20, 30)
    study = study._replace(values=(study.values * 3).round())
    rows = [
        [f"{int(cell):,}".replace(",", ".") if cell.isdecimal() else cell for cell in row] for row in builder(study)[0]
    ]
    with pytest.raises(InputError, match=r"is '\d+\.\d{3}', beside '\d+', the number"):
        load_matrix(tmp_path, format_text(rows, delimiter))
    builders.assert_matches_study(load_matrix(tmp_path, format_text(rows, delimiter), decimal="comma")[0], study)


def test_three_decimals_beside_a_column_of_integers_are_decimals(tmp_path):
    rows = [[f"s{row}", str(30 + row), f"{20 + row / 7:.3f}"] for row in range(60)]
    assert load_matrix(tmp_path, [["sample", "age", "m"], *rows])[0].values[1].tolist() == [20.143]


@pytest.mark.parametrize("word", ["Undetermined", "UNDETERMINED", "No Ct", "#DIV/0!"])
@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:3])
def test_a_feature_that_is_mostly_undetermined_stays(tmp_path, builder, word):
    study = make_study()
    study.values[1:, 2] = np.nan
    table, sheet = builder(study)
    builders.assert_matches_study(
        load_dataset(tmp_path, [[cell or word for cell in row] for row in table], sheet)[0], study
    )


@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:3])
def test_a_feature_that_is_mostly_unknown_text_stops_the_job(tmp_path, builder):
    study = make_study()
    study.values[1:, 2] = np.nan
    table, sheet = builder(study)
    with pytest.raises(InputError, match="feature 'M003': 'too low'"):
        load_dataset(tmp_path, [[cell or "too low" for cell in row] for row in table], sheet)


def simulate_values(scale, seed):
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(0, 1, (30, 40)) * rng.lognormal(0, 1.5, 40)
    is_detected = rng.random(levels.shape) > 0.2
    counts = rng.poisson(5 * levels)
    return {
        "log2 intensities": np.log2(1e6 * levels) * is_detected,
        "log10 intensities": np.log10(1e6 * levels) * is_detected,
        "cycle thresholds": (28 - np.log2(levels)) * is_detected,
        "log2(count + 1)": np.log2(counts + 1),
        "log1p of sparse counts": np.log1p(counts * is_detected / 3),
        "percentages": 50 * counts / counts.sum(axis=1, keepdims=True),
        "intensities": 1e6 * levels * is_detected,
        "log ratios": np.log2(levels).round(1),
    }[scale]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("scale", "is_missing"),
    [
        *((scale, True) for scale in ("log2 intensities", "log10 intensities", "cycle thresholds")),
        *(
            (scale, False)
            for scale in ("log2(count + 1)", "log1p of sparse counts", "percentages", "intensities", "log ratios")
        ),
    ],
)
def test_zeros_far_below_logged_values_are_missing(tmp_path, scale, is_missing, seed):
    study = make_study(30, 40)._replace(values=simulate_values(scale, seed))
    dataset, _ = load_dataset(tmp_path, builders.build_samples_in_rows(study)[0])
    assert (study.values == 0).any()
    np.testing.assert_array_equal(np.isnan(dataset.values), (study.values == 0) & is_missing)
