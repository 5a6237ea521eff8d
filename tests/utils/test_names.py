"""Lists of names with commas."""

import pytest

from aimarkerfinder.utils.names import list_possible_names, split_names

KNOWN_NAMES = {"case", "control", "2,3-DPG", "2", "Smith, J"}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["case", "control"], ["case", "control"]),
        (["case,control"], ["case", "control"]),
        (["case,", "control", ""], ["case", "control"]),
        (["2,3-DPG"], ["2,3-DPG"]),
        (["case, 2,3-DPG, Smith, J,2"], ["case", "2,3-DPG", "Smith, J", "2"]),
        (["typo, case"], ["typo", "case"]),
    ],
)
def test_commas_split_a_list_except_within_a_known_name(items, expected):
    assert split_names(items, KNOWN_NAMES) == expected
    assert set(expected) <= set(list_possible_names(items))
