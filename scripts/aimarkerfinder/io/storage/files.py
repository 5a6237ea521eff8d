"""The envelope of a stored file: its kind, its format version and its arrays."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors

from aimarkerfinder import __version__
from aimarkerfinder.exceptions import InputError, prefix_errors
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.migrations import upgrade_content
from aimarkerfinder.io.storage.codec import DecodingContext, decode_value, encode_value
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.validation.results import Validation, ValidationShard

FORMAT_VERSION = 3
PRODUCT = "aimarkerfinder"


class FileKind(NamedTuple):
    """A stored file's `name`, and the `step` that writes it."""

    name: str
    step: str
    is_safetensors: bool = False


FILE_KINDS: dict[type, FileKind] = {
    Description: FileKind("description", "prepare"),
    TrainingSet: FileKind("training set", "augment", is_safetensors=True),
    Autoencoder: FileKind("autoencoder", "train", is_safetensors=True),
    Panel: FileKind("panel", "select"),
    FittedPipeline: FileKind("model", "classify"),
    ValidationShard: FileKind("validation part", "validate"),
    Validation: FileKind("validation", "validate"),
}


def dump_stored(item: object) -> bytes:
    """Serialize `item`, whose type is one of `FILE_KINDS`."""
    return b"".join(serialize_in_chunks(item))


def serialize_in_chunks(item: object) -> list[bytes | memoryview]:
    """Return `dump_stored`'s result in parts, with a view of each array: safetensors' writer would copy it twice."""
    kind = FILE_KINDS[type(item)]
    document = {
        "format": f"{PRODUCT} {kind.name}",
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "content": encode_value(item),
    }
    if not kind.is_safetensors:
        return [msgspec.json.encode(document, enc_hook=lambda array: array.tolist()), b"\n"]
    tensors: dict[str, Any] = {}

    def add_tensor(array: Any) -> Any:
        if not array.ndim:
            return array.item()
        tensors[key := str(len(tensors))] = np.ascontiguousarray(array)
        return key

    header: dict[str, Any] = {"__metadata__": {PRODUCT: msgspec.json.encode(document, enc_hook=add_tensor).decode()}}
    # The widest elements come first, so that every array is aligned.
    ordered, offset = sorted(tensors.items(), key=lambda entry: -entry[1].itemsize), 0
    for key, array in ordered:
        dtype = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        header[key] = {"dtype": dtype, "shape": array.shape, "data_offsets": [offset, offset := offset + array.nbytes]}
    encoded = msgspec.json.encode(header)
    encoded += b" " * (-len(encoded) % 8)
    return [
        len(encoded).to_bytes(8, "little"),
        encoded,
        *(array.reshape(-1).view(np.uint8).data for _, array in ordered),
    ]


def load_stored[Item](path: Path, item_type: type[Item]) -> Item:
    """Read a file of any format version as `item_type`, which is one of `FILE_KINDS`."""
    kind = FILE_KINDS[item_type]
    remedy = f"Choose the {kind.name} from the {kind.step} step."
    with prefix_errors(path):
        try:
            document, get_array = _read_document(path)
            stored_format, version = document["format"], int(document["format_version"])
        except (ValueError, KeyError, TypeError, RecursionError, safetensors.SafetensorError):
            raise InputError(f"this is not an AIMarkerFinder {kind.name}, or it is incomplete. {remedy}") from None
        if stored_format != f"{PRODUCT} {kind.name}":
            raise InputError(f"this file holds an {stored_format}, not the {kind.name}. {remedy}")
        if version > FORMAT_VERSION:
            raise InputError(f"a later release wrote this file, in format {version}. Upgrade AIMarkerFinder.")
        try:
            content, upgrades = upgrade_content(kind.name, document["content"], version, get_array)
            return decode_value(content, item_type, DecodingContext(get_array, upgrades))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"the {kind.name} is damaged ({reason}). {remedy}") from None


def _read_document(path: Path) -> tuple[Any, Callable[[Any], Any]]:
    """Return the JSON document, and a function that resolves an array's stored form to numbers."""
    with path.open("rb") as file:
        start = file.read(8)
    # safetensors starts with a 64-bit length, and JSON has no zero byte.
    if not start.endswith(b"\0\0"):
        return msgspec.json.decode(path.read_bytes()), lambda numbers: numbers
    with safetensors.safe_open(path, "numpy") as file:
        tensors = {key: file.get_tensor(key) for key in file.offset_keys()}
        return msgspec.json.decode(
            file.metadata()[PRODUCT]
        ), lambda stored: tensors[stored] if isinstance(stored, str) else stored
