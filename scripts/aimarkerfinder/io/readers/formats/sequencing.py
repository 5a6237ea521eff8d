"""Gene counts and abundances from RNA sequencing."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from aimarkerfinder.io.readers.cells.rows import Row
from aimarkerfinder.io.readers.formats.base import PLAIN, Format, Section
from aimarkerfinder.io.readers.formats.registry import recognize_format
from aimarkerfinder.io.readers.headings import ID_PATTERN, is_number, is_word, match_pattern
from aimarkerfinder.utils.arrays import Float64Array

STAR_HEADER = ("gene_id", "unstranded", "stranded_first", "stranded_second")
# In a stranded library, one direction has at least this proportion of the reads that STAR assigns by strand.
MIN_STRANDED_PROPORTION = 0.8


class Star(Format):
    """STAR's `ReadsPerGene.out.tab`, which has a header only as GDC distributes it."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Add the header."""
        is_star = preview[0][0] == "N_unmapped" and {len(cells) for cells in preview} == {len(STAR_HEADER)}
        return (self, [], itertools.chain([(0, "\t".join(STAR_HEADER))], rows)) if is_star else None

    def choose_quantity(self, totals: Float64Array) -> int:
        """Return the direction in which all libraries are stranded, or else 0: unstranded counts suit any library."""
        is_stranded = (totals[:, 1:] > MIN_STRANDED_PROPORTION * totals[:, 1:].sum(axis=1, keepdims=True)).all(axis=0)
        return int(is_stranded.argmax()) + 1 if is_stranded.any() else 0


class Htseq(Format):
    """A list without a header: an id, any attributes, and one number. HTSeq and Kraken's MetaPhlAn style write it."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Add a header. The ids decide between genes and clades."""
        width = "\t".join(preview[0]).rstrip().count("\t") + 1
        is_regular = width > 1 and all(len(cells) >= width and not any(cells[width:]) for cells in preview)
        if not is_regular or match_pattern(f"{ID_PATTERN}|#.*|", preview[0][0]):
            return None
        *names, numbers = zip(*(cells[:width] for cells in preview), strict=True)
        if any(map(is_word, numbers)) or any(all(map(is_number, cells)) for cells in names[1:]):
            return None
        header = ["gene_id", *(f"attribute {index}" for index in range(1, len(names))), "count"]
        found = recognize_format(header, names[0])
        kind = "counts" if all(map(str.isdecimal, numbers)) else "auto"
        found = replace(self if found is PLAIN else found, feature_ids=("gene_id",), values=("count",), kind=kind)
        return (found, [], itertools.chain([(0, "\t".join(header))], rows))


FORMATS = (
    Format(name="featureCounts", signature=("Geneid", "Length"), feature_ids=("Geneid",), kind="counts"),
    # Galaxy's wrapper may keep only the ids and the counts.
    Format(name="featureCounts", header=r"(?-i:Geneid)\t[^\t]*", feature_ids=("Geneid",), kind="counts"),
    Star(
        name="STAR gene counts",
        signature=STAR_HEADER,
        feature_ids=STAR_HEADER[:1],
        values=("|".join(STAR_HEADER[1:]),),
        kind="counts",
    ),
    Htseq(name="HTSeq counts"),
    *(
        Format(name=name, signature=headings, feature_ids=headings[:1], values=headings[-1:], kind="counts")
        for name, headings in (
            ("Salmon", ("Name", "EffectiveLength", "NumReads")),
            ("kallisto", ("target_id", "eff_length", "est_counts")),
            ("RSEM", ("transcript_id|gene_id", "effective_length", "expected_count")),
        )
    ),
    Format(
        name="StringTie",
        signature=("Gene ID", "Coverage", "FPKM", "TPM"),
        feature_ids=("Gene ID",),
        values=("TPM",),
        # StringTie numbers the genes that it assembles anew in each sample.
        flagged_features=(("Gene ID", r"STRG\.\d+"),),
        kind="auto",
        absent_is_zero=True,
    ),
)
