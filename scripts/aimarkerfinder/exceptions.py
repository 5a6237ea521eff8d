"""The error for bad input, and option references that each front end words in its own way."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

OPTION_PATTERN = re.compile(r"⟦(\w+)⟧")

_format_option: ContextVar[Callable[[str], str]] = ContextVar("format_option", default=str)


def mark_option(name: str) -> str:
    """Return a placeholder for the option `name` (with underscores), for use in a message."""
    return f"⟦{name}⟧"


def render_options(message: str, format_option: Callable[[str], str] | None = None) -> str:
    """Replace each placeholder in `message` by `format_option`, which defaults to that of `use_option_format`."""
    format_name = format_option or _format_option.get()
    return OPTION_PATTERN.sub(lambda match: format_name(match[1]), message)


@contextmanager
def use_option_format(format_option: Callable[[str], str]) -> Iterator[None]:
    """Render options as flags or form labels within the block. Outside it they are Python parameter names."""
    token = _format_option.set(format_option)
    try:
        yield
    finally:
        _format_option.reset(token)


class InputError(ValueError):
    """Bad input. The message names the location and the remedy."""

    @property
    def template(self) -> str:
        """The message with its option placeholders."""
        return super().__str__()

    def __str__(self) -> str:
        """Return the message with its options rendered."""
        return render_options(self.template)


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Prefix each `InputError` raised in the block with `source`, usually a path."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error.template}",)
        raise
