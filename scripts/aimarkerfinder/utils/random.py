"""Named random streams."""

import zlib

import numpy as np


def create_rng(seed: int, stream_name: str) -> np.random.Generator:
    """Return an independent stream, so that a step draws the same numbers alone as within `run`.

    `stream_name` is hashed into the seed: renaming a stream changes results.
    """
    return np.random.default_rng([seed, zlib.crc32(stream_name.encode())])
