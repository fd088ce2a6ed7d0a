"""Tasks on this machine's processes or on a Dask cluster. A lost worker costs only its task."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Protocol

from taureco.core.parallel import Item, Result, Workers
from taureco.errors import SettingsError, first_line, require


class Cluster(Protocol):
    """A Dask cluster, such as dask-jobqueue's."""

    @property
    def scheduler_address(self) -> str: ...


@dataclass
class Failure:
    cause: str


def on_processes(
    work: Callable[[Item], Result], tasks: Sequence[Item], jobs: int
) -> Iterator[tuple[Item, Result | Failure]]:
    """A pool breaks for good when one of its processes dies, so each has a pool to itself."""
    own = threading.local()
    pools: list[Workers] = []
    is_over = threading.Event()
    job_numbers = itertools.count()

    def take_number() -> None:
        own.job = next(job_numbers)

    def in_own_process(task: Item) -> Result | Failure:
        if not hasattr(own, "pool"):
            own.pool = Workers(1, own.job)
            pools.append(own.pool)
        if is_over.is_set():
            return Failure("the run was stopped")
        try:
            return own.pool.submit(work, task).result()
        except BrokenProcessPool:
            del own.pool
            return Failure("its worker was killed; run again to retry")
        except Exception as error:
            return Failure(f"failed: {first_line(error)}")

    threads = ThreadPoolExecutor(jobs, initializer=take_number)
    try:
        futures = {threads.submit(in_own_process, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()
    except BaseException:
        is_over.set()
        for pool in pools:
            pool.interrupt()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
        for pool in pools:
            pool.shutdown()


def on_dask(
    work: Callable[[Item], Result], tasks: Sequence[Item], scheduler: str | Cluster
) -> Iterator[tuple[Item, Result | Failure]]:
    """Dask itself gives a killed worker's task to another one, a few times over."""
    require("dask", "distributed")
    import distributed

    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"no Dask scheduler answers at {scheduler}; check the address"
        ) from error
    with client:
        futures = {client.submit(work, task, pure=False): task for task in tasks}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Failure(f"failed on the cluster: {first_line(error)}")
            yield futures[future], outcome
