"""Labels and sample columns of a description."""

import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table


@pytest.mark.parametrize(
    ("feature_id", "annotations", "expected"),
    [
        ("P02768", {"Protein names": "Albumin", "Gene names": "ALB"}, "ALB"),
        ("17", {"Metabolite name": "Citrate"}, "Citrate"),
        ("17", {"Metabolite name": "Unknown"}, ""),
        ("ALB", {"Genes": "alb"}, ""),
        ("ASV7", {"Taxon": "d__Bacteria; f__Lachnospiraceae; g__Dorea; s__"}, "Dorea"),
        ("k__Bacteria|p__Firmicutes|s__Dorea_longicatena", {"note": "x"}, "Dorea longicatena"),
        ("P1;P2", {"note": "x"}, ""),
    ],
)
def test_the_label_is_a_gene_a_compound_or_the_last_rank(files, feature_id, annotations, expected):
    table = simulate_table(8, 3).rename(columns={"f1": feature_id})
    path = files.save("annotations", pd.DataFrame({"id": ["f0", feature_id, "f2"], **annotations}))
    dataset, description = files.read(table, annotations=path)
    assert description.get_label(feature_id) == expected
    assert dataset.provenance.take_features([feature_id]).feature_labels.get(feature_id, "") == expected


def test_unused_columns_follow_the_order_of_any_sample_list(files):
    columns = {"Age": ["41,5", "NA", *range(50, 56)], "Sex": ["F", "f", "M", "unknown", *"FFMM"]}
    table = simulate_table(8, 3)
    sheet = insert_columns(table[["sample", "class"]], columns)
    description = files.read(transpose_table(table.drop(columns="class")), sheet)[1]
    assert description.input_names == ["table.tsv"]
    assert description.get_sample_columns(["s3", "s1", "s0"]) == {"Age": ["51", "", "41.5"], "Sex": ["", "F", "F"]}
