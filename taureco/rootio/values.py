"""Strings, numbers and nested vectors of them, between Python values and their bytes."""

import io
from typing import Any

import numpy as np

from taureco.rootio.binary import pack, string
from taureco.rootio.classes import NUMBERS, item_of

FRAME_BYTES = 6


def encode(type_name: str, value: Any) -> bytes:
    if type_name == "string":
        return string(value)
    if type_name in NUMBERS:
        return np.array(value, NUMBERS[type_name][1]).tobytes()
    return pack("i", len(value)) + b"".join(encode(item_of(type_name), item) for item in value)


def decode_all(type_name: str, data: bytes) -> list[Any]:
    """The values that lie back to back in `data`."""
    stream, values = io.BytesIO(data), []
    while stream.tell() < len(data):
        values.append(_decode(type_name, stream))
    return values


def _decode(type_name: str, stream: io.BytesIO) -> Any:
    if type_name == "string":
        length = stream.read(1)[0]
        length = _decode("unsigned int", stream) if length == 255 else length
        return stream.read(length).decode("utf-8", "surrogateescape")
    if type_name in NUMBERS:
        dtype = NUMBERS[type_name][1]
        return np.frombuffer(stream.read(dtype.itemsize), dtype).item()
    return [_decode(item_of(type_name), stream) for _ in range(_decode("int", stream))]
