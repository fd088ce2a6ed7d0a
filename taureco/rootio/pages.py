"""An RNTuple's column is stored in pages, as tree/ntuple/doc/BinaryFormatSpecification.md of
ROOT's sources describes. Its numbers are little-endian."""

from typing import NamedTuple

import numpy as np
import xxhash

from taureco.core.ragged import Array
from taureco.rootio.compression import plain_bytes
from taureco.rootio.damage import damaged

CHECKSUM_BYTES = 8


class Encoding(NamedTuple):
    dtype: str
    is_split: bool = False  # the first bytes of all elements, then their second ones, and so on
    is_zigzag: bool = False  # 0, -1, 1, -2, ... are stored as 0, 1, 2, 3, ...
    is_delta: bool = False  # each element is stored as its step from the one before


_PLAIN = ("?", "u1", "i1", "i1", "u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8")
_PLAIN_REAL, _PLAIN_INDEX = ("<f2", "<f4", "<f8"), ("<i4", "<i8")
_FIRST_SPLIT = 0x11
ENCODINGS = {  # by the column's type
    **dict(enumerate(map(Encoding, _PLAIN + _PLAIN_REAL + _PLAIN_INDEX))),
    **dict(
        enumerate(
            [
                *(Encoding(dtype, True, is_zigzag="i" in dtype) for dtype in _PLAIN[5:]),
                *(Encoding(dtype, True) for dtype in _PLAIN_REAL),
                *(Encoding(dtype, True, is_delta=True) for dtype in _PLAIN_INDEX),
            ],
            _FIRST_SPLIT,
        )
    ),
}


class Page(NamedTuple):
    position: int
    size: int  # with the checksum that follows it
    has_checksum: bool
    first: int  # element, counted within its cluster
    elements: int
    encoding: Encoding


def decode_page(stored: Array, page: Page, start: int, stop: int) -> Array:
    """Those of its cluster's elements `start` to `stop` that the page holds."""
    if page.has_checksum:
        stored, checksum = stored[:-CHECKSUM_BYTES], stored[-CHECKSUM_BYTES:].view("<u8").item()
        if xxhash.xxh3_64_intdigest(stored.data) != checksum:
            raise damaged("a page does not match its checksum")
    low, high = max(start - page.first, 0), stop - page.first
    encoding, dtype = page.encoding, np.dtype(page.encoding.dtype)
    if dtype.kind == "b":
        bits = plain_bytes(stored, -(-page.elements // 8))
        return np.unpackbits(bits, count=page.elements, bitorder="little")[low:high].view(bool)
    data = plain_bytes(stored, page.elements * dtype.itemsize)
    if not encoding.is_split:
        return data.view(dtype)[low:high]
    planes = data.reshape(dtype.itemsize, -1)[:, 0 if encoding.is_delta else low : high]
    values = np.stack(list(planes), axis=1).view(dtype).ravel()
    if encoding.is_zigzag:
        return (values.view(f"<u{dtype.itemsize}") >> 1).view(dtype) ^ -(values & 1)
    return values.cumsum()[low:] if encoding.is_delta else values
