"""Where a run's taus go: a podio file with the input's collections, or a Parquet file."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import awkward as ak

from taureco.edm4hep.content import Content
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.input_copy import InputCopy
from taureco.edm4hep.write.joining import refusal
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, parents
from taureco.edm4hep.write.output import PodioOutput, podio_output
from taureco.errors import InputError, require
from taureco.pipeline import Pipeline
from taureco.provenance.facts import PARQUET_KEY
from taureco.rootio.copying import Run

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetWriter

Range = tuple[int, int]


class Sink(Protocol):
    not_carried: list[str]

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        """Start on an input."""

    def carry(self, entries: Range) -> None:
        """Do that range's share of the copying; called from worker threads."""

    def add(self, entries: Range, contents: list[Content]) -> None: ...

    def finish(self, parameters: Parameters) -> None: ...


class PodioSink:
    def __init__(self, output: PodioOutput, pipeline: Pipeline, keeping: KeepAndDrop) -> None:
        self._output, self._names, self._keeping = output, pipeline.names, keeping
        self._copy = InputCopy(output, keeping)
        self._is_first, self._has_rest = True, False
        self._runs: dict[Range, list[Run]] = {}
        self.not_carried: list[str] = []

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        self._names.check_free(file.catalog)
        owners = set(filter(None, parents(file, inputs.particles)))
        (start, first_stop), (_, stop) = ranges[0], ranges[-1]
        runs = self._copy.begin(file, start, stop, self._needed_for_rest(owners))
        carried = self._copy.events
        if taken := {*carried.collections, *carried.loose_branches}.intersection(self._names.all):
            raise InputError(f"already has a branch {min(taken)}; choose another --name")
        has_rest = self._names.rest not in self._keeping.drop and owners <= {*carried.collections}
        schema = file.catalog[inputs.particles].schema
        if self._is_first:
            self._is_first, self._has_rest, self._output.schema = False, has_rest, schema
        elif schema != self._output.schema:
            raise refusal(f"has particles of schema {schema}, not {self._output.schema}")
        elif has_rest != self._has_rest:
            cause = f"has its particles in {inputs.particles}, unlike the earlier inputs"
            raise refusal(cause, self._names.rest)
        edges = [len(runs) * number // len(ranges) for number in range(len(ranges) + 1)]
        self._runs = {entries: runs[a:b] for entries, (a, b) in zip(ranges, pairwise(edges))}
        self._output.tree("events").cluster = max(first_stop - start, 1)

    def _needed_for_rest(self, owners: set[str]) -> set[str]:
        """The rest is a subset, so asking for it brings along the particles that it lists."""
        if self._names.rest not in self._keeping.keep:
            return set()
        for name in owners:
            if not self._keeping.allows(name):
                raise InputError(f"{self._names.rest} is a subset of {name}; do not drop that")
        return owners

    def carry(self, entries: Range) -> None:
        self._copy.move(self._runs.pop(entries))

    def add(self, entries: Range, contents: list[Content]) -> None:
        self._copy.encode(*entries)
        self._output.add(
            c for c in contents if self._has_rest or c.collection.name != self._names.rest
        )

    def finish(self, parameters: Parameters) -> None:
        self._copy.finish()
        self.not_carried, key = self._copy.not_carried, f"{self._names.taus}__not_carried"
        if self.not_carried:
            parameters["String"][key] = self.not_carried
        for frame in self._output.frames:
            for kind, values in parameters.items():
                # Earlier taus of this name, since dropped, may have left theirs behind.
                others = {k: v for k, v in frame[kind].items() if k not in values and k != key}
                frame[kind] = others | values


class ParquetSink:
    """One row an event, with the columns `taus`, `leptons` and, with truth, `true_taus`."""

    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        self._path, self._pipeline = path, pipeline
        self._writer: ParquetWriter | None = None  # the first taus give its schema
        self.not_carried: list[str] = []

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        """Nothing of the input is carried."""

    def carry(self, entries: Range) -> None:
        """Nothing of the input is carried."""

    def add(self, entries: Range, contents: list[Content]) -> None:
        from pyarrow.parquet import ParquetWriter

        start, stop = entries
        events = self._pipeline.as_events(stop - start, contents)
        table = ak.to_arrow_table(events, extensionarray=False)
        if self._writer is None:
            self._writer = ParquetWriter(
                self._path,
                table.schema,
                compression="zstd",
                use_dictionary=False,
                write_page_checksum=True,
            )
        self._writer.write_table(table)

    def finish(self, parameters: Parameters) -> None:
        assert self._writer is not None, "even an input of no events has one range"
        self._writer.add_key_value_metadata({PARQUET_KEY: json.dumps(parameters["String"])})

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


@contextmanager
def open_sink(path: Path, name: str, pipeline: Pipeline, keeping: KeepAndDrop) -> Iterator[Sink]:
    """`name` is the output's final name, whose ending gives the format."""
    if name.endswith(".parquet"):
        require("parquet", "pyarrow")
        with closing(ParquetSink(path, pipeline)) as sink:
            yield sink
    else:
        with podio_output(path, name) as output:
            yield PodioSink(output, pipeline, keeping)
