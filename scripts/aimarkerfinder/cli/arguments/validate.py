"""Arguments of the validate command."""

from argparse import ArgumentParser, ArgumentTypeError

from aimarkerfinder.cli.arguments.common import (
    SCORE_OUTPUTS,
    add_description,
    add_inputs,
    add_outputs,
    add_resources,
    add_settings,
)

VALIDATION_OUTPUTS = SCORE_OUTPUTS | {
    "held_out": "every sample's held-out predictions",
    "sizes": "performance against panel size",
    "markers": "the ranked candidates, with how often the folds chose each",
}


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "cohort", "model")
    add_outputs(parser, "the validation (JSON)", **VALIDATION_OUTPUTS)
    parser.add_argument(
        "--part", type=_parse_part, metavar="I/N", help="run only the I-th of N parts, for merge to join"
    )
    parser.add_argument(
        "--chosen-elsewhere", action="store_true", help="state that your own features were chosen on other samples"
    )
    add_description(parser)
    add_resources(parser)
    add_settings(parser, "validate")


def _parse_part(text: str) -> tuple[int, int]:
    number, _, parts = text.strip().partition("/")
    if not (number.isdecimal() and parts.isdecimal() and 1 <= int(number) <= int(parts)):
        raise ArgumentTypeError("give the part's number and how many there are, such as 2/5")
    return int(number), int(parts)
