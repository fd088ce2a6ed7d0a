"""`taureco prepare`: EDM4hep files to a folder of training, validation and test jets."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from taureco.core.parallel import default_threads, ordered_map
from taureco.datasets.dataset import SPLITS, split_file
from taureco.datasets.labelled import labelled_jets
from taureco.datasets.parquet import to_table
from taureco.edm4hep.catalog import collection_id
from taureco.edm4hep.events.collection_names import AUTOMATIC, CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile
from taureco.errors import SettingsError
from taureco.paths.atomic import PathLike, atomic_output, check_output_folder
from taureco.paths.expansion import Paths
from taureco.provenance.repeats import distinct_inputs
from taureco.reco.jet_definition import JetDefinition

ROW_GROUP = 4096


class _Task(NamedTuple):
    path: str
    inputs: CollectionNames
    start: int
    stop: int
    earlier_events: int


def prepare(
    sources: Paths,
    folder: PathLike,
    definition: JetDefinition | None = None,
    inputs: CollectionNames | None = None,
    validation: float = 0.18,
    test: float = 0.1,
    jobs: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> dict[str, int]:
    """Return the number of jets by split. An event's split follows from its file's name and its
    entry, so it stays the same when files are added."""
    if not (validation >= 0 and test >= 0 and validation + test <= 1):
        raise SettingsError("--validation and --test are fractions that add up to 1 at most")
    check_output_folder(folder)
    paths, definition = distinct_inputs(sources), definition or JetDefinition()
    inputs = (inputs or CollectionNames()).for_jets(definition)
    tasks = list(_tasks(paths, replace(inputs, generated=inputs.generated or AUTOMATIC)))
    if not any(task.stop for task in tasks):
        raise SettingsError("the inputs hold no events; give files that do")
    work = partial(_prepare_chunk, definition, (1 - validation - test, 1 - test))
    results = ordered_map(work, tasks, min(jobs or default_threads(), len(tasks)), "spawn")
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(_open.cache_clear)
        stack.enter_context(closing(results))
        total = sum(task.stop - task.start for task in tasks)
        bar = stack.enter_context(
            tqdm(total=total, unit=" events", disable=None if progress else True)
        )
        writers = {
            split: _GroupWriter(
                stack.enter_context(atomic_output(split_file(folder, split), force, paths))
            )
            for split in SPLITS
        }
        for task, tables in zip(tasks, results):
            for writer, table in zip(writers.values(), tables):
                writer.add(table)
            bar.update(task.stop - task.start)
        return {split: writer.close() for split, writer in writers.items()}


def _tasks(paths: Sequence[str], inputs: CollectionNames) -> Iterator[_Task]:
    earlier = 0
    for path in paths:
        with EventFile(path) as file, file.naming():
            resolved = inputs.resolved(file.catalog)
            for start, stop in file.ranges(resolved.particles, 0, file.size):
                yield _Task(file.path, resolved, start, stop, earlier)
            earlier += file.size


_open = lru_cache(maxsize=1)(EventFile)


def _prepare_chunk(
    definition: JetDefinition, edges: tuple[float, float], task: _Task
) -> list[pa.Table]:
    file = _open(task.path)
    with file.naming():
        events = gather(file.chunk(task.start, task.stop), task.inputs, with_origins=True)
    labelled = labelled_jets(events, definition)
    stream = np.random.PCG64(collection_id(Path(task.path).name)).advance(task.start)
    split = np.digitize(np.random.Generator(stream).random(events.size), edges)
    split = split[labelled.jets.event]
    labelled.jets.event += task.earlier_events + task.start
    table = to_table(labelled, definition)
    return [table.filter(split == number) for number in range(len(SPLITS))]


class _GroupWriter:
    """Writes full row groups, which are what training shuffles."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter = None
        self._waiting: pa.Table = None
        self._rows = 0

    def add(self, table: pa.Table) -> None:
        self._rows += len(table)
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self._path,
                table.schema,
                compression="zstd",
                use_dictionary=False,
                write_statistics=False,
            )
        else:
            table = pa.concat_tables([self._waiting, table])
        whole = len(table) // ROW_GROUP * ROW_GROUP
        if whole:
            self._writer.write_table(table[:whole], ROW_GROUP)
        self._waiting = table[whole:]

    def close(self) -> int:
        if len(self._waiting):
            self._writer.write_table(self._waiting)
        self._writer.close()
        return self._rows
