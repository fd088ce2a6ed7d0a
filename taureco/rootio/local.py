"""The bytes of a file on this machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from taureco.core.ragged import Array

Span = tuple[int, int]  # a position in a file, and a number of bytes


class LocalBytes:
    """Positional reads: safe in threads and, unlike a memory map, when the file fails midway."""

    def __init__(self, path: str) -> None:
        self._stream = Path(path).open("rb", buffering=0)  # noqa: SIM115
        self.size = os.fstat(self._stream.fileno()).st_size

    def read(self, spans: Iterable[Span]) -> Iterator[Array]:
        descriptor = self._stream.fileno()
        for position, size in spans:
            data = np.empty(size, np.uint8)  # writable, so it needs no copy
            if os.preadv(descriptor, [data], position) < size:  # type: ignore[list-item]
                raise OSError("it ends early")
            yield data

    def close(self) -> None:
        self._stream.close()
