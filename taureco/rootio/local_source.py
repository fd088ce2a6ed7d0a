"""How uproot gets the bytes of a local file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uproot


class LocalSource(uproot.source.chunk.Source):
    """Positional reads: safe in threads and, unlike a memory map, when the file fails midway."""

    def __init__(self, file_path: str, **_: Any) -> None:
        super().__init__()
        self._file_path = file_path
        self._stream = Path(file_path).open("rb", buffering=0)  # noqa: SIM115
        self._num_bytes = os.fstat(self._stream.fileno()).st_size

    def chunk(self, start: int, stop: int) -> Any:
        data = os.pread(self._stream.fileno(), min(stop, self._num_bytes) - start, start)
        return uproot.source.chunk.Chunk(
            self, start, stop, uproot.source.futures.TrivialFuture(data)
        )

    def chunks(self, ranges: Sequence[tuple[int, int]], notifications: Any) -> list[Any]:
        chunks = [self.chunk(start, stop) for start, stop in ranges]
        for chunk in chunks:
            notifications.put(chunk)
        return chunks

    def __enter__(self) -> "LocalSource":
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def close(self) -> None:
        self._stream.close()

    @property
    def closed(self) -> bool:
        return self._stream.closed
