"""A record's payload is stored as it is, or as compressed blocks that each have a header."""

import deflate
import numpy as np
import uproot
import xxhash

from taureco.core.ragged import Array
from taureco.rootio.damage import damaged, parsing
from taureco.rootio.keys import KeyHead

_BLOCK_HEADER_BYTES = 9
_ALGORITHM, _STORED_SIZE, _PLAIN_SIZE = slice(0, 2), slice(3, 6), slice(6, 9)
_FRAME_DESCRIPTOR, _HAS_CHECKSUM = 4, 0b100


class _CheckedZstd(uproot.ZSTD):
    """zstd with its optional checksum (RFC 8878, section 3.1.1), which every decoder verifies."""

    def compress(self, data: bytes) -> bytes:
        zstd_frame = bytearray(super().compress(data))
        zstd_frame[_FRAME_DESCRIPTOR] |= _HAS_CHECKSUM
        return bytes(zstd_frame) + xxhash.xxh64_intdigest(data).to_bytes(8, "little")[:4]


_COMPRESSION = _CheckedZstd(level=1)


def compress(payload: bytes) -> bytes:
    """The payload itself if it does not shrink, since readers tell the two apart by size."""
    return bytes(uproot.compression.compress(payload, _COMPRESSION))


def payload_of(record: Array, head: KeyHead) -> Array:
    stored = record[head.fKeylen :]
    if len(stored) == head.fObjlen:
        return stored
    blocks = []
    while len(stored):
        header = stored[:_BLOCK_HEADER_BYTES].tobytes()
        end = _BLOCK_HEADER_BYTES + int.from_bytes(header[_STORED_SIZE], "little")
        size = int.from_bytes(header[_PLAIN_SIZE], "little")
        blocks.append(_decompress(stored[:end], header[_ALGORITHM], size))
        stored = stored[end:]
    if not blocks or sum(map(len, blocks)) != head.fObjlen:
        raise damaged("a record does not have the size that its key says")
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _decompress(block: Array, algorithm: bytes, size: int) -> Array:
    with parsing():
        if algorithm == b"ZL":  # libdeflate is half as fast again as the zlib that uproot uses
            plain = deflate.zlib_decompress(block[_BLOCK_HEADER_BYTES:], size)
            return np.frombuffer(plain, np.uint8)
        chunk = uproot.source.chunk.Chunk.wrap(uproot.source.chunk.Source(), block)
        cursor = uproot.source.cursor.Cursor(0)
        return uproot.compression.decompress(chunk, cursor, {}, len(block), size).raw_data
