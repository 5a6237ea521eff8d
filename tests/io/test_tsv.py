import pytest

from aimarkerfinder.io.tsv import format_result_tsv, format_tsv


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-(-)-epicatechin"])
def test_text_that_a_spreadsheet_would_evaluate_is_escaped_in_results_only(text):
    assert format_result_tsv([text], [[text]]) == f"'{text}\n'{text}\n"
    assert format_tsv([text], [[text]]) == f"{text}\n{text}\n"


@pytest.mark.parametrize("cell", ["-1", "+2.5e-3", "-", "a=b", -1.5])
def test_numbers_and_plain_text_are_unchanged(cell):
    assert format_result_tsv(["x"], [[cell]]) == f"x\n{cell}\n"
