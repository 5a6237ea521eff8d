"""The sample columns of an unknown program."""

import re

import pytest

from aimarkerfinder.io.readers.table.affixes import find_affix_pattern

NAMES = [f"wt_{number}" for number in range(1, 7)]
KNOWN = {*(f"wt.{number}" for number in range(1, 7)), *"123456", "wt"}


@pytest.mark.parametrize(
    "templates",
    [["Conc {} (uM)"], ["RT: {}", "Peak Area: {}", "Height: {}"], ["2024010{index}_{}_pos"], ["[{index}] {}.sig"]],
)
def test_the_block_of_measurements_gives_the_sheets_names(templates):
    header = [
        "id",
        "score",
        *(template.format(name, index=index // 4) for template in templates for index, name in enumerate(NAMES)),
    ]
    pattern = find_affix_pattern(header, KNOWN)
    matches = [match for heading in header if (match := re.fullmatch(pattern, heading))]
    assert [match["sample"] for match in matches] == NAMES
    assert not any(match[0].startswith(("RT", "Height")) for match in matches)


@pytest.mark.parametrize(
    ("header", "known"),
    [
        (NAMES, KNOWN),
        ([f"other_{number}" for number in range(1, 7)], KNOWN),
        ([f"{label}_{letter}" for label in ("case", "control") for letter in "abcd"], {"case", "control"}),
        ([f"{'left' if letter < 'f' else 'right'}_{letter}" for letter in "abcdefghi"], set("abcdefghi")),
    ],
    ids=["bare names", "serial numbers", "class names", "two prefixes"],
)
def test_no_pattern_is_inferred(header, known):
    assert not find_affix_pattern(header, known)
