"""The files of public repositories: GEO, cBioPortal, Metabolomics Workbench and mzTab-M."""

import itertools
import re
from collections.abc import Iterator

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.rows import Row, split_row
from aimarkerfinder.io.readers.formats.base import Format, Section, split_section
from aimarkerfinder.io.readers.headings import find_matches


class SeriesMatrix(Format):
    """GEO's series matrix."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Take the table between its markers, and the lines before it that describe the samples."""
        if not find_matches("!(series|sample)_.*", [cells[0] for cells in preview]):
            return None
        preamble, table = split_section(self.name, rows, "!series_matrix_table_begin", "!series_matrix_table_end")
        above = [(line, text.removeprefix("!Sample_")) for line, text in preamble if text.startswith("!Sample_")]
        return (self, above, table)


class MwTab(Format):
    """Metabolomics Workbench's mwTab."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Take the table between its markers, and each sample's subject and factors."""
        marker = "(MS|NMR)_(METABOLITE|BINNED)_DATA_"
        first_cells = [cells[0] for cells in preview]
        if not find_matches(f"#METABOLOMICS WORKBENCH.*|SUBJECT_SAMPLE_FACTORS|{marker}START", first_cells):
            return None
        preamble, table = split_section(self.name, rows, f"{marker}START", f"{marker}END")
        records = [[*split_row(row, 4), "", "", ""] for row in preamble if row[1].startswith("SUBJECT_SAMPLE_FACTORS")]
        header, by_sample = next(table), {cells[2]: cells for cells in records}
        above = [
            (0, "\t".join([label, *(by_sample.get(name, [""] * 4)[column] for name in split_row(header)[1:])]))
            for label, column in (("Subject", 1), ("Factors", 3))
        ]
        return (self, above if records else [], itertools.chain([header], table))


class MzTab(Format):
    """mzTab-M's small molecule table."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Name each column of abundances after its assay, and describe the assays from the metadata lines."""
        if ["MTD", "mzTab-version"] not in (cells[:2] for cells in preview):
            return None
        records = [(row, split_row(row, 3)) for row in rows]
        table = [row for row, cells in records if cells[0] in ("SMH", "SML")]
        if len(table) < 2:
            raise InputError(
                "this mzTab file has no small molecule table (SML lines). Export mzTab-M with abundances, or give the "
                "program's own table of proteins."
            )
        metadata = {cells[1]: cells[2] for _, cells in records if cells[0] == "MTD" and len(cells) == 3}
        header = split_row(table[0])
        fields = {label: [label, *[""] * len(header[1:])] for label in ("study_variable", "Subject", "ms_run")}
        for column in find_matches(r"abundance_assay\[\d+\]", header):
            assay = header[column].removeprefix("abundance_")
            keys = [key for key, value in metadata.items() if key.endswith("]-assay_refs") and assay in value]
            variables = [key.removesuffix("-assay_refs") for key in keys if key.startswith("study_variable")]
            fields["study_variable"][column] = " | ".join(metadata.get(variable, variable) for variable in variables)
            # Assays that refer to one sample are its technical replicates.
            sample = metadata.get(f"{assay}-sample_ref", "")
            fields["Subject"][column] = metadata.get(sample, sample)
            location = metadata.get(f"{metadata.get(f'{assay}-ms_run_ref')}-location", "")
            fields["ms_run"][column] = re.split(r"[/\\]", location)[-1]
            header[column] = f"assay: {metadata.get(assay) or fields['ms_run'][column] or assay}"
        above = [(0, "\t".join(cells)) for cells in fields.values() if any(cells[1:])]
        return (self, above, iter([(table[0][0], "\t".join(header)), *table[1:]]))


FORMATS = (
    SeriesMatrix(name="GEO series matrix", kind="auto"),
    Format(name="cBioPortal", signature=("Hugo_Symbol", "Entrez_Gene_Id"), feature_ids=("Hugo_Symbol",), kind="auto"),
    Format(name="Metabolomics Workbench", signature=("Samples|Metabolite_name",), first_cell="(?-i:Factors)"),
    MwTab(name="Metabolomics Workbench mwTab"),
    MzTab(
        name="mzTab-M", feature_ids=("chemical_name", "SML_ID"), values=("assay: (?P<sample>.+)",), zero_is_missing=True
    ),
)
