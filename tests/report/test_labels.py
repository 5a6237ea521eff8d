import pytest

from aimarkerfinder.report.labels import FeatureLabels, compute_natural_key, shorten_name


@pytest.mark.parametrize(
    "names",
    [
        ["day 2", "day 10", "day 100"],
        ["Stage I", "Stage IV", "Stage V", "Stage IX"],
        ["low", "medium", "high"],
        ["early", "late", "advanced"],
        ["T1a", "T1b", "T2", "T10"],
    ],
)
def test_stages_sort_naturally(names):
    assert sorted([*names[1:], names[0]], key=compute_natural_key) == names


def test_shared_annotation_keeps_the_id():
    labels = FeatureLabels({"P1": "APOE", "P2": "APOE", "P3": "ALB", "P4": ""})
    assert list(map(labels.get_short_label, ["P1", "P3", "P4", "P5"])) == ["APOE (P1)", "ALB", "P4", "P5"]
    assert labels.get_full_label("P3") == "ALB (P3)"


def test_shortened_name_keeps_both_ends():
    assert shorten_name("start" + "x" * 100 + "the end", 15) == "start…xxthe end"


def test_lineage_is_shown_by_its_last_rank():
    lineage = "g__Dorea;s__Dorea_longicatena"
    assert FeatureLabels({lineage: "Dorea longicatena"}).get_full_label(lineage) == "Dorea longicatena"
