"""Carry an input's collections, frames and other objects over to the output."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from taureco.edm4hep.catalog import Catalog
from taureco.edm4hep.metadata import PARAMETER_BRANCHES, read_parameters
from taureco.edm4hep.source.catalog_from_branches import UNKNOWN_TYPE
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.source.stores import FileStore, NTupleStore, TreeStore, open_store
from taureco.edm4hep.write.conversion import can_upgrade, lost_members, upgraded, write_ntuple
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, kept_collections
from taureco.edm4hep.write.output import PodioOutput
from taureco.rootio.copying import Run, plan_copy

_CONTAINERS = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple", "TDirectory", "TDirectoryFile")


class InputCopy:
    """A current TTree is copied basket by basket. Other inputs are converted chunk by chunk."""

    def __init__(self, file: EventFile, keeping: KeepAndDrop) -> None:
        self._file, self._store, self._keeping = file, file.store, keeping
        catalog = file.catalog
        possible = {
            name
            for name, c in catalog.items()
            if (c.type != UNKNOWN_TYPE if file.is_current else can_upgrade(c))
        }
        self.kept = Catalog(catalog[name] for name in kept_collections(file, possible, keeping))
        self.not_carried = [
            name for name in catalog if keeping.wants(name) and name not in self.kept
        ]
        self._branches = []
        for branch in self._store.types if file.is_current else ():
            owner = catalog.owner(branch)
            if branch in PARAMETER_BRANCHES or owner in self.kept:
                self._branches.append(branch)
            elif owner is None and keeping.wants(branch):
                self.not_carried.append(branch)
        if not file.is_current:
            self.not_carried += [name for c in self.kept.values() for name in lost_members(file, c)]
            self.not_carried += ["PARAMETERS"] * ("PARAMETERS" in self._store.types)

    def begin(
        self, output: PodioOutput, start: int, stop: int, is_first: bool, is_only: bool
    ) -> list[Run]:
        """Carry all but the events. Return the runs of baskets that are still to be moved.

        `is_only` says that this file, whole, is the only input.
        """
        file = self._file
        with file.reading():
            if is_first and file.is_current:
                output.metadata = replace(file.metadata, categories={})
                if isinstance(self._store, TreeStore):
                    output.file.inherit_streamers(file.directory)
            output.register("events", self.kept.values())
            for name, class_name in file.classes.items():
                if name not in ("events", "podio_metadata"):
                    self._carry_object(output, name, class_name, is_first, is_only)
            if file.is_current and isinstance(self._store, TreeStore):
                sources = [self._store.branches[name] for name in self._branches]
                return plan_copy(output.tree("events"), sources, start, stop)
        return []

    def move(self, output: PodioOutput, runs: Sequence[Run]) -> None:
        """Safe from any thread."""
        for run in runs:
            with self._file.reading():
                data = run.read(self._file.directory)
            output.file.write_at(run.position, data)

    def convert(self, output: PodioOutput, start: int, stop: int) -> None:
        events = output.tree("events")
        with self._file.reading():
            if not self._file.is_current:
                for collection in self.kept.values():
                    for filling in upgraded(self._file, collection, start, stop):
                        events.fill(*filling)
                output.add_empty_parameters(stop - start)
            elif isinstance(self._store, NTupleStore):
                write_ntuple(events, self._store, self._branches, start, stop)

    def _carry_object(
        self, output: PodioOutput, name: str, class_name: str, is_first: bool, is_only: bool
    ) -> None:
        file = self._file
        is_frames = file.is_current and name in file.metadata.categories
        if is_frames and name == "metadata":
            self._carry_metadata(output, open_store(file.directory[name]), is_first)
        elif is_frames:
            store = open_store(file.directory[name])
            self._carry_frames(output, name, store, list(store.types))
        elif (
            is_only
            and class_name not in _CONTAINERS
            and file.is_current
            and isinstance(self._store, TreeStore)
        ):
            output.file.add_object(file.directory.object(name))
        else:
            # Such as a count of events, which would be wrong for a part or for several files.
            self.not_carried.append(f"the object {name}")

    def _carry_metadata(self, output: PodioOutput, store: FileStore, is_first: bool) -> None:
        frames = read_parameters(store)
        if is_first and frames:
            output.frames = frames
            others = [branch for branch in store.types if branch not in PARAMETER_BRANCHES]
            self._carry_frames(output, "metadata", store, others)
        elif frames:
            for kind, parameters in frames[0].items():
                output.frames[0][kind] = parameters | output.frames[0][kind]

    def _carry_frames(
        self, output: PodioOutput, name: str, store: Any, branches: list[str]
    ) -> None:
        output.register(name, self._file.metadata.categories[name].values())
        if isinstance(store, NTupleStore):
            write_ntuple(output.tree(name), store, branches, 0, store.size)
        else:
            sources = [store.branches[branch] for branch in branches]
            self.move(output, plan_copy(output.tree(name), sources, 0, store.size))
