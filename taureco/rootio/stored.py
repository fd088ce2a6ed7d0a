"""A ROOT file open for reading. uproot parses its directory and RNTuples; trees are read here.

All use of the attributes and members that uproot's objects get from ROOT is in this module.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import awkward as ak
import numpy as np
import uproot

from taureco.core.ragged import Array, counts_of, offsets_of
from taureco.rootio.baskets import Basket, decode_basket
from taureco.rootio.binary import new_pointer, string
from taureco.rootio.compression import payload_of
from taureco.rootio.damage import damaged, fetching, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.tree_index import BranchIndex, TreeIndex
from taureco.rootio.uproot_internals import LocalSource, fetched

TREE, NTUPLE = "TTree", "ROOT::RNTuple"
DIRECTORIES = ("TDirectory", "TDirectoryFile")


class StoredObject(NamedTuple):
    class_name: str
    name: str
    title: str
    key_length: int
    payload: bytes


class StoredFile:
    def __init__(self, path: str, is_url: bool = False) -> None:
        options = {"array_cache": None, "use_threads": False}
        with parsing():
            if is_url:
                self._directory = uproot.open({path: None}, **options)
            else:  # given a name, uproot.open would split it at a colon
                opened = uproot.ReadOnlyFile(path, handler=LocalSource, **options)
                self._directory = opened.root_directory
            self._file = self._directory.file
            self.classes: dict[str, str] = self._directory.classnames(cycle=False, recursive=False)
            self.size: int = self._file.source.num_bytes
        self.end: int = self._file.fEND  # the size that the header says
        self.uuid: str = self._file.hex_uuid

    def close(self) -> None:
        self._directory.close()

    def __getitem__(self, name: str) -> "StoredTree | StoredNTuple":
        if self.classes[name] != NTUPLE:
            return self.tree(name)
        return StoredNTuple(self.by_uproot(name))

    def by_uproot(self, name: str) -> uproot.Model:
        with parsing():
            return self._directory[name]

    def tree(self, name: str) -> "StoredTree":
        return StoredTree(self, self.object(name))

    def read(self, position: int, size: int) -> Array:
        if not (position > 0 and size > 0 and position + size <= self.end):
            raise damaged("a record lies outside the file")
        with fetching():
            return fetched(self._file.source, position, size)

    def object(self, name: str) -> StoredObject:
        with parsing():
            key = self._directory.key(name)
        record, names = self.read(key.fSeekKey, key.fNbytes), (key.fClassName, key.fName)
        # The list of keys has no checksum, but repeats the start of each record.
        if b"".join(map(string, names)) not in record[: key.fKeylen].tobytes():
            raise damaged(f"{name} is not where the file's index says")
        return StoredObject(*names, key.fTitle, *_key_length_and_payload(record))

    def streamer_list(self) -> StoredObject:
        record = self.read(self._file.fSeekInfo, self._file.fNbytesInfo)
        return StoredObject("TList", "StreamerInfo", "", *_key_length_and_payload(record))

    def described_classes(self) -> set[str]:
        with parsing():
            return set(self._file.streamers)

    def streamer_infos(self, class_name: str) -> dict[str, bytes]:
        """The infos of a class and of those that it is made of, by class name."""
        with parsing():
            if class_name not in self._file.streamers:
                return {}
            needed = self._file.streamer_dependencies(class_name)
            infos = {name: self._file.streamer_named(name, v).serialize() for name, v in needed}
        return {name: new_pointer("TStreamerInfo", info) for name, info in infos.items()}

    def verify(self) -> None:
        """Read and decompress everything."""
        self.streamer_list()
        for name, class_name in self.classes.items():
            if class_name not in DIRECTORIES:
                self.object(name)
            if class_name in (TREE, NTUPLE):
                self[name].verify()


def _key_length_and_payload(record: Array) -> tuple[int, bytes]:
    head = KeyHead.of(record)
    return head.fKeylen, payload_of(record, head).tobytes()


class _IndexedTree(NamedTuple):
    file: StoredFile
    name: str
    record: TreeIndex

    def branches(self, pointers: list[int], parent: tuple[int, ...] = ()) -> list["StoredBranch"]:
        with parsing():
            found = list(map(self.record.branch, pointers))
        return [StoredBranch(self, index, (*parent, n)) for n, index in enumerate(found)]


class StoredTree:
    def __init__(self, file: StoredFile, stored: StoredObject) -> None:
        with parsing():
            record = TreeIndex(stored.payload, stored.key_length)
        tops = _IndexedTree(file, stored.name, record).branches(record.branches)
        self.size, self.branches = record.entries, {branch.name: branch for branch in tops}

    def verify(self) -> None:
        for top in self.branches.values():
            for branch in top.walk():
                for number in range(len(branch.edges) - 1):
                    branch.basket(number)


class StoredBranch:
    """`place` counts through the tree's branches, and then through each one's children."""

    def __init__(self, tree: _IndexedTree, index: BranchIndex, place: tuple[int, ...]) -> None:
        self.file, self._tree, self._index, self._place = tree.file, tree, index, place
        self.description, self.compression_ratio = index.description, index.compression_ratio
        self.name, self.class_name = self.description.name, self.description.class_name
        # Of the baskets that are records. Any further one is embedded in the tree's record.
        self.basket_positions, self.basket_sizes = index.basket_positions, index.basket_sizes

    @cached_property
    def children(self) -> list["StoredBranch"]:
        return self._tree.branches(self._index.children, self._place)

    def walk(self) -> Iterator["StoredBranch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def _by_uproot(self) -> uproot.TBranch:
        """For an embedded basket, which only a tree that was not flushed has."""
        found = self.file.by_uproot(self._tree.name)
        for number in self._place:
            found = found.branches[number]
        return found

    @cached_property
    def edges(self) -> Array:
        """The first entry of each basket, then the number of entries."""
        index = self._index
        if index.has_embedded_basket and index.basket_edges[-1] != index.entries:
            with parsing():
                return np.array(self._by_uproot().entry_offsets)
        return index.basket_edges

    def basket(self, number: int) -> Basket:
        entries = self.edges.item(number + 1) - self.edges.item(number)
        if number < len(self.basket_positions):
            position, size = self.basket_positions.item(number), self.basket_sizes.item(number)
            return decode_basket(self.file.read(position, size), entries)
        with parsing():
            embedded = self._by_uproot().basket(number)
        return Basket(embedded.data, entries, embedded.byte_offsets)

    def check_reaches(self, stop: int) -> None:
        if self.edges[-1] < stop:
            raise damaged(f"{self.name} has fewer entries than its tree")

    def _baskets(self, start: int, stop: int) -> Iterator[tuple[Basket, int, int]]:
        """Each basket with some of those entries, and their range within it."""
        self.check_reaches(stop)
        edges = self.edges
        for number in range(edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)):
            basket, first = self.basket(number), edges.item(number)
            yield basket, max(start - first, 0), min(stop - first, basket.entries)

    def entries(self, start: int, stop: int) -> tuple[Array, Array]:
        """The bytes of entries `start` to `stop`, and their edges."""
        pieces, sizes = [np.empty(0, np.uint8)], [np.empty(0, np.int64)]
        for basket, low, high in self._baskets(start, stop):
            starts = basket.starts()[low : high + 1]
            pieces.append(basket.data[starts[0] : starts[-1]])
            sizes.append(counts_of(starts))
        data, size = np.concatenate(pieces), np.concatenate(sizes)
        offsets = offsets_of(size)
        if offsets[-1] != len(data) or size.min(initial=0) < 0:
            raise damaged(f"the baskets of {self.name} do not match its entries")
        return data, offsets

    def numbers(self, start: int, stop: int, stored_type: np.dtype, count: int) -> Array:
        """The `count` numbers in entries `start` to `stop`, in this machine's byte order."""
        pieces = [np.empty(0, np.uint8)]
        for basket, low, high in self._baskets(start, stop):
            if high - low == basket.entries:
                pieces.append(basket.data)
            else:
                starts = basket.starts()
                pieces.append(basket.data[starts[low] : starts[high]])
        width = stored_type.itemsize
        if sum(map(len, pieces)) != count * width or any(len(piece) % width for piece in pieces):
            raise damaged(f"{self.name} does not have one value for each object")
        stored = [piece.view(stored_type) for piece in pieces]
        return np.concatenate(stored, dtype=stored_type.newbyteorder("="))


class Field(NamedTuple):
    """A field of an RNTuple."""

    name: str
    type: str
    version: int
    length: int  # of a fixed array
    children: list["Field"]


class StoredNTuple:
    _VERIFIED_AT_ONCE = 5000

    def __init__(self, ntuple: "uproot.behaviors.RNTuple.RNTuple") -> None:
        self._ntuple = ntuple
        with parsing():
            self.size: int = ntuple.num_entries
            records = ntuple.field_records
        found = [
            Field(r.field_name, r.type_name, r.type_version, r.repetition, []) for r in records
        ]
        self.fields: dict[str, Field] = {}
        for number, (record, field) in enumerate(zip(records, found)):
            if record.parent_field_id == number:
                self.fields[field.name] = field
            else:
                found[record.parent_field_id].children.append(field)

    def array(self, name: str, start: int, stop: int) -> ak.Array:
        with parsing():
            return self._ntuple[name].array(entry_start=start, entry_stop=stop)

    def verify(self) -> None:
        for name in self.fields:
            for start in range(0, self.size, self._VERIFIED_AT_ONCE):
                self.array(name, start, min(start + self._VERIFIED_AT_ONCE, self.size))
