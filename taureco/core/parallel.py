"""Running a function over many items on several cores, with results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import TypeVar

from taureco.errors import TaurecoError

Item = TypeVar("Item")
Result = TypeVar("Result")


def default_threads() -> int:
    """OMP_NUM_THREADS, which batch systems set, or else the cores that this process may use."""
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(ProcessPoolExecutor):
    """Processes that end when their parent does, even if it gets no chance to tell them.

    Each waits on a pipe whose other end only the parent holds, so the system closes it.
    """

    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")
        watched_end, self._held_end = context.Pipe(duplex=False)
        super().__init__(count, context, _end_when_closed, (watched_end,))

    def interrupt(self) -> None:
        """End the processes now, without waiting for their work."""
        self._held_end.close()


def _end_when_closed(pipe: Connection) -> None:
    def watch() -> None:
        pipe.poll(None)
        # The main thread runs the handler that removes half-written files.
        signal.pthread_kill(main_thread, signal.SIGTERM)

    main_thread = threading.get_ident()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which decides
    threading.Thread(target=watch, daemon=True).start()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, processes: bool = False
) -> Generator[Result, None, None]:
    """Like `map`. Only a few results wait at a time, so memory stays flat."""
    if workers == 1:
        yield from map(function, items)
        return
    pool = Workers(workers) if processes else ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise TaurecoError(
            "a worker was killed, perhaps for lack of memory; run again, or use fewer --jobs"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
