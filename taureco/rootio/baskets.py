"""A TBasket is a record with some entries of a branch: their data, then where each starts."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.binary import i32
from taureco.rootio.compression import payload_of
from taureco.rootio.damage import damaged
from taureco.rootio.keys import KeyHead

_HEADER = struct.Struct(">h4iB")
HEADER_BYTES = _HEADER.size
_VERSION = 3
_TABLE_NUMBER = np.dtype(">i4")
_CHECKSUM_MARK = " crc32="
_CHECKSUM_DIGITS = 8


class BasketHeader(NamedTuple):
    """The end of a basket's key."""

    fVersion: int
    fBufferSize: int
    fNevBufSize: int  # the length of the table of starts, or without one the size of an entry
    fNevBuf: int  # entries
    fLast: int  # where the data ends, counted from the start of the key
    flag: int = 0


def checked_title(title: str, payload: bytes) -> str:
    """ROOT has no checksum for a basket that is too small to shrink, so its title holds one."""
    return f"{title}{_CHECKSUM_MARK}{zlib.crc32(payload):0{_CHECKSUM_DIGITS}x}"


def encode_basket(
    data: bytes, starts: Array, key_length: int, has_table: bool
) -> tuple[bytes, bytes]:
    """The header and the payload of a basket whose entry `i` is `data[starts[i]:starts[i + 1]]`."""
    entries = len(starts) - 1
    payload = data
    if has_table:
        table = (starts + key_length).astype(_TABLE_NUMBER)
        table[-1] = 0
        payload += i32(len(table)) + table.tobytes()
    header = BasketHeader(
        fVersion=_VERSION,
        fBufferSize=key_length + len(payload),
        fNevBufSize=entries + 1 if has_table else len(data) // entries,
        fNevBuf=entries,
        fLast=key_length + len(data),
    )
    return _HEADER.pack(*header), payload


class Basket(NamedTuple):
    data: Array
    entries: int
    table: Array | None  # where each entry starts; None if all have one size
    origin: int = 0  # what the table calls the start of the data

    def starts(self) -> Array:
        """The entries' edges in `data`. Most readers can do without them."""
        if self.table is None:
            return np.arange(self.entries + 1) * (len(self.data) // self.entries)
        starts = self.table - self.origin
        starts[-1] = len(self.data)
        return starts


def decode_basket(record: Array, entries: int) -> Basket:
    """Files that were merged from many have baskets so small that uproot's model of one costs as
    much as decompressing it."""
    key = KeyHead.of(record)
    payload, header_at = payload_of(record, key), key.fKeylen - HEADER_BYTES
    header = BasketHeader._make(_HEADER.unpack_from(record.data, header_at))
    if key.fKeylen + key.fObjlen == key.fNbytes:
        _check_title(record[:header_at].tobytes(), payload.tobytes())
    size = header.fLast - key.fKeylen
    if header.fNevBuf == entries > 0 and size >= 0:
        if len(payload) == size == entries * header.fNevBufSize:
            return Basket(payload, entries, None)
        if len(payload) >= size + 4 * (entries + 2):
            numbers = np.frombuffer(payload, _TABLE_NUMBER, entries + 2, size)
            if numbers[0] == entries + 1:
                return Basket(payload[:size], entries, numbers[1:], key.fKeylen)
    raise damaged("a basket does not hold the entries that its branch says")


def _check_title(key: bytes, payload: bytes) -> None:
    is_marked = key[:-_CHECKSUM_DIGITS].endswith(_CHECKSUM_MARK.encode())
    if is_marked and not key.endswith(checked_title("", payload).encode()):
        raise damaged("a basket does not match its checksum")
