"""A record's payload is stored as it is, or as compressed blocks that each have a header."""

import deflate
import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.damage import damaged, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.uproot_internals import decompressed

_BLOCK_HEADER_BYTES = 9
_ALGORITHM, _STORED_SIZE, _PLAIN_SIZE = slice(0, 2), slice(3, 6), slice(6, 9)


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
        return decompressed(block, size)
