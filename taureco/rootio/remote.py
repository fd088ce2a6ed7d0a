"""The bytes of a file on a server, where each request waits for a round trip.

So the file is fetched in blocks, many to a request, several requests at a time, and ahead of use.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, groupby, pairwise
from typing import TypeVar

import fsspec
import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.damage import UnreadableError
from taureco.rootio.local import Span

T = TypeVar("T")
Blocks = dict[int, memoryview]  # by their number in the file
Requests = dict[int, Future[Blocks]]  # the one that brings each block

_BLOCK_BYTES = 32 << 10
_BLOCKS_PER_REQUEST = 60  # just under the 2 MiB that xrootd allows a range
_REQUESTS_AT_ONCE = 16
_KEPT_BLOCKS = (128 << 20) // _BLOCK_BYTES
_BYTES_PER_STAGE = 16 << 20  # a long read fetches one such stage ahead
_TAIL_BYTES = 512 << 10  # ROOT writes a file's index and its small trees last
_PAUSES = (0.5, 2, 8)  # seconds before each retry
_PAUSES_ON_OPENING = (0.5,)  # a mistyped name looks the same as a lost connection


class RemoteBytes:
    """Safe to share between threads."""

    def __init__(self, url: str) -> None:
        self._system, self._path = fsspec.core.url_to_fs(url)
        self._is_closed, self._lock = threading.Event(), threading.Lock()
        self._requests: Requests = {}  # oldest first
        self._pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
        size = self._retried(lambda: self._system.size(self._path), _PAUSES_ON_OPENING)
        if size is None:
            raise _serves_no_ranges()
        self.size: int = size
        # The first request goes alone, since it opens the connection that the others share.
        list(self.read([(0, min(size, 1))]))
        self.expect([(max(size - _TAIL_BYTES, 0), min(size, _TAIL_BYTES))])

    def expect(self, spans: Iterable[Span]) -> Requests:
        """Start to fetch them."""
        wanted = sorted({*chain.from_iterable(map(_blocks_of, spans))})
        with self._lock:
            missing = [block for block in wanted if block not in self._requests]
            for first in range(0, len(missing), _BLOCKS_PER_REQUEST):
                blocks = missing[first : first + _BLOCKS_PER_REQUEST]
                self._requests |= dict.fromkeys(blocks, self._pool.submit(self._fetch, blocks))
            found = {block: self._requests.pop(block) for block in wanted}
            self._requests |= found
            if len(self._requests) > _KEPT_BLOCKS + _BLOCKS_PER_REQUEST:
                self._requests = dict(list(self._requests.items())[-_KEPT_BLOCKS:])
        return found

    def read(self, spans: Iterable[Span]) -> Iterator[Array]:
        begun = ((stage, self.expect(stage)) for stage in chain(_stages(spans), [[]]))
        for (stage, requests), _next_stage in pairwise(begun):
            for span in stage:
                position, size = span
                data = bytearray().join(requests[n].result()[n] for n in _blocks_of(span))
                yield np.frombuffer(data, np.uint8, size, position % _BLOCK_BYTES)

    def close(self) -> None:
        self._is_closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _fetch(self, blocks: list[int]) -> Blocks:
        places = groupby(enumerate(blocks), lambda pair: pair[1] - pair[0])
        neighbours = [[block for _, block in run] for _, run in places]
        starts = [run[0] * _BLOCK_BYTES for run in neighbours]
        ends = [min((run[-1] + 1) * _BLOCK_BYTES, self.size) for run in neighbours]
        ranges = self._retried(lambda: self._ranges(starts, ends), _PAUSES)
        return {
            block: memoryview(data)[place * _BLOCK_BYTES : (place + 1) * _BLOCK_BYTES]
            for run, data in zip(neighbours, ranges)
            for place, block in enumerate(run)
        }

    def _ranges(self, starts: list[int], ends: list[int]) -> list[bytes]:
        ranges = self._system.cat_ranges([self._path] * len(starts), starts, ends)
        for data, start, end in zip(ranges, starts, ends, strict=True):
            if isinstance(data, Exception):
                raise data
            if len(data) > end - start:
                raise _serves_no_ranges()
            if len(data) < end - start:
                raise OSError("the server sent too few bytes")
        return ranges

    def _retried(self, request: Callable[[], T], pauses: Sequence[float]) -> T:
        for pause in pauses:
            try:
                return request()
            except UnreadableError:
                raise
            except Exception:  # each file system has exceptions of its own
                with suppress(Exception):
                    self._system.invalidate_cache(self._path)  # xrootd keeps its dead handle
                if self._is_closed.wait(pause):
                    raise
        return request()


def _serves_no_ranges() -> UnreadableError:
    return UnreadableError("its server cannot send parts of a file; download it first")


def _blocks_of(span: Span) -> range:
    position, size = span
    return range(position // _BLOCK_BYTES, -(-(position + size) // _BLOCK_BYTES))


def _stages(spans: Iterable[Span]) -> Iterator[list[Span]]:
    stage: list[Span] = []
    total = 0
    for span in spans:
        stage.append(span)
        total += len(_blocks_of(span)) * _BLOCK_BYTES
        if total >= _BYTES_PER_STAGE:
            yield stage
            stage, total = [], 0
    yield stage
