"""Files that hold one sample, as their programs and Galaxy's wrappers write them."""

import numpy as np
import pytest
from table_builders import load_matrices, load_matrix, write_file

from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset

CLASSES = ["case", "control"] * 3
COUNTS = np.array([[40, 7, 0], [31, 9, 5], [52, 3, 0], [18, 8, 6], [44, 2, 0], [23, 4, 9]])
NAMES = ["Dorea longicatena", "Blautia obeum", "Roseburia hominis"]
LINEAGE = "k__Bacteria|p__Firmicutes|c__Clostridia|o__Eubacteriales|f__Lachnospiraceae|g__Dorea"


def write_htseq(rows, prefix="__", attributes=()):
    summary = [[prefix + name, *[""] * len(attributes), "90000"] for name in ("no_feature", "alignment_not_unique")]
    return [*([name, *attributes, count] for name, count in rows), *summary]


def write_kraken(rows, minimizers=()):
    def write_row(count, rank, name, depth):
        return [" 12.50", count, "0", *minimizers, rank, "186803", "  " * depth + name]

    species = [row for name, count in rows for row in (write_row(count, "S", name, 3), write_row("1", "S1", "K12", 4))]
    higher = [("U", "unclassified"), ("R", "root"), ("R1", "cellular organisms"), ("D", "Bacteria"), ("G", "Dorea")]
    return [*(write_row("900", rank, name, 1) for rank, name in higher), *species]


def write_split_profile(rows):
    ranks = ["kingdom", "phylum", "class", "order", "family", "genus", "species", "strains"]
    lineage = [cell for clade in LINEAGE.split("|") for cell in (clade[3:], "12")]
    return [
        [*(heading for rank in ranks for heading in (rank, f"{rank}_id")), "abundance"],
        ["Bacteria", "2", *[""] * 7, "100.0"],
        *([*lineage, name, "88431", "", count] for name, count in rows),
    ]


# The writers of programs that list every feature.
COMPLETE_WRITERS = {
    "HTSeq": write_htseq,
    "HTSeq 0.5": lambda rows: write_htseq(rows, prefix=""),
    "HTSeq with attributes": lambda rows: write_htseq(rows, attributes=("ALB", "protein_coding")),
    "featureCounts, medium": lambda rows: [["Geneid", "x.bam", "Length"], *([*row, "1326"] for row in rows)],
    "prepDE": lambda rows: [["gene_id", "sample1"], *rows],
    "StringTie": lambda rows: [
        ["Gene ID", "Gene Name", "Reference", "Strand", "Start", "End", "Coverage", "FPKM", "TPM"],
        *([name, "-", "chr1", "+", "816", "1094", "47.3", "0.85", count] for name, count in [*rows, ("STRG.1", "5")]),
    ],
}
SPARSE_WRITERS = {
    "Kraken": write_kraken,
    "Kraken with minimizers": lambda rows: write_kraken(rows, ("5000", "4100")),
    "Kraken as MetaPhlAn": lambda rows: [["d__Bacteria", "900"], *([f"d__Bacteria|s__{n}", c] for n, c in rows)],
    "Bracken": lambda rows: [
        ["name", "taxonomy_id", "taxonomy_lvl", "kraken_assigned_reads", "added_reads", "new_est_reads", "fraction"],
        *([name, "33038", "S", "1", "2", count, "0.2"] for name, count in rows),
    ],
    "MetaPhlAn 2": lambda rows: [
        ["#SampleID", "Metaphlan2_Analysis"],
        ["k__Bacteria", "100.0"],
        *([f"{LINEAGE}|s__{name}", count] for name, count in rows),
    ],
    "MetaPhlAn, species": lambda rows: [["species", "species_id", "abundance"], *([n, "88431", c] for n, c in rows)],
    "MetaPhlAn, all": write_split_profile,
}


@pytest.mark.parametrize("program", COMPLETE_WRITERS | SPARSE_WRITERS)
def test_the_files_of_a_cohort_give_its_counts(tmp_path, program):
    paths = []
    for index, counts in enumerate(COUNTS):
        rows = [
            [name, str(count)]
            for name, count in zip(NAMES, counts, strict=True)
            if count or program in COMPLETE_WRITERS
        ]
        paths.append(write_file(tmp_path / f"s{index}.tabular", (COMPLETE_WRITERS | SPARSE_WRITERS)[program](rows)))
    sheet = [["sample", "class"], *([f"s{index}", label] for index, label in enumerate(CLASSES))]
    dataset = read_dataset(paths, ReaderOptions(samples=write_file(tmp_path / "sheet.tsv", sheet)))[0]
    assert [name.rpartition("__")[2] for name in dataset.feature_ids] == NAMES
    np.testing.assert_array_equal(dataset.values, COUNTS)
    assert dataset.sample_ids == [f"s{index}" for index in range(6)]
    assert not dataset.design.batches


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([(100, 3, 97), (50, 2, 48)], [97, 48]),
        ([(100, 97, 3), (50, 48, 2)], [97, 48]),
        ([(100, 3, 97), (50, 24, 26)], [100, 50]),
        ([(100, 3, 97), (50, 48, 2)], [100, 50]),
    ],
)
def test_all_star_files_use_one_strand(tmp_path, counts, expected):
    summary = [["N_unmapped", "900", "900", "900"], ["N_noFeature", "5", "9000", "5"]]
    matrices, log = load_matrices(tmp_path, [[*summary, ["g1", *map(str, row)]] for row in counts])
    assert [matrix.values.item() for matrix in matrices] == expected
    assert len(log.get_decisions("values")) == 1


def test_all_profiles_use_one_rank(tmp_path):
    files = [write_kraken([["Dorea longicatena", "40"]]), write_kraken([])]
    assert [m.feature_ids for m in load_matrices(tmp_path, files)[0]] == [["s__Dorea longicatena"], []]
    assert [m.feature_ids for m in load_matrices(tmp_path, files, rank="genus")[0]] == [["g__Dorea"]] * 2


@pytest.mark.parametrize(
    "rows",
    [
        [["#mpa_v31"], ["#clade_name", "NCBI_tax_id", "relative_abundance"], ["UNKNOWN", "-1", "100.0"]],
        [["species", "species_id", "abundance"]],
    ],
)
def test_a_profile_without_taxa_has_no_features(tmp_path, rows):
    matrix, _ = load_matrix(tmp_path, rows)
    assert (matrix.is_single_sample, matrix.values.shape) == (True, (1, 0))
