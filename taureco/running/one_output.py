"""Event files in, one file of taus out."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from taureco.core.advice import USE_A_FOLDER
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.patterns_in_use import check_patterns
from taureco.errors import OutputError
from taureco.paths.atomic import FILE_SUFFIXES, atomic_output
from taureco.paths.entries import EntryCounter
from taureco.paths.expansion import Paths, expand_inputs
from taureco.paths.identity import PathLike, identity
from taureco.pipeline import Pipeline
from taureco.provenance.repeats import without_repeats
from taureco.running.earlier_outputs import check_loses_no_taus
from taureco.running.file_options import FileOptions
from taureco.running.sinks import Part, Range, Sink, open_sink
from taureco.settings import Settings
from taureco.summary import Summary

_LARGEST_KEPT_BYTES = 30 << 20  # glibc ignores a block of more than 32 MB


class _Progress(tqdm):
    monitor_interval = 0  # its thread would rule out forking


def run_to_file(
    inputs: Paths, output: PathLike, settings: Settings, options: FileOptions, progress: bool
) -> Summary:
    if Path(output).suffix not in FILE_SUFFIXES:
        raise OutputError(
            f"{output}: the name must end in .root or .parquet; "
            f"rename it, or {USE_A_FOLDER} (ending in /) for one output per input"
        )
    options.check_format(Path(output).suffix.removeprefix("."))
    pipeline, named = Pipeline(settings), expand_inputs(inputs)
    paths = without_repeats(named)
    if identity(output) in map(identity, set(named).difference(paths)):  # a glob found it again
        check_loses_no_taus(Path(output), settings.name, paths[0])
    return write_taus(pipeline, paths, output, options, progress)


def write_taus(
    pipeline: Pipeline,
    paths: Sequence[str],
    output: PathLike,
    options: FileOptions,
    progress: bool = False,
    place: str | None = None,
) -> Summary:
    """`place` goes into the output's `Origin`."""
    began, total, counter = time.perf_counter(), Summary(), EntryCounter(options.entries)
    fingerprints: list[str] = []
    _keep_freed_memory()
    with (
        atomic_output(output, options.force, paths) as partial,
        open_sink(partial, Path(output).name, pipeline, options) as sink,
        _Progress(total=0, unit=" events", leave=False, disable=None if progress else True) as bar,
    ):
        for path in counter.while_needed(paths):
            with EventFile(path) as file, file.naming():
                if not fingerprints:
                    check_patterns(options.keeping, pipeline.names, file, paths[1:])
                start, stop = counter.next_file(file.size)
                bar.total += stop - start
                for summary in _add_file(pipeline, file, (start, stop), options, sink):
                    total.add(summary)
                    bar.update(summary.events)
                fingerprints.append(file.fingerprint)
        parameters = pipeline.metadata()
        parameters["String"] |= options.origin(fingerprints, place).as_facts(pipeline.names.taus)
        sink.finish(parameters)
    total.not_carried, total.seconds = sink.not_carried, time.perf_counter() - began
    return total


def _keep_freed_memory() -> None:
    """glibc would hand each chunk's arrays back to the system, which clears them for the next.

    It keeps blocks up to the size of the largest that it has seen freed: mallopt(3).
    """
    np.empty(_LARGEST_KEPT_BYTES, np.uint8)


def _add_file(
    pipeline: Pipeline,
    file: EventFile,
    entries: Range,
    options: FileOptions,
    sink: Sink[Part],
) -> Iterator[Summary]:
    inputs = pipeline.inputs(file.catalog)
    ranges = file.ranges(inputs.particles, *entries, options.chunk_size)
    sink.begin(file, inputs, ranges)

    def work(entries: Range) -> tuple[Part, Summary]:
        contents, summary = pipeline.process(file.chunk(*entries), inputs)
        return sink.prepare(entries, contents), summary

    with closing(pipeline.map_ranges(work, file, ranges)) as results:
        for part, summary in results:
            sink.add(part)
            yield summary
