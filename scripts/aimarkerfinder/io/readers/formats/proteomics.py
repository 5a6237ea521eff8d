"""The exports of programs for mass-spectrometry proteomics."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aimarkerfinder.io.readers.cells.rows import Row, split_row
from aimarkerfinder.io.readers.formats.base import PLAIN, TRUE_PATTERN, Format, Section
from aimarkerfinder.io.readers.formats.registry import recognize_format

CONTAMINANT_PATTERN = r"(contam_|con__?|cont_|crap-|rev_).*"
MAXQUANT_FLAGS = (r"(C: )?(Reverse|Decoy|(Potential )?contaminant|Only identified by site)", r"\+")


class Perseus(Format):
    """A matrix that Perseus saved. Rows such as `#!{Type}E` and `#!{C:Group}case` may describe its columns."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Take the main columns for the samples, with the conventions of the program that wrote the headings."""
        if len(preview) < 2 or not preview[1][0].startswith("#!{"):
            return None
        header, *others = rows
        headings, above, annotations = split_row(header), [], []
        for line, text in others:
            if text.startswith("#!{Type}"):
                types = split_row((line, text.removeprefix("#!{Type}")))
                annotations = [re.escape(name) for name, kind in zip(headings, types, strict=False) if kind != "E"]
            elif directive := re.match(r"#!\{[CN]:([^}]*)\}", text):
                # The label goes after the last column, since the first may be a sample's.
                cells = [*split_row((line, text[directive.end() :])), *[""] * len(headings)][: len(headings)]
                above.append((line, "\t".join([*cells, directive[1]])))
        source = recognize_format(headings)
        source = replace(source, name=self.name if source is PLAIN else source.name, annotations="|".join(annotations))
        return (source, above, iter([header, *(row for row in others if not row[1].startswith("#!{"))]))


