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


def test_a_layers_prefix_stays_whole():
    long_id, lineage = "metabolites:HILIC-pos_Cluster_0384: N-acetylglutamic acid", "genera:f__Lachno;g__Dorea"
    labels = FeatureLabels(
        {lineage: "Dorea", "rna:E1": "APOE", "protein:P1": "APOE"}, ["genera", "metabolites", "protein", "rna"]
    )
    assert labels.get_short_label(long_id, 18) == "metabolites:HILIC-…utamic acid"
    assert labels.get_full_label(lineage) == "genera:Dorea"
    assert (labels.get_short_label("rna:E1"), labels.get_full_label("protein:P1")) == ("rna:APOE", "protein:APOE (P1)")
