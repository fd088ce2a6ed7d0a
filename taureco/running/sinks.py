"""Where a run's taus go: a podio file with the input's collections, or a Parquet file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import awkward as ak

from taureco.edm4hep.content import Content
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.input_copy import InputCopy
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, parents
from taureco.edm4hep.write.output import PodioOutput, podio_output
from taureco.errors import InputError, require
from taureco.pipeline import Pipeline
from taureco.provenance.facts import PARQUET_KEY
from taureco.rootio.copying import Run

Range = tuple[int, int]


class Sink(Protocol):
    not_carried: list[str]

    def begin(
        self, file: EventFile, inputs: CollectionNames, ranges: list[Range], is_only: bool
    ) -> None:
        """Start on an input. `is_only` says that it is the only one, and is read whole."""

    def carry(self, entries: Range) -> None:
        """Do that range's share of the copying; called from worker threads."""

    def add(self, entries: Range, contents: list[Content]) -> None: ...

    def finish(self, parameters: Parameters) -> None: ...


class PodioSink:
    def __init__(self, output: PodioOutput, pipeline: Pipeline, keeping: KeepAndDrop) -> None:
        self._output, self._names, self._keeping = output, pipeline.names, keeping
        self._first: tuple[Any, ...] | None = None
        self._runs: dict[Range, list[Run]] = {}
        self.not_carried: list[str] = []

    def begin(
        self, file: EventFile, inputs: CollectionNames, ranges: list[Range], is_only: bool
    ) -> None:
        self._names.check_free(file.catalog)
        self._keeping.check(file.catalog, self._names.all)
        self._carrier = carrier = InputCopy(file, self._keeping)
        self._has_rest = parents(file, inputs.particles) <= carrier.kept.keys()
        layout = (
            carrier.kept,
            self._has_rest,
            file.classes["events"],
            file.catalog[inputs.particles].schema,
        )
        if self._first not in (None, layout):
            raise InputError(
                "has other collections or another format than the first input; "
                "give -o a folder for one output each, or --keep only what they share"
            )
        runs = carrier.begin(
            self._output, ranges[0][0], ranges[-1][1], self._first is None, is_only
        )
        self._first = layout
        self.not_carried += [name for name in carrier.not_carried if name not in self.not_carried]
        edges = [len(runs) * number // len(ranges) for number in range(len(ranges) + 1)]
        self._runs = {entries: runs[a:b] for entries, a, b in zip(ranges, edges, edges[1:])}
        self._output.tree("events").cluster = max(ranges[0][1] - ranges[0][0], 1)

    def carry(self, entries: Range) -> None:
        self._carrier.move(self._output, self._runs.pop(entries))

    def add(self, entries: Range, contents: list[Content]) -> None:
        self._carrier.convert(self._output, *entries)
        self._output.add(c for c in contents if self._has_rest or not c.collection.is_subset)

    def finish(self, parameters: Parameters) -> None:
        if self.not_carried:
            parameters["String"][f"{self._names.taus}__not_carried"] = self.not_carried
        for frame in self._output.frames:
            for kind, values in parameters.items():
                frame[kind] |= values


class ParquetSink:
    """One row an event, with the column `taus`."""

    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        self._path, self._pipeline = path, pipeline
        self._writer: Any = None
        self.not_carried: list[str] = []

    def begin(
        self, file: EventFile, inputs: CollectionNames, ranges: list[Range], is_only: bool
    ) -> None:
        """Nothing of the input is carried."""

    def carry(self, entries: Range) -> None:
        """Nothing of the input is carried."""

    def add(self, entries: Range, contents: list[Content]) -> None:
        import pyarrow.parquet as pq

        taus = self._pipeline.as_array(entries[1] - entries[0], contents)
        table = ak.to_arrow_table(ak.zip({"taus": taus}, depth_limit=1), extensionarray=False)
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self._path,
                table.schema,
                compression="zstd",
                use_dictionary=False,
                write_page_checksum=True,
            )
        self._writer.write_table(table)

    def finish(self, parameters: Parameters) -> None:
        self._writer.add_key_value_metadata({PARQUET_KEY: json.dumps(parameters["String"])})
        self._writer.close()


@contextmanager
def open_sink(path: Path, name: str, pipeline: Pipeline, keeping: KeepAndDrop) -> Iterator[Sink]:
    """`name` is the output's final name, whose ending gives the format."""
    if name.endswith(".parquet"):
        require("parquet", "pyarrow")
        yield ParquetSink(path, pipeline)
    else:
        with podio_output(path, name) as output:
            yield PodioSink(output, pipeline, keeping)
