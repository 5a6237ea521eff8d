"""Microbiome profiles: MetaPhlAn, Kraken, Bracken and HUMAnN. They list only what was detected."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from aimarkerfinder.io.readers.cells.rows import Row, split_row
from aimarkerfinder.io.readers.formats.base import UNASSIGNED_REASON, Format, Section
from aimarkerfinder.io.readers.headings import find_matches
from aimarkerfinder.io.readers.options import RANKS
from aimarkerfinder.utils.arrays import Float64Array

# MetaPhlAn marks a strain with t__, GTDB a domain with d__, and both mark each other rank with its initial.
PREFIXES = [*(f"{rank[0]}__" for rank in RANKS[:-1]), "t__"]
RANKS_BY_PREFIX = dict(zip(PREFIXES, RANKS, strict=True)) | {"d__": "kingdom"}
RANK_HEADER = rf"({'|'.join(RANKS)})s?(\t\1s?_id)?\tabundance"


@dataclass(frozen=True, kw_only=True)
class TaxonomicFormat(Format):
    """A table in which a clade also has rows at the ranks above it."""

    first_cell: str = r"[dk]__[^|;]*(\|[kp]__.*)?"
    absent_is_zero: bool = True

    def find_aggregates(self, names: list[str], values: Float64Array) -> dict[int, str]:
        """Return the rows for the reads of no clade."""
        return dict.fromkeys(find_matches("unknown|unclassified", names), UNASSIGNED_REASON)

    def get_ranks(self, names: list[str]) -> list[str]:
        """Return the rank of the last clade of each lineage."""
        return [RANKS_BY_PREFIX.get(re.split(r"[|;] ?(?=\w__)", name)[-1][:3], "") for name in names]


class KrakenReport(TaxonomicFormat):
    """Kraken's report: percentage, reads in the clade, reads of the taxon, two optional columns, rank, id and name."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Keep the reads in each clade, and mark its rank as MetaPhlAn does."""
        if not all(re.fullmatch(r"[\d.]+( \d+){2,4} ([A-Z]\d*|-) \d+", " ".join(cells[:-1])) for cells in preview):
            return None

        def convert_row(row: Row) -> Row:
            if len(cells := split_row(row)) != len(preview[0]):
                return row
            _, reads, *_, rank, taxon_id, name = cells
            # A rank such as G1 lies between two others. S1, below the species, is the strain.
            return row[0], f"{'t' if rank == 'S1' else rank.lower()}__{name}\t{taxon_id}\t{reads}"

        return (self, [], itertools.chain([(0, "clade\ttaxid\treads")], map(convert_row, rows)))


class SplitProfile(TaxonomicFormat):
    """The file `all` of Galaxy's MetaPhlAn, which has a column for each rank, and may have one for each rank's id."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Join each row's clades to a lineage. The rows have different widths."""
        if preview[0][0] != "kingdom" or preview[0][-1] != "abundance" or "species" not in preview[0]:
            return None
        step, line = 2 if "kingdom_id" in preview[0] else 1, next(rows)[0]

        def convert_row(row: Row) -> Row:
            *cells, abundance = split_row(row)
            clades = (prefix + name for prefix, name in zip(PREFIXES, cells[::step], strict=False) if name)
            return row[0], f"{'|'.join(clades)}\t{abundance}"

        return (self, [], itertools.chain([(line, "clade\tabundance")], map(convert_row, rows)))


class Humann(Format):
    """HUMAnN's gene families or pathways."""

    def find_aggregates(self, names: list[str], values: Float64Array) -> dict[int, str]:
        """Return the rows for single taxa whose total is present."""
        totals = set(names)
        strata = (index for index, name in enumerate(names) if "|" in name and name.partition("|")[0] in totals)
        return dict.fromkeys(strata, "contributions of single taxa to a total")


METAPHLAN_ANNOTATIONS = "additional_species|clade_taxid|coverage|estimated_number_of_reads.*"
METAPHLAN = TaxonomicFormat(name="MetaPhlAn", first_cell="", annotations=METAPHLAN_ANNOTATIONS, kind="proportions")
FORMATS = (
    Humann(
        name="HUMAnN",
        signature=(r"(# ?|X\.\.)(Pathway|Gene.Family)( HUMAnN.*)?",),
        feature_ids=(r"(X\.\.)?(Pathway|Gene.Family)( HUMAnN.*)?",),
        values=(r"(?P<sample>.+?)(_Abundance|_Coverage)?([-.](RPKs|CPM|RELAB))*",),
        kind="auto",
        absent_is_zero=True,
    ),
    Format(
        name="Bracken",
        signature=("name", "taxonomy_lvl", "new_est_reads|.+_num"),
        feature_ids=("name",),
        values=("new_est_reads", "(?P<sample>.+)_num"),
        kind="counts",
        absent_is_zero=True,
    ),
    replace(METAPHLAN, signature=("#?clade_name", "relative_abundance")),
    # With GTDB names, the ranks are separated by semicolons, as in QIIME 2's counts.
    replace(METAPHLAN, signature=("#?clade_name",), first_cell="[dk]__.*"),
    replace(METAPHLAN, signature=("#?SampleID", r"Metaphlan\d?_Analysis"), first_cell="k__.*|un(known|classified)"),
    # Galaxy's wrapper writes a file for each rank.
    Format(
        name="MetaPhlAn, one rank", header=RANK_HEADER, values=("abundance",), kind="proportions", absent_is_zero=True
    ),
    TaxonomicFormat(name="taxonomic profile", annotations=METAPHLAN_ANNOTATIONS, kind="auto"),
    SplitProfile(name="MetaPhlAn", first_cell="", kind="proportions"),
    KrakenReport(name="Kraken report", first_cell="", values=("reads",), kind="counts"),
)
