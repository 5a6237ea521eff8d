"""The command line. The only part that names flags, reads `GALAXY_*` variables or prints."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from aimarkerfinder.cli import console
from aimarkerfinder.cli.arguments import build_parser
from aimarkerfinder.cli.wording import format_error, format_missing_library
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.progress import use_display

EXIT_BAD_INPUT = 2
EXIT_NOT_INSTALLED = 3
EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = build_parser().parse_args(arguments)
    # The libraries start a thread per core on import. The steps that gain from threads request them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    if arguments is None:
        # In our own process only: garbage collection costs a second during the imports, and another at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    # Without a home directory, matplotlib's warning would precede our errors on stderr.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        # Imported here, so that --help loads no heavy library.
        command = import_module(f"aimarkerfinder.cli.commands.{options.command}")
        with use_display(console.show_progress_bar if sys.stdout.isatty() else console.print_progress):
            command.execute_command(options)
    except (InputError, OSError) as error:
        print(format_error(error, options), file=sys.stderr)
        return EXIT_BAD_INPUT
    except ModuleNotFoundError as error:
        print(format_missing_library(error), file=sys.stderr)
        return EXIT_NOT_INSTALLED
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0
