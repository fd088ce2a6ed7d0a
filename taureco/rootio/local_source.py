"""How uproot gets the bytes of a local file."""

import os
from collections.abc import Sequence
from pathlib import Path
from queue import Queue

from uproot.source.chunk import Chunk, Source
from uproot.source.futures import TrivialFuture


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
        data = os.pread(self._stream.fileno(), min(stop, self._size) - start, start)
        return Chunk(self, start, stop, TrivialFuture(data))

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
