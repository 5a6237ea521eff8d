"""The exports of metabolomics programs and services."""

from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.cells.rows import Row, split_row
from aimarkerfinder.io.readers.formats.base import TRUE_PATTERN, Format
from aimarkerfinder.io.readers.headings import find_matches
from aimarkerfinder.utils.arrays import Float64Array

MASS_PATTERN, TIME_PATTERN = r"mz(med)?|m\Wz|Calc\W+MW|Molecular Weight", r"rt(med)?|RT\W+(in )?min\W?"


class PeakTable(Format):
    """A table whose features may have no name."""

    def name_features(self, header: list[str], grid: Grid, id_column: int) -> list[str]:
        """Name each feature without a name by its mass and retention time, as in `150.0583@3.21`."""
        columns = [columns[0] for pattern in (MASS_PATTERN, TIME_PATTERN) if (columns := find_matches(pattern, header))]
        names = [""] * len(grid.lines) if id_column in columns else grid.get_column(id_column)
        return [
            name or "@".join(f"{number:.{digits}f}" for number, digits in zip(numbers, (4, 2), strict=False))
            for name, numbers in zip(names, grid.values[:, columns].tolist(), strict=True)
        ]


class Xcms(PeakTable):
    """XCMS's and CAMERA's peak table."""

    def find_annotation_columns(self, header: list[str], above: list[Row], grid: Grid) -> list[int]:
        """Add the columns after `npeaks` that count the samples of each class in which a peak was found."""
        columns, total = super().find_annotation_columns(header, above, grid), find_matches("npeaks", header)[0]
        for column in range(total + 1, len(header)):
            if not is_integer_valued(grid.values[:, column]) or (grid.values[:, column] > grid.values[:, total]).any():
                break
            columns.append(column)
        return columns


class MsDial(Format):
    """MS-DIAL's alignment result."""

    def find_annotation_columns(self, header: list[str], above: list[Row], grid: Grid) -> list[int]:
        """Return the columns that the rows `above` mark as statistics of a class."""
        return [column for row in above for column in find_matches("Average|Stdev", split_row(row))]


class MetaboLights(Format):
    """A metabolite assignment file."""

    def find_aggregates(self, names: list[str], values: Float64Array) -> dict[int, str]:
        """Return the metabolites that were identified, but not quantified."""
        return {index: "features without values" for index, row in enumerate(values.T) if (row != row).all()}


FORMATS = (
    Format(
        name="MZmine",
        signature=("row ID", ".* Peak (area|height)"),
        feature_ids=("row ID",),
        values=("(?P<sample>.+?) (filtered )?Peak area", "(?P<sample>.+?) (filtered )?Peak height"),
        zero_is_missing=True,
    ),
    Format(
        name="MZmine, full export",
        signature=("id", "datafile[: ].*[: ](area|height)"),
        feature_ids=("id",),
        values=("datafile[: ](?P<sample>.+)[: ]area", "datafile[: ](?P<sample>.+)[: ]height"),
        zero_is_missing=True,
    ),
    MsDial(
        name="MS-DIAL",
        signature=("Alignment ID", r"Average Rt\W+min\W"),
        feature_ids=("Alignment ID",),
        last_annotation="MS.MS spectrum|EI spectrum",
        control_samples=(("File type", "Standard", "control"),),
    ),
    Xcms(
        name="XCMS",
        signature=("mz(med)?", "mzmin", "rtmin", "npeaks"),
        feature_ids=("name|Row names|feature_?id|featureidx|", "mz(med)?"),
        annotations=r"X|\.\.\.1|fold|log2fold|tstat|anova|qvalue|maxint|isotopes|adduct|pcgroup|peakidx|ms_level",
        last_annotation="npeaks",
        zero_is_missing=True,
    ),
    PeakTable(
        name="Compound Discoverer",
        signature=(r"(Norm\W+)?Area\W+.+\WF\d+\W?",),
        feature_ids=(f"Name|{MASS_PATTERN}",),
        values=tuple(
            rf"{quantity}\W+(?P<sample>.+?)(\.raw)?[ .(]+(?P<File>F\d+)\W?" for quantity in (r"Norm\W+Area", "Area")
        ),
        flagged_features=(("Background", TRUE_PATTERN),),
        zero_is_missing=True,
    ),
    Format(
        name="Biocrates",
        signature=("(Plate|Sample).?Bar.?code", "Sample.Type", "Measurement.Time|Sample.Volume"),
        shape="rows",
        sample_ids=("Sample.Identification", "Sample.?Bar.?code"),
        annotations=".* Status",
        last_annotation="Measurement.Time",
        control_samples=(
            ("Sample.Type", "QC.*", "qc"),
            ("Sample.Type", "Blank.*|Zero.*", "blank"),
            ("Sample.Type", "Standard.*|Cal.*", "control"),
        ),
        zero_is_missing=True,
    ),
    Format(
        name="Metabolon",
        signature=("BIOCHEMICAL( NAME)?", "COMP[ _]ID|SUPER[ _]PATHWAY"),
        worksheets=("OrigScale.*", ".*Scaled ?Imp.*|.*NormImp.*"),
        feature_ids=("BIOCHEMICAL( NAME)?",),
        sample_ids=("CLIENT[ _](IDENTIFIER|SAMPLE[ _]ID)", "(PARENT[ _])?SAMPLE[ _](NAME|ID)"),
        annotations="PATHWAY[ _]SORT ?ORDER|(COMP|CHEM(ICAL)?|LIB)[ _]ID|PUBCHEM|CHEMSPIDER",
    ),
    Format(
        name="Metabolon data tables",
        signature=("PARENT_SAMPLE_NAME", r"X?\d+"),
        shape="rows",
        worksheets=(
            "Batch-normalized Data",
            "Peak Area Data",
            ".*Imputed.*|.*-normalized Data",
            "Log Transformed Data",
        ),
        sample_ids=("PARENT_SAMPLE_NAME",),
    ),
    MetaboLights(
        name="MetaboLights MAF",
        signature=("database_identifier", "metabolite_identification"),
        feature_ids=("metabolite_identification", "chemical_shift", "mass_to_charge", "database_identifier"),
        annotations="smallmolecule_abundance_.*|taxid|database_version|reliability|search_engine_score"
        "|chemical_shift|mass_to_charge|fragmentation|modifications|multiplicity",
        last_annotation="smallmolecule_abundance_std_error_sub",
    ),
    Format(name="Workflow4Metabolomics", signature=("dataMatrix",)),
)
