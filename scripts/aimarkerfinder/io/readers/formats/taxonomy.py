"""Microbiome profiles: MetaPhlAn, Kraken, Bracken and HUMAnN. They list only what was detected."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aimarkerfinder.io.readers.cells.worksheet import Row, join_cells, split_row
from aimarkerfinder.io.readers.formats.base import UNASSIGNED_REASON, Format, Section
from aimarkerfinder.io.readers.headings import find_matches
from aimarkerfinder.io.readers.options import RANKS
from aimarkerfinder.utils.arrays import Float64Array

# MetaPhlAn marks a strain with t__, GTDB a domain with d__, and both mark each other rank with its initial.
PREFIXES = [*(f"{rank[0]}__" for rank in RANKS[:-1]), "t__"]
RANKS_BY_PREFIX = dict(zip(PREFIXES, RANKS, strict=True)) | {"d__": "kingdom"}
RANK_PATTERN = "|".join(RANKS) + "s?"


@dataclass(frozen=True, kw_only=True)
class TaxonomicFormat(Format):
    """A table in which a clade also has rows at the ranks above it. `first_cell` matches one of its first ids."""

    first_cell: str | None = r"[dk]__[^|;]*(\|[kp]__.*)?"
    absent_is_zero: bool = True

    def matches_table(self, header: Sequence[str], first_cells: Sequence[str]) -> bool:
        """Return whether the signature, if any, and `first_cell`, if any, match."""
        has_clade = self.first_cell is None or bool(find_matches(self.first_cell, first_cells))
        return has_clade and all(find_matches(pattern, header) for pattern in self.signature)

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
            return join_cells(row[0], [f"{'t' if rank == 'S1' else rank.lower()}__{name}", taxon_id, reads])

        return Section(self, [], itertools.chain([(0, "clade\ttaxid\treads")], map(convert_row, rows)))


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
            return join_cells(row[0], ["|".join(clades), abundance])

        return Section(self, [], itertools.chain([(line, "clade\tabundance")], map(convert_row, rows)))


class RankProfile(Format):
    """The file that Galaxy's MetaPhlAn writes for one rank."""

    def matches_table(self, header: Sequence[str], first_cells: Sequence[str]) -> bool:
        """Require that the table has no other columns."""
        own_columns = find_matches(f"({RANK_PATTERN})(_id)?|abundance", header)
        return len(own_columns) == len(header) <= 3 and super().matches_table(header, first_cells)


class Humann(Format):
    """HUMAnN's gene families or pathways."""

    def find_aggregates(self, names: list[str], values: Float64Array) -> dict[int, str]:
        """Return the rows for single taxa whose total is present."""
        totals = set(names)
        strata = (index for index, name in enumerate(names) if "|" in name and name.partition("|")[0] in totals)
        return dict.fromkeys(strata, "contributions of single taxa to a total")


METAPHLAN_ANNOTATIONS = "additional_species|clade_taxid|coverage|estimated_number_of_reads.*"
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
    *(
        TaxonomicFormat(
            name="MetaPhlAn",
            signature=signature,
            first_cell=first_cell,
            annotations=METAPHLAN_ANNOTATIONS,
            kind="proportions",
        )
        for signature, first_cell in (
            (("#?clade_name", "relative_abundance"), None),
            # With GTDB names, the ranks are separated by semicolons, as in QIIME 2's counts.
            (("#?clade_name",), "[dk]__.*"),
            (("#?SampleID", r"Metaphlan\d?_Analysis"), "k__.*|un(known|classified)"),
        )
    ),
    RankProfile(
        name="MetaPhlAn, one rank",
        signature=(RANK_PATTERN, "abundance"),
        values=("abundance",),
        kind="proportions",
        absent_is_zero=True,
    ),
    TaxonomicFormat(name="taxonomic profile", annotations=METAPHLAN_ANNOTATIONS, kind="auto"),
    SplitProfile(name="MetaPhlAn", first_cell="", kind="proportions"),
    KrakenReport(name="Kraken report", first_cell="", values=("reads",), kind="counts"),
)
