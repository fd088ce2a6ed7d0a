"""A ROOT file open for reading. uproot parses its index, and the baskets are decoded here.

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
from taureco.rootio.branches import Branch
from taureco.rootio.compression import payload_of
from taureco.rootio.damage import damaged, fetching, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.uproot_internals import LocalSource, fetched

TREE, NTUPLE = "TTree", "ROOT::RNTuple"
DIRECTORIES = ("TDirectory", "TDirectoryFile")
_STORED_BITS = 0x00FFFFFF  # the rest of fBits describes an object in memory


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
        with parsing():
            found = self._directory[name]
        return StoredNTuple(found)

    def tree(self, name: str) -> "StoredTree":
        with parsing():
            found = self._directory[name]
        return StoredTree(self, found)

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


class StoredTree:
    def __init__(self, file: StoredFile, tree: uproot.TTree) -> None:
        self.size: int = tree.num_entries
        self.branches = {branch.name: StoredBranch(file, branch) for branch in tree.branches}

    def verify(self) -> None:
        for top in self.branches.values():
            for branch in top.walk():
                for number in range(len(branch.edges) - 1):
                    branch.basket(number)


class StoredBranch:
    def __init__(self, file: StoredFile, branch: uproot.TBranch) -> None:
        self.file, self._branch = file, branch
        self.name: str = branch.name

    @cached_property
    def children(self) -> list["StoredBranch"]:
        return [StoredBranch(self.file, child) for child in self._branch.branches]

    def walk(self) -> Iterator["StoredBranch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def class_name(self) -> str:
        """Empty for a branch of plain numbers, which is no TBranchElement."""
        return str(self._branch.member("fClassName", none_if_missing=True) or "")

    @cached_property
    def description(self) -> Branch:
        """This TBranchElement, without its children and baskets."""
        members = self._branch.all_members
        leaf = members["fLeaves"][0].all_members if len(members["fLeaves"]) else {}
        return Branch(
            name=members["fName"],
            title=members["fTitle"],
            leaf_name=leaf.get("fName", members["fName"]),
            class_name=str(members["fClassName"]),
            checksum=members["fCheckSum"],
            class_version=members["fClassVersion"],
            parent_name=str(members["fParentName"]),
            clones_name=str(members["fClonesName"]),
            id=members["fID"],
            type=members["fType"],
            streamer_type=members["fStreamerType"],
            offset=members["fOffset"],
            split_level=members["fSplitLevel"],
            bits=members["@fBits"] & _STORED_BITS,
            entry_offset_length=members["fEntryOffsetLen"],
            leaf_length=leaf.get("fLen", 1),
            leaf_item_size=leaf.get("fLenType", 0),
            leaf_unsigned=leaf.get("fIsUnsigned", False),
            maximum=members["fMaximum"],
        )

    @cached_property
    def basket_positions(self) -> Array:
        """Of the baskets that are records. Any further one is embedded in the tree's record."""
        return self._branch.member("fBasketSeek")[: self._branch.member("fWriteBasket")]

    @cached_property
    def basket_sizes(self) -> Array:
        return self._branch.member("fBasketBytes")[: len(self.basket_positions)]

    @property
    def compression_ratio(self) -> float:
        return self._branch.member("fTotBytes") / max(self._branch.member("fZipBytes"), 1)

    @cached_property
    def edges(self) -> Array:
        """The first entry of each basket, then the number of entries."""
        edges = self._branch.member("fBasketEntry")[: len(self.basket_positions) + 1]
        if edges[-1] == self._branch.num_entries:
            return edges
        with parsing():  # uproot's list has the embedded basket too, but is slow to build
            return np.array(self._branch.entry_offsets)

    def basket(self, number: int) -> Basket:
        entries = self.edges.item(number + 1) - self.edges.item(number)
        if number < len(self.basket_positions):
            position, size = self.basket_positions.item(number), self.basket_sizes.item(number)
            return decode_basket(self.file.read(position, size), entries)
        with parsing():
            embedded = self._branch.basket(number)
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
        pieces = []
        for basket, low, high in self._baskets(start, stop):
            if high - low == basket.entries:
                pieces.append(basket.data)
            else:
                starts = basket.starts()
                pieces.append(basket.data[starts[low] : starts[high]])
        width = stored_type.itemsize
        if sum(map(len, pieces)) != count * width or any(len(piece) % width for piece in pieces):
            raise damaged(f"{self.name} does not have one value for each object")
        stored = [np.frombuffer(piece, stored_type) for piece in pieces or [b""]]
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