FRAGPIPE = Format(
    name="FragPipe",
    signature=("Protein.ID", "Entry.Name", ".+ Intensity"),
    feature_ids=("Index", "Modified.Sequence", "Peptide.Sequence", "Protein.ID"),
    values=(
        "(?P<sample>.+) MaxLFQ Intensity",
        "(?P<sample>.+) Razor Intensity",
        "(?P<sample>.+)(?<! MaxLFQ)(?<! Unique)(?<! Total) Intensity",
    ),
    flagged_features=(("Protein", CONTAMINANT_PATTERN),),
    zero_is_missing=True,
)
SPECTRONAUT: dict[str, Any] = {
    "flagged_features": ((r"PG\.Protein(Groups|Accessions)", CONTAMINANT_PATTERN), (r"EG\.IsDecoy", TRUE_PATTERN)),
    "zero_is_missing": True,
}
# The headings of the feature ids and of the quantity, for proteins, peptides and precursors.
SPECTRONAUT_LEVELS = (
    (r"PG\.Protein(Groups|Accessions)", r"PG\.Quantity"),
    (r"PG\.Protein(Groups|Accessions)", r"PG\.MS2Quantity"),
    (r"PEP\.(GroupingKey|StrippedSequence)", r"PEP\.Quantity"),
    (r"EG\.PrecursorId", r"EG\.TotalQuantity.*"),
    (r"EG\.PrecursorId", r"FG\.Quantity"),
)
SKYLINE_FEATURE = "(Peptide|Molecule)( ?(Name|Sequence|Modified ?Sequence))?"
SKYLINE_QUANTITIES = ("Normalized ?Area", "Total ?Area", "Total ?Area ?Fragment", "Total ?Area ?MS1", "Area")
SKYLINE: dict[str, Any] = {
    "feature_ids": ("(Peptide ?)?Modified ?Sequence", SKYLINE_FEATURE),
    "flagged_features": (
        ("Isotope ?Label ?Type", "heavy.*"),
        ("Standard ?Type", "iRT|QC|Normalization|.*Standard"),
        (SKYLINE_FEATURE, r".*\(d\d+\).*"),
    ),
    "zero_is_missing": True,
}
FORMATS = (
    Format(
        name="MaxQuant proteinGroups",
        signature=("(Majority )?Protein IDs", "(LFQ |Reporter )?intensity .+"),
        feature_ids=("Protein IDs", "Majority protein IDs"),
        # A channel without the name of an experiment is the total over all experiments.
        values=(
            "LFQ intensity (?P<sample>.+)",
            r"Reporter intensity corrected (?P<sample>\d+ (?P<Plex>.+))",
            r"Reporter intensity (?P<sample>\d+ (?P<Plex>.+))",
            r"Reporter intensity corrected (?P<sample>\d+)",
            r"Reporter intensity (?P<sample>\d+)",
            "Intensity (?P<sample>.+)",
        ),
        flagged_features=(MAXQUANT_FLAGS,),
        zero_is_missing=True,
    ),
    Format(
        name="FragPipe TMT-Integrator",
        signature=("Index", "ReferenceIntensity|MaxPepProb"),
        feature_ids=("Index",),
        annotations="NumberPSM|MaxPepProb|Spectrum.Number|RefD?Int_.*",
        last_annotation="ReferenceIntensity",
        flagged_features=(("Protein", CONTAMINANT_PATTERN),),
        is_logged=True,
    ),
    FRAGPIPE,
    replace(
        FRAGPIPE,
        name="FragPipe, spectral counts",
        signature=("Protein.ID", "Entry.Name", ".+ Spectral.Count"),
        values=("(?!Combined[ .])(?P<sample>.+)(?<! Unique)(?<! Total) Spectral Count",),
        zero_is_missing=False,
        kind="counts",
    ),
    Format(
        name="Proteome Discoverer",
        signature=(r"Abundances?\W+((Normalized|Scaled)\W+)?F\d+\b.*",),
        feature_ids=("Annotated.Sequence|Sequence", "Accession"),
        values=tuple(
            rf"{quantity}\W+(?P<sample>F\d+)\b(\W+(?P<channel>1[1-3]\d[NC]?D?)\b)?"
            r"(\W+(Sample|Control|Standard)\b)?\W*(?P<Condition>.*)"
            for quantity in (r"Abundances\W+Normalized", "Abundance", r"Abundances\W+Scaled")
        ),
        flagged_features=(("Contaminant", TRUE_PATTERN), ("Master", ".*(Candidate|Rejected)|None")),
        zero_is_missing=True,
    ),
    # A pivot report has a row for each item of its lowest level, while a long one repeats the protein's quantity.
    *(
        Format(
            name="Spectronaut",
            signature=(feature, rf".+\.{quantity}"),
            feature_ids=(feature,),
            values=(rf"(\[\d+\] |X\.\d+\.\.)?(?P<sample>.+?)(\.(raw|d|htrms|wiff|mzML))?\.{quantity}",),
            **SPECTRONAUT,
        )
        for feature, quantity in (*SPECTRONAUT_LEVELS[:1:-1], *SPECTRONAUT_LEVELS[:2])
    ),
    *(
        Format(
            name="Spectronaut, long",
            shape="long",
            signature=(r"R\.(FileName|Label)", feature, quantity),
            feature_ids=(feature,),
            sample_ids=(r"R\.FileName", r"R\.Label"),
            values=(quantity,),
            **SPECTRONAUT,
        )
        for feature, quantity in SPECTRONAUT_LEVELS
    ),
    Format(
        name="DIA-NN, long",
        shape="long",
        signature=("Run", r"Protein\.Group", r"PG\.MaxLFQ"),
        feature_ids=(r"Protein\.Group",),
        sample_ids=("Run",),
        values=(r"PG\.MaxLFQ",),
        flagged_features=(("Decoy", "1"),),
        zero_is_missing=True,
    ),
    Format(
        name="DIA-NN",
        signature=(r"Protein\.Group", r"Protein\.Names|Genes"),
        feature_ids=(r"Precursor\.Id", r"Protein\.Group"),
        annotations=r"(First\.)?Protein\..*|Genes|N\.(Proteotypic\.)?Sequences|Proteotypic|Precursor\..*|.*\.Sequence",
        zero_is_missing=True,
    ),
    Format(
        name="Skyline",
        shape="long",
        signature=(SKYLINE_FEATURE, "Replicate( ?Name)?|File ?Name", "|".join(SKYLINE_QUANTITIES)),
        sample_ids=("Replicate( ?Name)?", "File ?Name"),
        values=SKYLINE_QUANTITIES,
        parts=("Area", "Product ?Mz|Fragment ?Ion|Transition"),
        qualifiers="Precursor( ?(Mz|Charge|Adduct))?|Isotope ?Label ?Type",
        control_samples=(
            ("Sample ?Type", "Quality ?Control|QC", "qc"),
            ("Sample ?Type", "(Double.?)?Blank|Solvent", "blank"),
            ("Sample ?Type", "Standard", "control"),
        ),
        **SKYLINE,
    ),
    Format(
        name="Skyline, pivoted",
        signature=(
            SKYLINE_FEATURE,
            "Protein( ?Name)?|Molecule ?List( ?Name)?|Precursor ?Mz",
            f".+ ({'|'.join(SKYLINE_QUANTITIES)})",
        ),
        values=tuple(f"(?P<sample>.+) {quantity}" for quantity in SKYLINE_QUANTITIES),
        **SKYLINE,
    ),
    Perseus(
        name="Perseus",
        signature=("T: .+",),
        feature_ids=("T: (Majority )?Protein IDs", "T: .+"),
        annotations="[CNTM]: .+",
        flagged_features=(MAXQUANT_FLAGS,),
    ),
)
