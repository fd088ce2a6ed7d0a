"""All that taureco takes from uproot's inner modules, which may change with any release."""

from collections.abc import Callable, Sequence
from queue import Queue

from uproot.compression import decompress
from uproot.source.chunk import Chunk, Source
from uproot.source.cursor import Cursor
from uproot.source.futures import TrivialFuture

from taureco.core.ragged import Array


def decompressed(block: Array, size: int) -> Array:
    """One block with its header, of any of ROOT's algorithms."""
    return decompress(Chunk.wrap(Source(), block), Cursor(0), {}, len(block), size).raw_data


class ReadThrough(Source):
    """Lets uproot read a file that is open already."""

    def __init__(
        self, file_path: str, *, size: int, read: Callable[[int, int], Array], **_: object
    ) -> None:
        super().__init__()
        self._name, self._size, self._read = file_path, size, read

    @property
    def file_path(self) -> str:
        return self._name

    @property
    def num_bytes(self) -> int:
        return self._size

    def chunk(self, start: int, stop: int) -> Chunk:
        data = self._read(start, min(stop, self._size) - start)
        return Chunk(self, start, stop, TrivialFuture(data))

    def chunks(self, ranges: Sequence[tuple[int, int]], notifications: Queue[Chunk]) -> list[Chunk]:
        chunks = [self.chunk(start, stop) for start, stop in ranges]
        for chunk in chunks:
            notifications.put(chunk)
        return chunks

    def __enter__(self) -> "ReadThrough":
        return self

    def __exit__(self, *_: object) -> None:
        """Whoever opened the file closes it."""

    @property
    def closed(self) -> bool:
        return False
