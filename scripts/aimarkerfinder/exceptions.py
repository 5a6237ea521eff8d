"""The error for bad input, and option references that each front end words in its own way."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

OPTION_PATTERN = re.compile(r"⟦(\w+)⟧")


def mark_option(name: str) -> str:
    """Return a placeholder for the option `name` (with underscores), for use in a message."""
    return f"⟦{name}⟧"


def render_options(message: str, format_option: Callable[[str], str] = str) -> str:
    """Replace each placeholder in `message` with a flag, a form label or, by default, the parameter name."""
    return OPTION_PATTERN.sub(lambda match: format_option(match[1]), message)


class InputError(ValueError):
    """Bad input. The message names the location and the remedy."""

    @property
    def template(self) -> str:
        """The message with its option placeholders."""
        return super().__str__()

    def __str__(self) -> str:
        """Return the message with Python parameter names."""
        return render_options(self.template)


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Prefix each `InputError` raised in the block with `source`, usually a path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error.template}") from None
