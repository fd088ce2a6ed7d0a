"""A record's payload is stored as it is, or as compressed blocks that each have a header."""

import struct

import cramjam
import deflate
import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.damage import damaged, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.uproot_internals import decompressed

# The algorithm, then the stored and the plain size, each as its low two bytes and its high one.
_BLOCK_HEADER = struct.Struct("<2sxHBHB")


def payload_of(record: Array, head: KeyHead) -> Array:
    return plain_bytes(record[head.fKeylen :], head.fObjlen)


def plain_bytes(stored: Array, size: int) -> Array:
    if len(stored) == size:
        return stored
    blocks, start, total = [], 0, 0
    while start + _BLOCK_HEADER.size < len(stored):
        algorithm, low, high, plain_low, plain_high = _BLOCK_HEADER.unpack_from(stored.data, start)
        end = start + _BLOCK_HEADER.size + (high << 16 | low)
        blocks.append(_decompress(stored[start:end], algorithm, plain_high << 16 | plain_low))
        start, total = end, total + len(blocks[-1])
    if start != len(stored) or total != size:
        raise damaged("a record does not have the size that its key says")
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _decompress(block: Array, algorithm: bytes, size: int) -> Array:
    """uproot's own call costs more than a small block, so it gets only the rare algorithms."""
    data = block[_BLOCK_HEADER.size :]
    with parsing():
        if algorithm == b"ZL":  # libdeflate is half as fast again as the zlib that uproot uses
            return np.frombuffer(deflate.zlib_decompress(data, size), np.uint8)
        if algorithm == b"ZS":
            plain = np.empty(size, np.uint8)
            return plain[: cramjam.zstd.decompress_into(data, plain)]
        return decompressed(block, size)
