"""Carry the inputs' collections, frames and other objects over to the output."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from taureco.edm4hep.flat_facts import FACTS_OBJECT
from taureco.edm4hep.metadata import PODIO_METADATA, FileMetadata, Parameters, write_parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.file_facts import JoinedObjects, JoinedParameters, described_collection
from taureco.edm4hep.write.frames_copy import FramesCopy
from taureco.edm4hep.write.joining import Layout, refusal
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, parents
from taureco.edm4hep.write.output import FramesPortion, PodioOutput
from taureco.rootio.copying import Run, readdressed
from taureco.rootio.file import RootFile
from taureco.rootio.stored import DIRECTORIES, NTUPLE, TREE, StoredObject
from taureco.rootio.values import Value

CONTAINERS = (TREE, "TNtuple", "TNtupleD", NTUPLE, *DIRECTORIES)


def move(runs: Sequence[Run], source: EventFile, target: RootFile) -> None:
    """Safe from any thread."""
    with source.reading():
        for position, data in readdressed(runs, source.directory):
            target.write_at(position, data)


class InputCopy:
    """For each input: `begin`, then `move` its runs and `append` its `encoded` entries.

    After the last, `finish`.
    """

    def __init__(self, output: PodioOutput, keeping: KeepAndDrop) -> None:
        self._output, self._keeping = output, keeping
        self._parameters, self._objects = JoinedParameters(keeping), JoinedObjects(keeping)
        self._format: str | None = None
        self._layouts: dict[str, Layout] = {}
        self._metadata_contents: dict[str, list[Value]] | None = None
        self._written_objects: set[StoredObject] = set()
        self.not_carried: list[str] = []

    def begin(
        self, file: EventFile, start: int, stop: int, needed: Iterable[str] = ()
    ) -> list[Run]:
        """Carry all but the events, of which the collections `needed` are kept in any case.

        Return the runs of baskets that are still to be moved.
        """
        self._file = file
        with file.reading():
            self._join_format()
            self.events = self._chosen_events(needed)
            self._check_joins("events", self.events.layout())
            if not 0 < start == file.size:  # else the entries to read begin in a later input
                self._carry_the_rest(is_whole=stop - start == file.size)
            return self.events.begin(self._output, start, stop)

    def move(self, runs: Sequence[Run]) -> None:
        move(runs, self._file, self._output.file)

    def encoded(self, start: int, stop: int) -> FramesPortion:
        """Safe from any thread or forked process, like `move`."""
        with self._file.reading():
            return self.events.encoded(self._output.schema, start, stop)

    def append(self, portion: FramesPortion) -> None:
        self._output.append(portion)
        self._report(portion.losses)

    def finish(self) -> None:
        self._output.frames = self._parameters.frames()
        self._write_objects()
        for joined in (self._parameters, self._objects):
            self._report(
                f"the {joined.what} {name}"
                for name in joined.left_out
                if not self._keeping.drops(name, described_collection(name))
            )

    def _report(self, names: Iterable[str]) -> None:
        self.not_carried = list(dict.fromkeys([*self.not_carried, *names]))

    def _join_format(self) -> None:
        file, output = self._file, self._output
        storage = file.classes["events"].removeprefix("ROOT::")
        found = f"a current {storage}" if file.is_current else "from before EDM4hep 0.99"
        if self._format not in (None, found):
            raise refusal(f"is {found}, but the earlier inputs are {self._format}")
        if file.is_current and self._format is None:
            output.metadata = replace(file.metadata, categories={})
            if file.classes["events"] == TREE:
                output.file.inherit_streamers(file.directory)
        elif file.is_current:
            output.metadata = _oldest(output.metadata, file.metadata)
        self._format = found

    def _chosen_events(self, needed: Iterable[str]) -> FramesCopy:
        file, keeping = self._file, self._keeping
        events = FramesCopy("events", file.events)
        offered = [*events.collections, *events.loose_branches]
        origins = {name: events.origins.get(name, name) for name in offered}

        def parents_of(name: str) -> set[str | None]:
            if name in file.catalog:
                return parents(file, name)
            is_subset = name in events.collections and events.collections[name].is_subset
            return {origins[name] if is_subset else name}

        kept = keeping.chosen(origins, parents_of, file.is_current and not events.impossible)
        kept.update(needed)
        events.choose(kept)
        lost = [name for name in (*offered, *events.impossible) if name not in kept]
        self._report(name for name in lost if keeping.wants(name, origins.get(name, name)))
        return events

    def _check_joins(self, category: str, layout: Layout) -> None:
        layout.check_joins(self._layouts.setdefault(category, layout), category)

    def _carry_the_rest(self, is_whole: bool) -> None:
        file, dropped = self._file, self._keeping.drop
        objects: list[StoredObject] = []
        metadata: FramesCopy | None = None
        for name, class_name in file.classes.items():
            if name in ("events", PODIO_METADATA, FACTS_OBJECT, *dropped):
                continue
            if (frames := file.frames(name)) and name == "metadata":
                metadata = FramesCopy(name, frames, with_parameters=False) if frames.size else None
            elif frames:
                copy = FramesCopy(name, frames)
                self._check_joins(name, copy.layout())
                self._carry_frames(copy)
            elif class_name not in CONTAINERS:
                objects.append(file.directory.object(name))
                self._output.file.adopt_streamers(file.directory, [class_name])
            elif name not in file.legacy_trees:
                self._report([f"the object {name}"])
        legacy = {
            name: frames for name, frames in file.legacy_frames().items() if name not in dropped
        }
        self._carry_metadata(metadata, legacy.pop("metadata", []), is_whole)
        for name, parameters in legacy.items():
            self._check_joins(name, Layout())
            self._output.register(name, [])
            write_parameters(self._output.tree(name), parameters)
        self._objects.add(objects, is_whole)
        if not self._written_objects:  # while the file is small; sums are written again at the end
            self._write_objects()

    def _write_objects(self) -> None:
        for name in self._objects.left_out:
            self._output.file.remove_object(name)
        for stored in self._objects.objects():
            if stored not in self._written_objects:
                self._output.file.add_object(stored)
                self._written_objects.add(stored)

    def _carry_frames(self, copy: FramesCopy) -> None:
        self.move(copy.begin(self._output, 0, copy.frames.size))
        portion = copy.encoded(self._output.schema, 0, copy.frames.size)
        self._output.append(portion)
        lost = *copy.impossible, *portion.losses
        self._report(f"{name} of the {copy.category} frames" for name in lost)

    def _carry_metadata(
        self, copy: FramesCopy | None, legacy: list[Parameters], is_whole: bool
    ) -> None:
        """podio reads only the first of these frames, so they are joined and not appended."""
        self._check_joins("metadata", copy.layout() if copy else Layout())
        frames = copy.frames.parameters(0, copy.frames.size) if copy else legacy
        contents = {b: copy.frames.store.contents(b) for b in copy.branches()} if copy else {}
        if self._metadata_contents is None:
            self._metadata_contents = contents
            if copy:
                self._carry_frames(copy)
        for branch, content in contents.items():
            is_first = contents is self._metadata_contents
            if not is_first and (content != self._metadata_contents[branch] or len(frames) > 1):
                cause = f"its metadata frames hold another {branch} than the earlier inputs'"
                raise refusal(cause, "metadata")
        self._parameters.add(frames, is_whole)


def _oldest(first: FileMetadata, second: FileMetadata) -> FileMetadata:
    """Inputs that are stored alike may come from different releases. Each reads the older's."""
    versions = [first.model_versions, second.model_versions]
    return replace(
        first,
        podio_version=min(first.podio_version, second.podio_version),
        model_versions={
            model: min(known[model] for known in versions if model in known)
            for model in first.model_versions | second.model_versions
        },
        definitions=list((dict(second.definitions) | dict(first.definitions)).items()),
    )
