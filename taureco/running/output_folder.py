"""Many files, one output each: on this machine's processes or on a Dask cluster."""

import hashlib
import multiprocessing
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from taureco.core.parallel import default_threads
from taureco.edm4hep.source.file import EventFile, is_url
from taureco.errors import InputError, OutputError, SettingsError, TaurecoError, first_line, require
from taureco.model.bundled import NAMED_MODELS
from taureco.paths.atomic import PathLike
from taureco.paths.expansion import expand_inputs
from taureco.reconstructor import Reconstructor
from taureco.running.one_output import Entries, FileOptions, output_metadata, run_files
from taureco.running.read_back import read_facts
from taureco.settings import Settings
from taureco.summary import Summary

Task = tuple[str, Path]
Outcome = Summary | str | None  # done; failed, and why; or skipped
Work = Callable[[Task], Outcome]


@dataclass
class Campaign:
    """What became of each input."""

    summary: Summary = field(default_factory=Summary)
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def run_many(
    inputs: PathLike | Iterable[PathLike],
    folder: PathLike,
    *,
    jobs: int = 1,
    scheduler: Any = None,
    file_format: str = "root",
    keep: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    entries: Entries = None,
    chunk_size: int | None = None,
    force: bool = False,
    progress: bool = False,
    **options: Any,
) -> Campaign:
    """`scheduler` is a Dask address or cluster. Outputs that are up to date are skipped."""
    began, settings = time.perf_counter(), Settings.checked(options)
    file_options = FileOptions.of(keep, drop, entries, chunk_size, force)
    # Workers may have another working directory, and each gets its share of the cores.
    model = (
        settings.model if settings.model in NAMED_MODELS else str(Path(settings.model).absolute())
    )
    threads = settings.threads or (1 if scheduler else max(default_threads() // jobs, 1))
    settings = settings.model_copy(update={"model": model, "threads": threads})
    digest = Reconstructor(settings.model, device="cpu").model.digest
    paths = [path if is_url(path) else str(Path(path).absolute()) for path in expand_inputs(inputs)]
    tasks = list(_outputs(paths, Path(folder).absolute(), file_format).items())
    Path(folder).mkdir(parents=True, exist_ok=True)

    work = partial(_run_one, settings, digest, file_options)
    if scheduler:
        outcomes = _on_dask(work, tasks, scheduler)
    else:
        outcomes = _on_processes(work, tasks, jobs) if jobs > 1 else zip(tasks, map(work, tasks))
    campaign = Campaign()
    for (path, output), outcome in tqdm(
        outcomes, total=len(tasks), unit=" files", leave=False, disable=None if progress else True
    ):
        if isinstance(outcome, Summary):
            campaign.summary.add(outcome)
            campaign.written.append(output)
        elif outcome is None:
            campaign.skipped.append(output)
        else:
            campaign.failed[path] = outcome.removeprefix(f"{path}: ")
    campaign.summary.seconds = time.perf_counter() - began
    return campaign


def _outputs(paths: Sequence[str], folder: Path, file_format: str) -> dict[str, Path]:
    """CollectionNames of one name in different folders are told apart by a hash of their path."""
    if file_format not in ("root", "parquet"):
        raise SettingsError("the format must be root or parquet")
    stems = {path: Path(path).name.removesuffix(".root").removesuffix(".edm4hep") for path in paths}
    uses = Counter(stems.values())
    outputs = {}
    for path, stem in stems.items():
        tag = f"-{hashlib.sha256(path.encode(errors='replace')).hexdigest()[:8]}" * (uses[stem] > 1)
        outputs[path] = folder / f"{stem}{tag}.taus.{file_format}"
    # A glob over a folder that is also the output folder finds the last run's outputs.
    ours = set(map(str, outputs.values()))
    return {path: output for path, output in outputs.items() if path not in ours}


@lru_cache(maxsize=1)
def _reconstructor(settings: Settings, digest: str) -> Reconstructor:
    reconstructor = Reconstructor(**settings.model_dump())
    if reconstructor.model.digest != digest:
        raise SettingsError(
            "a worker has another model of that name; install the same taureco everywhere"
        )
    return reconstructor


def _run_one(settings: Settings, digest: str, options: FileOptions, task: Task) -> Outcome:
    path, output = task
    try:
        reconstructor = _reconstructor(settings, digest)
        if output.exists() and _is_up_to_date(reconstructor, options, task):
            return None
        if output.exists() and not options.force:
            raise OutputError(
                f"{output} is from another input, model or settings; replace it with --force"
            )
        return run_files(reconstructor, [path], output, options)
    except TaurecoError as error:
        return str(error)


def _is_up_to_date(reconstructor: Reconstructor, options: FileOptions, task: Task) -> bool:
    with EventFile(task[0]) as file:
        wanted = output_metadata(reconstructor, options, [file.fingerprint])["String"]
    try:
        return wanted.items() <= read_facts(task[1]).items()
    except InputError:
        return False


def _on_processes(work: Work, tasks: list[Task], jobs: int) -> Iterator[tuple[Task, Outcome]]:
    """A pool breaks for good when one of its processes dies, so each has a pool to itself."""
    pools: dict[int, ProcessPoolExecutor] = {}

    def in_own_process(task: Task) -> Outcome:
        thread = threading.get_ident()
        if thread not in pools:
            pools[thread] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return pools[thread].submit(work, task).result()
        except BrokenProcessPool:
            del pools[thread]
            return "its worker was killed; run again to retry"
        except Exception as error:
            return f"failed: {first_line(error)}"

    threads = ThreadPoolExecutor(jobs)
    try:
        futures = {threads.submit(in_own_process, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(cancel_futures=True)
        for pool in pools.values():
            pool.shutdown()


def _on_dask(work: Work, tasks: list[Task], scheduler: Any) -> Iterator[tuple[Task, Outcome]]:
    """Dask itself gives a killed worker's file to another one, a few times over."""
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
                outcome = f"failed on the cluster: {first_line(error)}"
            yield futures[future], outcome
