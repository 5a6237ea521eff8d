"""The exports of affinity proteomics: Olink and SomaScan."""

import itertools
from collections.abc import Iterator
from typing import Any

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.rows import Row
from aimarkerfinder.io.readers.formats.base import Format, Section, split_section


class Adat(Format):
    """SomaScan's ADAT file."""

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Take the table after its marker. The rows that describe the reagents start with empty cells."""
        if not {"^HEADER", "^COL_DATA", "^TABLE_BEGIN"}.intersection(cells[0] for cells in preview):
            return None
        above, table = list[Row](), split_section(self.name, rows, r"\^TABLE_BEGIN", "")[1]
        for row in table:
            if not row[1].startswith("\t"):
                return (self, above, itertools.chain([row], table))
            above.append(row)
        raise InputError(f"this {self.name} file holds no measurements. Download it again.")


OLINK: dict[str, Any] = {
    "feature_ids": ("Olink ?ID",),
    "flagged_features": (
        ("Assay.?Type", ".*.ctrl"),
        ("Assay", r"(Inc|Det|Ext|Amp) Ctrl.*|(Incubation|Extension|Amplification) control.*"),
    ),
    "control_samples": (
        ("Sample.?Type", ".*CONTROL|CALIBRATOR", "control"),
        ("", r"CONTROL.SAMPLE.*|(NEG(ATIVE)?|PLATE|SAMPLE).?(CTRL|CONTROL).*|IPC([\W_].*|\d*)", "control"),
    ),
}
FORMATS = (
    *(
        Format(
            name="Olink, long",
            shape="long",
            signature=("Sample ?ID", "Olink ?ID", quantity),
            sample_ids=("Sample ?ID",),
            values=(quantity,),
            is_logged=quantity == "NPX",
            **OLINK,
        )
        for quantity in ("Quantified.?value", "NPX")
    ),
    Format(
        name="Olink, wide",
        signature=("Olink ?ID", r"OID\d+"),
        shape="rows",
        sample_ids=("Olink ?ID",),
        annotations=r"((Max|Plate|Assay) ?)?LOD.*|Missing Data freq.*|Normalization|Unit|[LU]LOQ|Assay warning"
        "|Lowest quantifiable level",
        is_logged=True,
        **OLINK,
    ),
    Adat(
        name="SomaScan ADAT",
        signature=("PlateId", "SampleId", "SlideId|SampleType"),
        shape="rows",
        feature_ids=("SeqId",),
        sample_ids=("SampleId",),
        flagged_features=(("Type", "(?!Protein$).+"),),
        control_samples=(
            ("SampleType", "QC", "qc"),
            ("SampleType", "Buffer|Blank", "blank"),
            ("SampleType", "Calibrator", "control"),
        ),
    ),
)
