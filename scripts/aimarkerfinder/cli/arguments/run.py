"""Arguments of the run command."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any, cast

from aimarkerfinder.cli.arguments.common import ArgumentGroup, add_output_directory, add_resources, add_settings
from aimarkerfinder.cli.arguments.reading import add_training_table_options
from aimarkerfinder.config import STEPS

MAIN_FLAGS = (
    *("--out", "--samples", "--class-column", "--outcome-column", "--time-column", "--event-column"),
    *("--subject-column", "--batch-column", "--covariates", "--include", "--panel-size", "--positive-class"),
)


class _MainFlagRouter:
    """A proxy for the parser or group `container` that adds the arguments in `MAIN_FLAGS` to `main_group` instead."""

    def __init__(self, container: ArgumentGroup, main_group: ArgumentGroup) -> None:
        self._container, self._main_group = container, main_group

    def add_argument(self, name: str, **properties: Any) -> None:
        (self._main_group if name in MAIN_FLAGS else self._container).add_argument(name, **properties)

    def add_argument_group(self, *texts: str) -> "_MainFlagRouter":
        return _MainFlagRouter(self._container.add_argument_group(*texts), self._main_group)


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`, so that its help starts with `MAIN_FLAGS`."""
    parser.usage = "%(prog)s TABLE [TABLE ...] --out DIR [options]"
    main_group = parser.add_argument_group(
        "main options", "Most studies need only these. An outcome that is not named is inferred."
    )
    router = cast(ArgumentParser, _MainFlagRouter(parser, main_group))
    job_group = router.add_argument_group("the job")
    add_output_directory(job_group)
    add_resources(job_group)
    job_group.add_argument(
        "--validate",
        action=BooleanOptionalAction,
        help="measure the held-out performance (default: yes, but for the published preset only with a GPU)",
    )
    job_group.add_argument("--no-report", action="store_true", help="write only the tables and the model")
    add_training_table_options(router)
    add_settings(router, *STEPS)
