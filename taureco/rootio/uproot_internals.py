"""All that taureco takes from uproot's inner modules, which may change with any release."""

import os
from collections.abc import Sequence
from pathlib import Path
from queue import Queue

import numpy as np
import xxhash
from uproot.compression import ZSTD, compress, decompress
from uproot.source.chunk import Chunk, Source
from uproot.source.cursor import Cursor
from uproot.source.futures import TrivialFuture

from taureco.core.ragged import Array

_FRAME_DESCRIPTOR, _HAS_CHECKSUM = 4, 0b100


class _CheckedZstd(ZSTD):
    """zstd with its optional checksum (RFC 8878, section 3.1.1), which every decoder verifies."""

    def compress(self, data: bytes) -> bytes:
        zstd_frame = bytearray(super().compress(data))
        zstd_frame[_FRAME_DESCRIPTOR] |= _HAS_CHECKSUM
        return bytes(zstd_frame) + xxhash.xxh64_intdigest(data).to_bytes(8, "little")[:4]


_COMPRESSION = _CheckedZstd(level=1)


def compressed(payload: bytes) -> bytes:
    """The payload itself if it does not shrink, since readers tell the two apart by size."""
    return bytes(compress(payload, _COMPRESSION))


def decompressed(block: Array, size: int) -> Array:
    """One block with its header, of any of ROOT's algorithms."""
    return decompress(Chunk.wrap(Source(), block), Cursor(0), {}, len(block), size).raw_data


def fetched(source: Source, position: int, size: int) -> Array:
    return source.chunk(position, position + size).raw_data


class LocalSource(Source):
    """Positional reads: safe in threads and, unlike a memory map, when the file fails midway."""

    def __init__(self, file_path: str, **_: object) -> None:
        super().__init__()
        self._stream = Path(file_path).open("rb", buffering=0)  # noqa: SIM115
        self._size = os.fstat(self._stream.fileno()).st_size

    @property
    def file_path(self) -> str:
        return str(self._stream.name)

    @property
    def num_bytes(self) -> int:
        return self._size

    def chunk(self, start: int, stop: int) -> Chunk:
        data = np.empty(min(stop, self._size) - start, np.uint8)  # writable, so it needs no copy
        size = os.preadv(self._stream.fileno(), [data.data], start)
        return Chunk(self, start, stop, TrivialFuture(data[:size]))

    def chunks(self, ranges: Sequence[tuple[int, int]], notifications: Queue[Chunk]) -> list[Chunk]:
        chunks = [self.chunk(start, stop) for start, stop in ranges]
        for chunk in chunks:
            notifications.put(chunk)
        return chunks

    def __enter__(self) -> "LocalSource":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stream.close()

    @property
    def closed(self) -> bool:
        return self._stream.closed
