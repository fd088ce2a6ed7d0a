"""Carry the frames of one category from an input to the output."""

from collections.abc import Iterable

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog
from taureco.edm4hep.metadata import PARAMETER_BRANCHES, write_parameters
from taureco.edm4hep.source.catalog_from_branches import UNKNOWN_TYPE
from taureco.edm4hep.source.frames import OLD_PARAMETERS, Frames
from taureco.edm4hep.source.stores import NTupleStore, TreeStore
from taureco.edm4hep.write.conversion import Conversion
from taureco.edm4hep.write.joining import Layout
from taureco.edm4hep.write.output import FramesPortion, PodioOutput
from taureco.rootio.classes import NUMBERS, Struct, item_of
from taureco.rootio.copying import Run, plan_copy
from taureco.rootio.filling import Filler

_LARGEST_CLASS_VERSION = 2**15 - 1  # in a TTree; an RNTuple has a larger one for "none"


class FramesCopy:
    """A current TTree is copied basket by basket. Other inputs are encoded anew, chunk by chunk.

    It offers `collections` and `loose_branches`, and carries all of them unless told to `choose`.
    """

    def __init__(self, category: str, frames: Frames, with_parameters: bool = True) -> None:
        self.category, self.frames, self._store = category, frames, frames.store
        self._conversion = None if frames.is_current else Conversion(frames)
        self.origins = self._conversion.origins if self._conversion else {}
        known = Catalog(c for c in frames.catalog.values() if c.type != UNKNOWN_TYPE)
        self.collections = self._conversion.catalog if self._conversion else known
        # Vectors of numbers that podio does not list, such as columns added with RDataFrame.
        types = self._store.types
        unowned = [
            b for b in frames.branches[None] if b not in (OLD_PARAMETERS, *PARAMETER_BRANCHES)
        ]
        self.loose_branches = [
            b
            for b in unowned
            if frames.is_current and _is_plain(types[b]) and not frames.columns.is_side_branch(b)
        ]
        self.impossible = [
            *(name for name in frames.catalog if name not in self.collections),
            *(branch for branch in unowned if branch not in self.loose_branches),
        ]
        if frames.old_parameters is not None and not frames.old_parameters.children:
            self.impossible.append(frames.old_parameters.name)
        copies_parameters = frames.is_current and types.keys() >= set(PARAMETER_BRANCHES)
        self._parameter_branches = PARAMETER_BRANCHES * (with_parameters and copies_parameters)
        self._encodes_parameters = with_parameters and not copies_parameters

    def choose(self, names: Iterable[str]) -> None:
        chosen = set(names)
        self.collections = Catalog(c for c in self.collections.values() if c.name in chosen)
        self.loose_branches = [branch for branch in self.loose_branches if branch in chosen]

    def branches(self) -> dict[str, str]:
        """The input's branches that the collections come from, and the name that each goes by."""
        owned = {
            branch: name
            for name in self.collections
            for branch in self.frames.branches[self.origins.get(name, name)]
        }
        return owned | {branch: branch for branch in self.loose_branches}

    def layout(self) -> Layout:
        layout = Layout()
        for c in self.collections.values():
            kind = f"a subset of {c.type}" if c.is_subset else c.type
            layout.add(c.name, "collection", {c.name: f"{kind} (schema {c.schema}, ID {c.id})"})
        for branch, name in self.branches().items():
            layout.add(self.origins.get(name, name), "branch", self._store.layout(branch))
        return layout

    def begin(self, output: PodioOutput, start: int, stop: int) -> list[Run]:
        """Return the runs of baskets that are still to be moved."""
        output.register(self.category, self.collections.values() if self.frames.is_current else ())
        if not (self.frames.is_current and isinstance(self._store, TreeStore)):
            return []
        names = {*self.branches(), *self._parameter_branches}
        sources = [branch for name, branch in self._store.branches.items() if name in names]
        return plan_copy(output.tree(self.category), sources, start, stop)

    def encoded(self, output_schema: int, start: int, stop: int) -> FramesPortion:
        """What cannot be moved."""
        portion = FramesPortion(self.category, output_schema)
        if self._conversion:
            portion.add(self._conversion.contents(self.collections, start, stop))
            portion.losses += self._conversion.losses(self.collections, start, stop)
        elif isinstance(self._store, NTupleStore):
            for branch in (*self.branches(), *self._parameter_branches):
                _encode_field(portion.tree, self._store, branch, start, stop)
        if self._encodes_parameters:
            write_parameters(portion.tree, self.frames.parameters(start, stop))
        return portion


def _is_plain(type_name: str) -> bool:
    return type_name.startswith("vector<") and item_of(type_name) in NUMBERS


def _encode_field(tree: Filler, store: NTupleStore, branch: str, start: int, stop: int) -> None:
    """An RNTuple describes its own classes, so every collection can be carried."""
    item = store.item(branch)
    if isinstance(item, Struct):
        item = schema.stamped(item, min(store.version(branch), _LARGEST_CLASS_VERSION))
    if isinstance(item, Struct) or item in NUMBERS:
        tree.fill(branch, item, store.read(branch, store.members(branch), start, stop))
    else:
        tree.fill_lists(branch, store.types[branch], store.lists(branch, start, stop))
