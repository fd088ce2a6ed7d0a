"""Carry an input's branches, trees and objects over as they are, whatever their generation."""

from collections.abc import Collection

from taureco.core.advice import USE_A_FOLDER
from taureco.edm4hep.flat_facts import FACTS_OBJECT
from taureco.edm4hep.metadata import PARAMETER_BRANCHES
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.source.frames import OLD_PARAMETERS
from taureco.edm4hep.source.stores import TreeStore
from taureco.edm4hep.write.file_facts import JoinedObjects
from taureco.edm4hep.write.input_copy import CONTAINERS
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, parents
from taureco.errors import InputError
from taureco.rootio.copying import Run, plan_copy
from taureco.rootio.stored import TREE, StoredBranch
from taureco.rootio.tree import Tree

_EVENT_PARAMETERS = (OLD_PARAMETERS, *PARAMETER_BRANCHES)
_BESIDE_EVENTS = "evt_metadata"  # before podio's frames, the tree with the events' parameters


class VerbatimCopy:
    """podio's metadata describes one file, so branches come from one input at most.

    Objects such as `eventsProcessed` are carried in any case, and joined across inputs.
    """

    def __init__(self, events: Tree, keeping: KeepAndDrop) -> None:
        self._events, self._keeping = events, keeping
        self._objects = JoinedObjects(keeping)
        self._is_first, self._has_branches = True, False
        self.not_carried: list[str] = []

    def begin(self, file: EventFile, start: int, stop: int) -> list[Run]:
        """Return the runs of baskets that are still to be moved."""
        if 0 < start == file.size:  # the entries to read begin in a later input
            return []
        with file.reading():
            names = self._chosen_branches(file)
            if not self._is_first and (names or self._has_branches):
                raise InputError(
                    f"a flat file takes the branches of one input only; {USE_A_FOLDER} "
                    "for one output each, or leave them out with --drop '*'"
                )
            if names and file.classes["events"] != TREE:
                raise InputError(
                    "is an RNTuple, whose fields a flat file cannot take as they are; "
                    "leave them out with --drop '*', or leave out --format"
                )
            self._is_first, self._has_branches = False, bool(names)
            if names:
                self._events.file.inherit_streamers(file.directory)
            self._carry_objects(file, is_whole=stop - start == file.size)
            if not names:
                return []
            assert isinstance(file.store, TreeStore)
            sources = [file.store.branches[name] for name in names]
            runs = self._copy(self._events, sources, start, stop)
            return runs + self._carry_trees(file, start, stop)

    def finish(self) -> None:
        for stored in self._objects.objects():
            self._events.file.add_object(stored)
        for name in self._objects.left_out:
            self._events.file.remove_object(name)
            if not self._keeping.drops(name):
                self.not_carried.append(f"the object {name}")

    def _chosen_branches(self, file: EventFile) -> list[str]:
        owned = file.events.branches
        loose = [branch for branch in owned[None] if branch not in _EVENT_PARAMETERS]
        kept = self._keeping.chosen(
            {name: name for name in (*file.catalog, *loose)},
            lambda name: parents(file, name) if name in file.catalog else {name},
            is_complete=True,
        )
        self.not_carried += [n for n in file.catalog if n not in kept and self._keeping.wants(n)]
        if not kept:
            return []
        names = {*_EVENT_PARAMETERS, *(b for name in kept for b in owned.get(name, [name]))}
        return [branch for branch in file.store.types if branch in names]

    def _carry_objects(self, file: EventFile, is_whole: bool) -> None:
        classes = {
            name: class_name
            for name, class_name in file.classes.items()
            if class_name not in CONTAINERS and name not in (FACTS_OBJECT, *self._keeping.drop)
        }
        self._events.file.adopt_streamers(file.directory, classes.values())
        self._objects.add([file.directory.object(name) for name in classes], is_whole)

    def _carry_trees(self, file: EventFile, start: int, stop: int) -> list[Run]:
        runs = []
        for name, class_name in file.classes.items():
            if class_name not in CONTAINERS or name in ("events", *self._keeping.drop):
                continue
            if class_name != TREE:
                self.not_carried.append(f"the object {name}")
                continue
            stored, tree = file.directory.tree(name), Tree(self._events.file, name)
            follows_events = name == _BESIDE_EVENTS and stored.size == file.size
            entries = (start, stop) if follows_events else (0, stored.size)
            runs += self._copy(tree, stored.branches.values(), *entries)
            tree.close()
        return runs

    def _copy(
        self, tree: Tree, sources: Collection[StoredBranch], start: int, stop: int
    ) -> list[Run]:
        # Only a TBranchElement has a class, and podio writes no other kind of branch.
        self.not_carried += [
            f"{b.name} of the {tree.name} tree" for b in sources if not b.class_name
        ]
        return plan_copy(tree, [branch for branch in sources if branch.class_name], start, stop)
