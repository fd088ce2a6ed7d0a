"""`taureco run`: event files in, one file of taus out."""

import json
import time
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from taureco.core.parallel import ordered_map
from taureco.edm4hep.content import Content
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop
from taureco.errors import OutputError, SettingsError, TaurecoWarning
from taureco.paths.atomic import PathLike, atomic_output
from taureco.paths.expansion import expand_inputs
from taureco.reconstructor import Reconstructor
from taureco.running.sinks import Range, Sink, open_sink
from taureco.summary import Summary

Entries = str | tuple[int | None, int | None] | None


@dataclass(frozen=True)
class FileOptions:
    """What to read and to carry over, beyond the reconstruction's own settings."""

    keeping: KeepAndDrop
    start: int = 0
    stop: int | None = None
    chunk_size: int | None = None
    force: bool = False

    @classmethod
    def of(
        cls,
        keep: str | Iterable[str],
        drop: str | Iterable[str],
        entries: Entries,
        chunk_size: int | None,
        force: bool,
    ) -> "FileOptions":
        if chunk_size is not None and chunk_size < 1:
            raise SettingsError("the chunk size must be at least 1")
        keep, drop = ((x,) if isinstance(x, str) else tuple(x) for x in (keep, drop))
        return cls(KeepAndDrop(keep, drop), *_entry_range(entries), chunk_size, force)

    def stamp(self, fingerprints: Sequence[str]) -> str:
        """With the model and the settings, this decides what an output holds."""
        return json.dumps(
            {"files": list(fingerprints), "entries": [self.start, self.stop], **vars(self.keeping)}
        )


def _entry_range(entries: Entries) -> tuple[int, int | None]:
    try:
        ends = entries.split(":") if isinstance(entries, str) else entries or (None, None)
        start, stop = (None if end in ("", None) else int(end or 0) for end in ends)
        if (start or 0) < 0 or (stop is not None and stop < (start or 0)):
            raise ValueError
    except ValueError:
        raise SettingsError(
            f"--entries {entries}: write START:STOP, from 0 and with STOP left out"
        ) from None
    return start or 0, stop


def run(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    keep: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    entries: Entries = None,
    chunk_size: int | None = None,
    force: bool = False,
    progress: bool = False,
    warn: bool = True,
    **settings: Any,
) -> Summary:
    """Reconstruct the taus of EDM4hep files into one .root or .parquet file.

    `warn` issues the summary's notes as a warning when they matter.
    The other keywords are those of `Reconstructor`.
    """
    options = FileOptions.of(keep, drop, entries, chunk_size, force)
    summary = run_files(Reconstructor(**settings), expand_inputs(inputs), output, options, progress)
    if warn and (summary.is_suspicious or summary.not_carried):
        warnings.warn("; ".join(summary.notes()), TaurecoWarning, 2)
    return summary


def run_files(
    reconstructor: Reconstructor,
    paths: Sequence[str],
    output: PathLike,
    options: FileOptions,
    progress: bool = False,
) -> Summary:
    if Path(output).suffix not in (".root", ".parquet"):
        raise OutputError(f"{output}: the name must end in .root or .parquet, or in / for a folder")
    began, total, earlier = time.perf_counter(), Summary(), 0
    fingerprints: list[str] = []
    with (
        atomic_output(output, options.force, paths) as partial,
        open_sink(partial, Path(output).name, reconstructor, options.keeping) as sink,
        tqdm(total=0, unit=" events", leave=False, disable=None if progress else True) as bar,
    ):
        for path in paths:
            if fingerprints and options.stop is not None and earlier >= options.stop:
                break
            with EventFile(path) as file, file.naming():
                start = min(max(options.start - earlier, 0), file.size)
                stop = file.size if options.stop is None else min(options.stop - earlier, file.size)
                is_only = len(paths) == 1 and stop - start == file.size
                bar.total += stop - start
                for summary in _run_file(
                    reconstructor, file, (start, stop), options, sink, is_only
                ):
                    total.add(summary)
                    bar.update(summary.events)
                fingerprints.append(file.fingerprint)
                earlier += file.size
        if options.start and options.start >= earlier:
            raise SettingsError(
                f"--entries starts at {options.start}, but the input has {earlier} events"
            )
        sink.finish(output_metadata(reconstructor, options, fingerprints))
    total.not_carried, total.seconds = sink.not_carried, time.perf_counter() - began
    return total


def output_metadata(
    reconstructor: Reconstructor, options: FileOptions, fingerprints: Sequence[str]
) -> Parameters:
    """What an output records of how it was made, and by which a rerun knows it."""
    parameters = reconstructor.metadata()
    parameters["String"][f"{reconstructor.names.taus}__inputs"] = [options.stamp(fingerprints)]
    return parameters


def _run_file(
    reconstructor: Reconstructor,
    file: EventFile,
    entries: Range,
    options: FileOptions,
    sink: Sink,
    is_only: bool,
) -> Iterable[Summary]:
    inputs = reconstructor.inputs(file.catalog)
    ranges = file.ranges(inputs.particles, *entries, options.chunk_size)
    sink.begin(file, inputs, ranges, is_only)

    def work(part: Range) -> tuple[list[Content], Summary]:
        sink.carry(part)
        return reconstructor.process(file.chunk(*part), inputs)

    workers = min(reconstructor.threads, len(ranges))
    with closing(ordered_map(work, ranges, workers)) as results:
        for part, (contents, summary) in zip(ranges, results):
            sink.add(part, contents)
            yield summary
