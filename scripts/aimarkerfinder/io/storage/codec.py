"""Convert between objects and their stored form, as the schema lays it down."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from math import nan
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeAliasType, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.io.migrations.common import RecordUpgrades
from aimarkerfinder.io.storage.schema import RECORDS
from aimarkerfinder.utils.formatting import format_names

TAG_KEY = "type"


class DecodingContext(NamedTuple):
    """`get_array` resolves an array's stored form to numbers; `upgrades` convert the records of an earlier format."""

    get_array: Callable[[Any], Any]
    upgrades: RecordUpgrades


def encode_value(value: Any) -> Any:
    """Return `value` as dictionaries, lists, scalars and arrays."""
    if is_dataclass(value):
        record = RECORDS[type(value)]
        stored = {key: encode_value(getattr(value, attribute)) for key, attribute in record.attributes.items()}
        return {TAG_KEY: record.tag, **stored} if record.tag else stored
    if isinstance(value, dict):
        return {key: encode_value(item) for key, item in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], str):
        return [encode_value(item) for item in value]
    return value


def decode_value(stored: Any, annotation: Any, context: DecodingContext, path: str = "content") -> Any:
    """Build a value of the type `annotation`, or raise `ValueError` with the `path` of the bad part."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is float and stored is None:
        return nan
    if not _needs_schema(annotation):
        try:
            return msgspec.convert(stored, annotation, str_keys=True)
        except msgspec.ValidationError as error:
            raise ValueError(f"{path}: {error}") from None
    if _is_array(annotation):
        array, dtype = np.asarray(context.get_array(stored)), (get_args(arguments[-1]) or arguments[-1:])[0]
        # A large table stays in single precision.
        is_large_table = dtype is np.float64 and array.dtype == np.float32 == choose_dtype(array.size)
        return array if is_large_table else array.astype(dtype, copy=False)
    if origin is list:
        items = enumerate(msgspec.convert(stored, list))
        return [decode_value(item, arguments[0], context, f"{path}[{index}]") for index, item in items]
    if origin is dict:
        entries = msgspec.convert(stored, dict[arguments[0], Any], str_keys=True).items()  # type: ignore[valid-type]
        return {key: decode_value(item, arguments[1], context, f"{path}.{key}") for key, item in entries}
    if NoneType in arguments and stored is None:
        return None
    members = [member for member in arguments if member is not NoneType] or [annotation]
    if get_origin(members[0]):
        return decode_value(stored, members[0], context, path)
    return _decode_record(msgspec.convert(stored, dict), tuple(members), context, path)


def _decode_record(stored: dict[str, Any], base_types: tuple[type, ...], context: DecodingContext, path: str) -> Any:
    types_by_tag = _find_record_types(base_types)
    if (tag := stored.get(TAG_KEY)) not in types_by_tag:
        raise ValueError(f"{path} has the unknown {TAG_KEY} {tag!r}")
    record_type = types_by_tag[tag]
    if upgrade := context.upgrades.get(record_type):
        stored = upgrade(stored)
    attributes, annotations = RECORDS[record_type].attributes, _get_annotations(record_type)
    if unknown := sorted(stored.keys() - attributes.keys() - {TAG_KEY}):
        raise ValueError(f"{path} has the unknown key(s) {format_names(unknown)}")
    if absent := sorted(attributes.keys() - stored.keys()):
        raise ValueError(f"{path} lacks the key(s) {format_names(absent)}")
    return record_type(
        **{
            name: decode_value(stored[key], annotations[name], context, f"{path}.{key}")
            for key, name in attributes.items()
        }
    )


@cache
def _find_record_types(base_types: tuple[type, ...]) -> dict[str | None, type]:
    return {record.tag: record_type for record_type, record in RECORDS.items() if issubclass(record_type, base_types)}


@cache
def _get_annotations(record_type: type) -> dict[str, Any]:
    return get_type_hints(record_type)


def _is_array(annotation: Any) -> bool:
    """NumPy's `NDArray` is a generic alias of `ndarray` in older releases, and a `type` statement in newer ones."""
    origin = get_origin(annotation)
    return origin is np.ndarray or (isinstance(origin, TypeAliasType) and get_origin(origin.__value__) is np.ndarray)


@cache
def _needs_schema(annotation: Any) -> bool:
    """Return whether `annotation` contains a record, an array or a float, which JSON stores as null if it is NaN."""
    if get_origin(annotation) in (list, dict):
        return any(argument is float or _needs_schema(argument) for argument in get_args(annotation))
    if get_origin(annotation) in (Union, UnionType):
        return any(map(_needs_schema, get_args(annotation)))
    return _is_array(annotation) or (isinstance(annotation, type) and bool(_find_record_types((annotation,))))
