"""The command line. The only part that names flags, reads `GALAXY_*` variables or prints."""

import atexit
import gc
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from aimarkerfinder.cli.arguments import build_parser
from aimarkerfinder.cli.console import use_console
from aimarkerfinder.cli.memory import get_address_space_limit, is_out_of_memory, run_supervised
from aimarkerfinder.cli.wording import format_error, format_memory_error, format_missing_library, format_option
from aimarkerfinder.exceptions import InputError, use_option_format

EXIT_BAD_INPUT = EXIT_OUT_OF_MEMORY = 2
EXIT_NOT_INSTALLED = 3
EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Without `arguments`, the process is taken to be the command's own."""
    options = build_parser().parse_args(arguments)
    options.owns_process = arguments is None
    # The libraries start a thread per core on import. The steps that gain from threads request them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    # Arrow's allocator starts a thread on import, and writes to stderr if a memory limit prevents that.
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    # Without a home directory, matplotlib's warning would precede our errors on stderr.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    if not options.owns_process:
        return _run_command(options)
    # Garbage collection costs a second during the imports, and another at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    status = run_supervised(partial(_run_command, options)) if get_address_space_limit() else _run_command(options)
    return _report_error(format_memory_error(options), EXIT_OUT_OF_MEMORY) if status is None else status


def _run_command(options: Namespace) -> int:
    try:
        # Imported here, so that --help loads no heavy library.
        from aimarkerfinder.cli.commands import execute_command

        with use_option_format(partial(format_option, options)), use_console():
            execute_command(options)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Exception as error:
        if is_out_of_memory(error):
            return _report_error(format_memory_error(options), EXIT_OUT_OF_MEMORY)
        if isinstance(error, InputError | OSError):
            return _report_error(format_error(error, options), EXIT_BAD_INPUT)
        if isinstance(error, ModuleNotFoundError):
            return _report_error(format_missing_library(error), EXIT_NOT_INSTALLED)
        raise
    return 0


def _report_error(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status
