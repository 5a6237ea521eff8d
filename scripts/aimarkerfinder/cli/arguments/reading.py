"""Arguments for reading the user's own tables."""

from argparse import ArgumentParser
from pathlib import Path

from aimarkerfinder.cli.arguments.common import ArgumentGroup, add_name_list
from aimarkerfinder.cli.wording import format_flag
from aimarkerfinder.io.readers.options import CHOICES, DAYS_PER_UNIT, MODEL_TIME_UNIT

COLUMN_HELP = {
    "class_column": "column or row with the classes",
    "outcome_column": "column or row with a continuous outcome",
    "time_column": "column or row with the survival or follow-up time",
    "event_column": "column or row that says whether the event occurred",
    "start_column": "column or row with the start dates; the time column then has the end dates",
    "subject_column": "column or row that says which samples share a subject, or 'none'",
    "batch_column": "column or row with the batches, or 'none'",
    "order_column": "column or row with the run order, or 'none'",
}


def _add_shared_options(parser: ArgumentParser) -> ArgumentGroup:
    """Add the tables, and the options that both training and prediction take."""
    parser.add_argument(
        "table",
        type=Path,
        nargs="+",
        metavar="TABLE",
        help="TSV, CSV (also gzipped) or a workbook, with the samples in rows or in columns. Several tables are "
        "layers if they have the same samples, and are joined if they have the same features",
    )
    group = parser.add_argument_group("reading the table", "What is not given is inferred, and reported.")
    group.add_argument(
        "--samples", type=Path, action="append", metavar="SHEET", help="a table of the samples, joined by name"
    )
    group.add_argument("--annotations", type=Path, metavar="SHEET", help="a table of the features, joined by name")
    for name, meaning in COLUMN_HELP.items():
        # Galaxy passes a picked column number and a typed heading as two occurrences.
        group.add_argument(format_flag(name), action="append", metavar="NAME", help=meaning)
    group.add_argument("--event-value", metavar="VALUE", help="the event column's value that means the event")
    group.add_argument("--date-order", choices=CHOICES["date_order"], help="how to read a date such as 03/04/2020")
    add_name_list(group, "--missing-values", "codes such as -999 for a missing outcome or covariate, or 'none'")
    group.add_argument(
        "--allow-swap", action="store_true", help="exchange the table and the sheet if the sheet has the measurements"
    )
    for flag, meaning in (
        ("--sample-column", "column with the sample names"),
        ("--feature-column", "column with the feature names"),
        ("--worksheet", "the workbook's sheet with the measurements"),
        ("--samples-worksheet", "the workbook's sheet that describes the samples"),
    ):
        group.add_argument(flag, metavar="NAME", help=meaning)
    group.add_argument("--samples-in", choices=CHOICES["samples_in"], help="where the table has its samples")
    group.add_argument("--decimal", choices=CHOICES["decimal"], help="the decimal mark")
    group.add_argument("--zeros", choices=CHOICES["zeros"], help="what a zero means")
    add_name_list(group, "--layer-names", "a name per layer (default: the file names)")
    add_name_list(group, "--file-names", "a name per table, in place of its file name")
    return group


def add_table_options(parser: ArgumentParser) -> ArgumentGroup:
    """Add the tables, and all options for reading new samples."""
    group = _add_shared_options(parser)
    group.add_argument(
        "--time-unit",
        choices=CHOICES["time_unit"],
        help=f"the unit of the time column; '{MODEL_TIME_UNIT}' if it is that of the training table",
    )
    add_name_list(group, "--exclude", "samples to leave out")
    group.add_argument(
        "--trust-names",
        action="store_true",
        help="match markers by name, even where a name is a row number or is repeated",
    )
    return group


def add_training_table_options(parser: ArgumentParser) -> ArgumentGroup:
    """Add the tables, and all options for reading a training cohort."""
    group = _add_shared_options(parser)
    group.add_argument("--time-unit", choices=tuple(DAYS_PER_UNIT), help="the unit of the time column")
    add_name_list(group, "--covariates", "columns, such as age, beyond which the markers must add something")
    add_name_list(group, "--classes", "compare only these classes")
    add_name_list(group, "--exclude", "samples, features or columns to leave out")
    add_name_list(group, "--keep", "samples or features to keep, though they look like something else")
    group.add_argument("--drop-unmatched", action="store_true", help="leave out the samples that the sheet lacks")
    group.add_argument("--rank", choices=CHOICES["rank"], help="of a taxonomic profile's clades (default: species)")
    for flag, meaning in (
        ("--qc-variation", "leave out features whose CV in the QC samples is over so many percent"),
        ("--blank-ratio", "leave out features whose mean is under so many times that of the blanks"),
    ):
        group.add_argument(flag, type=float, metavar="X", help=meaning)
    return group
