"""Arguments of the predict command."""

from argparse import ArgumentParser

from aimarkerfinder.cli.arguments.common import SCORE_OUTPUTS, add_inputs, add_name_list, add_outputs
from aimarkerfinder.cli.arguments.reading import add_table_options
from aimarkerfinder.config.classify import PREDICTOR_NAMES


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "model")
    add_name_list(add_table_options(parser), "--reference", "samples of a known class on which to recentre the markers")
    parser.add_argument(
        "--classifier", choices=PREDICTOR_NAMES, default=PREDICTOR_NAMES[0], help="the predictor (default: %(default)s)"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="predict the class to detect from this probability on (default: the model's own rule)",
    )
    parser.add_argument(
        "--positive-class", metavar="NAME", help="the class to detect, for --threshold (default: the model's own)"
    )
    parser.add_argument(
        "--shared-names",
        choices=("ask", "same", "different"),
        default="ask",
        help="whether a name that the training set also has is the same sample or subject, which is not scored "
        "(default: %(default)s)",
    )
    add_outputs(
        parser,
        "a prediction per sample",
        **SCORE_OUTPUTS,
        shift="each marker's shift and missing rate against the training cohort",
        contributions="each marker's contribution to each sample's score",
        report="the external validation report (PDF)",
    )
