"""A record's payload is stored as it is, or as compressed blocks that each have a header."""

import struct

import cramjam
import deflate
import numpy as np
import xxhash

from taureco.core.ragged import Array
from taureco.rootio.damage import damaged, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.uproot_internals import decompressed

# The algorithm, then the stored and the plain size, each as its low two bytes and its high one.
_BLOCK_HEADER = struct.Struct("<3sHBHB")
_ZLIB, _ZSTD = b"ZL\x08", b"ZS\x01"
_LARGEST_BLOCK = 2**24 - 1
_FRAME_DESCRIPTOR, _HAS_CHECKSUM = 4, 0b100


def compressed(payload: bytes) -> bytes:
    """The payload itself if it does not shrink, since readers tell the two apart by size."""
    parts: list[bytes | bytearray] = []
    for start in range(0, len(payload), _LARGEST_BLOCK):
        plain = payload[start : start + _LARGEST_BLOCK]
        block = _checked_zstd(plain)
        if len(block) >= len(plain):
            return payload
        (high, low), (plain_high, plain_low) = (divmod(len(b), 2**16) for b in (block, plain))
        parts += [_BLOCK_HEADER.pack(_ZSTD, low, high, plain_low, plain_high), block]
    return min(payload, b"".join(parts), key=len)


def _checked_zstd(plain: bytes) -> bytearray:
    """zstd with its optional checksum (RFC 8878, section 3.1.1), which every decoder verifies."""
    frame = bytearray(cramjam.zstd.compress(plain, level=1))
    frame[_FRAME_DESCRIPTOR] |= _HAS_CHECKSUM
    frame += xxhash.xxh64_intdigest(plain).to_bytes(8, "little")[:4]
    return frame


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
        if algorithm == _ZLIB:  # libdeflate is half as fast again as the zlib that uproot uses
            return np.frombuffer(deflate.zlib_decompress(data, size), np.uint8)
        if algorithm == _ZSTD:
            plain = np.empty(size, np.uint8)
            return plain[: cramjam.zstd.decompress_into(data.data, plain.data)]
        return decompressed(block, size)
