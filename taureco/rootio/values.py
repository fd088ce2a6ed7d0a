"""Strings, numbers, and vectors and maps of them, between Python values and their bytes."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from taureco.core.ragged import Array, counts_of, offsets_of
from taureco.rootio.binary import BYTE_COUNT, FRAME_BYTES, LONG_STRING, i32, string
from taureco.rootio.classes import NUMBERS, item_of
from taureco.rootio.damage import damaged

Value = Any  # its type is named at run time, as a C++ type
VECTOR_FRAME_VERSION = 9
_VECTOR_HEADER = np.dtype([("size", ">u4"), ("version", ">u2"), ("count", ">i4")])
_MEMBERWISE = 0x4000  # in a container's version: all its keys come before all its values


def encode(type_name: str, value: Value) -> bytes:
    if type_name == "string":
        return string(value)
    if type_name in NUMBERS:
        return np.array(value, NUMBERS[type_name].dtype).tobytes()
    item = item_of(type_name)
    items = [encode(item, value)] if item in NUMBERS else [encode(item, each) for each in value]
    return i32(len(value)) + b"".join(items)


def decode_all(type_name: str, data: bytes) -> list[Value]:
    """The values that lie back to back in `data`."""
    stream, values = io.BytesIO(data), []
    while stream.tell() < len(data):
        values.append(_decode(type_name, stream))
    return values


def decode_maps(value_type: str, data: bytes) -> list[dict[str, Value]]:
    """The `map<string, value_type>`s that lie back to back in one frame."""
    stream, maps = io.BytesIO(data), []
    _decode("unsigned int", stream)  # the byte count
    is_memberwise = _decode("unsigned short", stream) & _MEMBERWISE
    if is_memberwise and _decode("short", stream) <= 0:  # the version of the pair's class
        _take(stream, 4)  # its checksum

    def column(type_name: str, count: int) -> Sequence[Value]:
        _take(stream, FRAME_BYTES if count else 0)
        return [_decode(type_name, stream) for _ in range(count)]

    while stream.tell() < len(data):
        count = _decode("int", stream)
        if is_memberwise:
            maps.append(dict(zip(column("string", count), column(value_type, count))))
        else:
            maps.append(
                {_decode("string", stream): _decode(value_type, stream) for _ in range(count)}
            )
    return maps


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise damaged("a value ends early")
    return data


def _decode(type_name: str, stream: io.BytesIO) -> Value:
    if type_name == "string":
        (length,) = _take(stream, 1)
        length = _decode("unsigned int", stream) if length == LONG_STRING else length
        return _take(stream, length).decode("utf-8", "surrogateescape")
    if type_name in NUMBERS:
        dtype = NUMBERS[type_name].dtype
        return np.frombuffer(_take(stream, dtype.itemsize), dtype).item()
    return [_decode(item_of(type_name), stream) for _ in range(_decode("int", stream))]


def encode_vectors(item: str, offsets: Array, values: Array) -> tuple[bytes, Array]:
    """Many framed vectors of numbers at once: their bytes and their edges."""
    dtype, counts = NUMBERS[item].dtype, counts_of(offsets)
    sizes = _VECTOR_HEADER.itemsize + dtype.itemsize * counts
    headers = np.empty(len(counts), _VECTOR_HEADER)
    headers["size"] = BYTE_COUNT | sizes - _VECTOR_HEADER["size"].itemsize
    headers["version"], headers["count"] = VECTOR_FRAME_VERSION, counts
    starts = offsets_of(sizes)
    in_header, data = _header_mask(starts), np.empty(starts[-1], np.uint8)
    data[in_header] = headers.view(np.uint8)
    data[~in_header] = np.ascontiguousarray(values, dtype).view(np.uint8)
    return data.tobytes(), starts


def decode_vectors(item: str, data: Array, starts: Array) -> tuple[Array, Array]:
    """The inverse of `encode_vectors`: offsets and values."""
    dtype = NUMBERS[item].dtype
    counts, spare = np.divmod(counts_of(starts) - _VECTOR_HEADER.itemsize, dtype.itemsize)
    if counts.min(initial=0) < 0 or spare.any():
        raise damaged(f"a vector<{item}> has an impossible size")
    return offsets_of(counts), data[~_header_mask(starts)].view(dtype).astype(
        dtype.newbyteorder("=")
    )


def _header_mask(starts: Array) -> Array:
    mask = np.zeros(starts[-1], bool)
    mask[starts[:-1, None] + np.arange(_VECTOR_HEADER.itemsize)] = True
    return mask
