"""Where a run's taus go: a podio file, a flat ROOT file or a Parquet file."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import awkward as ak

from taureco.edm4hep.content import Content
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.flat_facts import facts_object, flat_facts
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.flat_columns import flat_columns
from taureco.edm4hep.write.input_copy import InputCopy, move
from taureco.edm4hep.write.joining import refusal
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, parents
from taureco.edm4hep.write.output import FramesPortion, PodioOutput, podio_output
from taureco.edm4hep.write.verbatim_copy import VerbatimCopy
from taureco.errors import InputError, require
from taureco.pipeline import Pipeline
from taureco.provenance.facts import PARQUET_KEY, Facts
from taureco.rootio.copying import Run
from taureco.rootio.file import RootFile
from taureco.rootio.filling import Portion
from taureco.rootio.tree import Tree
from taureco.running.file_options import FileOptions

if TYPE_CHECKING:
    from pyarrow import Table
    from pyarrow.parquet import ParquetWriter

Range = tuple[int, int]
Part = TypeVar("Part")


class Sink(Protocol[Part]):
    not_carried: list[str]

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        """Start on an input."""

    def prepare(self, entries: Range, contents: list[Content]) -> Part:
        """Do that range's share of the copying, and encode its taus.

        Workers call this, perhaps in other processes, so it must leave the sink as it is.
        """

    def add(self, part: Part) -> None:
        """Write what was prepared, in the order of the ranges."""

    def finish(self, parameters: Parameters) -> None: ...


def _shared_out(runs: list[Run], ranges: list[Range]) -> dict[Range, list[Run]]:
    edges = [len(runs) * number // len(ranges) for number in range(len(ranges) + 1)]
    return {entries: runs[a:b] for entries, (a, b) in zip(ranges, pairwise(edges))}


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
        self._runs = _shared_out(runs, ranges)
        self._output.tree("events").cluster = max(first_stop - start, 1)

    def _needed_for_rest(self, owners: set[str]) -> set[str]:
        """The rest is a subset, so asking for it brings along the particles that it lists."""
        if self._names.rest not in self._keeping.keep:
            return set()
        for name in owners:
            if not self._keeping.allows(name):
                raise InputError(f"{self._names.rest} is a subset of {name}; do not drop that")
        return owners

    def prepare(self, entries: Range, contents: list[Content]) -> FramesPortion:
        self._copy.move(self._runs[entries])
        portion = self._copy.encoded(*entries)
        portion.add(c for c in contents if self._has_rest or c.collection.name != self._names.rest)
        return portion

    def add(self, part: FramesPortion) -> None:
        self._copy.append(part)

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


class FlatSink:
    """The input's branches as they are, and the taus as plain columns beside them."""

    def __init__(self, output: RootFile, pipeline: Pipeline, keeping: KeepAndDrop) -> None:
        self._events, self._pipeline = Tree(output, "events"), pipeline
        self._copy = VerbatimCopy(self._events, keeping)
        self._columns = {name for name, *_ in flat_columns(pipeline.empty_result(), pipeline.names)}
        self._earlier_facts: Facts = {}
        self.not_carried = self._copy.not_carried

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        (start, first_stop), (_, stop) = ranges[0], ranges[-1]
        filled = set(self._events.branches)
        self._file, self._runs = file, _shared_out(self._copy.begin(file, start, stop), ranges)
        if carried := self._events.branches.keys() - filled:
            if taken := carried & self._columns:
                raise InputError(f"already has a branch {min(taken)}; choose another --name")
            self._earlier_facts = flat_facts(file.directory)
        self._events.cluster = max(first_stop - start, 1)

    def prepare(self, entries: Range, contents: list[Content]) -> Portion:
        move(self._runs[entries], self._file, self._events.file)
        (start, stop), portion = entries, Portion(self._events.name)
        events = self._pipeline.as_events(stop - start, contents)
        for filling in flat_columns(events, self._pipeline.names):
            portion.fill(*filling)
        return portion

    def add(self, part: Portion) -> None:
        self._events.extend(part.filled)

    def finish(self, parameters: Parameters) -> None:
        self._copy.finish()
        self._events.file.add_object(facts_object(self._earlier_facts | parameters["String"]))
        self._events.close()
        self._events.file.close()


class ParquetSink:
    """One row an event, with the columns `taus`, `leptons` and, with truth, `true_taus`."""

    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        self._path, self._pipeline = path, pipeline
        self._writer: ParquetWriter | None = None  # the first taus give its schema
        self.not_carried: list[str] = []

    def begin(self, file: EventFile, inputs: CollectionNames, ranges: list[Range]) -> None:
        """Nothing of the input is carried."""

    def prepare(self, entries: Range, contents: list[Content]) -> "Table":
        start, stop = entries
        events = self._pipeline.as_events(stop - start, contents)
        return ak.to_arrow_table(events, extensionarray=False)

    def add(self, part: "Table") -> None:
        from pyarrow.parquet import ParquetWriter

        if self._writer is None:
            self._writer = ParquetWriter(
                self._path,
                part.schema,
                compression="zstd",
                use_dictionary=False,
                write_page_checksum=True,
            )
        self._writer.write_table(part)

    def finish(self, parameters: Parameters) -> None:
        assert self._writer is not None, "even an input of no events has one range"
        self._writer.add_key_value_metadata({PARQUET_KEY: json.dumps(parameters["String"])})

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


@contextmanager
def open_sink(
    path: Path, name: str, pipeline: Pipeline, options: FileOptions
) -> Iterator[Sink[Any]]:
    """`name` is the output's final name, whose ending gives the format."""
    if name.endswith(".parquet"):
        require("parquet", "pyarrow")
        with closing(ParquetSink(path, pipeline)) as sink:
            yield sink
    elif options.is_flat:
        with path.open("wb") as stream:
            yield FlatSink(RootFile(stream, name), pipeline, options.keeping)
    else:
        with podio_output(path, name) as output:
            yield PodioSink(output, pipeline, options.keeping)
