"""The genotypes that PLINK writes with `--recode A` or `--export A`."""

from aimarkerfinder.io.readers.formats.base import Fields, Format


class PlinkRaw(Format):
    """A .raw file: six columns that describe the sample, then the allele count of each variant."""

    def clean_fields(self, fields: Fields) -> Fields:
        """Clear the codes for unknown: -9, and 0 except in a quantitative phenotype."""
        cleaned = dict(fields)
        for heading in fields.keys() & {"PAT", "MAT", "SEX", "PHENOTYPE"}:
            is_quantitative = heading == "PHENOTYPE" and not set(fields[heading]) <= {"-9", "0", "1", "2", "NA"}
            codes = ("-9",) if is_quantitative else ("-9", "0")
            cleaned[heading] = ["" if cell in codes else cell for cell in fields[heading]]
        return cleaned


FORMATS = (
    PlinkRaw(
        name="PLINK allele counts",
        signature=("#?FID", "IID", "PHENOTYPE"),
        shape="rows",
        sample_ids=("IID", "#?FID"),
        last_annotation="PHENOTYPE",
    ),
)
