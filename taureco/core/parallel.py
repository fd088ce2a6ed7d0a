"""Running a function over many items on several cores, with results in order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any, Literal, TypeVar

from taureco.errors import TaurecoError

Item = TypeVar("Item")
Result = TypeVar("Result")
_Function = Callable[[Any], Any]
_job_number = 0
_inherited: _Function


def default_threads() -> int:
    """OMP_NUM_THREADS, which batch systems set, or else the cores that this process may use."""
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def job_number() -> int:
    """Which of a run's `--jobs` this process is, so that they can spread over the GPUs."""
    return _job_number


def can_fork() -> bool:
    """Another thread may hold a lock, which would stay held in the copy."""
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and is_alone


class Workers(ProcessPoolExecutor):
    """Processes that end when their parent does, even if it gets no chance to tell them.

    Each waits on a pipe whose other end only the parent holds, so the system closes it. They
    start afresh, unless they are to inherit a function: then they are forks of this process.
    """

    def __init__(self, count: int, job: int = 0, inherited: _Function | None = None) -> None:
        context = multiprocessing.get_context("fork" if inherited else "spawn")
        watched_end, self._held_end = context.Pipe(duplex=False)
        if inherited:
            super().__init__(count, context, _start_fork, (watched_end, self._held_end, inherited))
        else:
            super().__init__(count, context, _start_worker, (watched_end, job))

    def interrupt(self) -> None:
        """End the processes now, without waiting for their work."""
        self._held_end.close()


def _start_worker(pipe: Connection, job: int) -> None:
    global _job_number
    _job_number = job
    _end_when_closed(pipe)


def _start_fork(pipe: Connection, held_end: Connection, function: _Function) -> None:
    global _inherited
    _inherited = function
    gc.freeze()  # the parent's garbage is the parent's to finalise
    held_end.close()
    _end_when_closed(pipe)


def _call_inherited(item: Item) -> Any:
    return _inherited(item)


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
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    kind: Literal["thread", "fork", "spawn"] = "thread",
) -> Generator[Result, None, None]:
    """Like `map`. Only a few results wait at a time, so memory stays flat.

    Threads share Python's lock. Processes do not, but items and results must pickle, and for
    `spawn` the function too.
    """
    if workers == 1:
        yield from map(function, items)
        return
    pool: Executor
    if kind == "fork":
        pool, function = Workers(workers, inherited=function), _call_inherited
    else:
        pool = Workers(workers) if kind == "spawn" else ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise TaurecoError(
            "a worker was killed, perhaps for lack of memory; run again, "
            "or use fewer --jobs or --threads"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
