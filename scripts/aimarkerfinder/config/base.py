"""The declaration and validation of a setting."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True)
class Parameter:
    """What the front ends need to offer a setting. `value_type` is `tuple` for a list of names."""

    value_type: type
    default: Any
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()

    def convert(self, name: str, value: Any) -> Any:
        """Return `value` as a plain `value_type` (a grid search passes NumPy scalars), or raise `InputError`."""
        if self.choices:
            require_choice(name, value, self.choices)
        if self.minimum is not None and self.maximum is not None:
            number_type, noun = (Integral, "whole number") if self.value_type is int else (Real, "number")
            if not isinstance(value, number_type) or not self.minimum <= float(value) <= self.maximum:
                raise InputError(
                    f"{mark_option(name)} is {value!r}. Give a {noun} from {self.minimum} to {self.maximum}."
                )
        if self.value_type is tuple:
            return convert_names(value)
        return self.value_type(value)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of the `choices` of the option `name`."""
    if value not in tuple(choices):
        raise InputError(f"{mark_option(name)} is {value!r}. Choose from {format_names(choices)}.")


def convert_names(value: Any) -> tuple[str, ...]:
    """Return one name, or an iterable of names, as a tuple of strings."""
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


def describe_unknown_name(name: str, known_names: Collection[str]) -> str:
    """Return the end of an error message: `name`, then the most similar of `known_names`, or else all of them."""
    from difflib import get_close_matches

    if matches := get_close_matches(name, known_names, 1, 0.75):
        return f"'{name}'. Did you mean '{matches[0]}'?"
    return f"'{name}'. Choose from {format_names(known_names, len(known_names))}."


def define_number(default: float, minimum: float, maximum: float, help: str) -> Any:
    """Declare a numeric setting with an inclusive range."""
    return field(default=default, metadata={"help": help, "minimum": minimum, "maximum": maximum})


def define_setting(default: str | tuple[str, ...], help: str) -> Any:
    """Declare a setting that is text, a tuple of names, or one of the values of its `Literal` annotation."""
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True, kw_only=True)
class StepSettings:
    """The settings of one step. A field's name is that of its flag and its form field."""

    def __post_init__(self) -> None:
        """Validate every field."""
        for name, parameter in self.get_parameters().items():
            object.__setattr__(self, name, parameter.convert(name, getattr(self, name)))

    @classmethod
    @cache
    def get_parameters(cls) -> dict[str, Parameter]:
        """Return the step's parameters by name."""
        parameters = {}
        for setting in fields(cls):
            choices = get_args(setting.type) if get_origin(setting.type) is Literal else ()
            value_type: Any = str if choices else get_origin(setting.type) or setting.type
            parameters[setting.name] = Parameter(value_type, setting.default, **setting.metadata, choices=choices)
        return parameters
