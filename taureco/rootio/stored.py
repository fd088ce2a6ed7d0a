"""A ROOT file open for reading. uproot parses its directory; trees are read here."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from operator import add
from typing import NamedTuple

import numpy as np
import uproot

from taureco.core.ragged import Array, counts_of, offsets_of
from taureco.rootio.baskets import Basket, decode_basket
from taureco.rootio.binary import new_pointer, string
from taureco.rootio.compression import payload_of
from taureco.rootio.damage import UnreadableError, damaged, fetching, parsing
from taureco.rootio.keys import KeyHead
from taureco.rootio.local import LocalBytes, Span
from taureco.rootio.ntuple import StoredNTuple
from taureco.rootio.remote import RemoteBytes
from taureco.rootio.tree_index import BranchIndex, TreeIndex
from taureco.rootio.uproot_internals import ReadThrough

TREE, NTUPLE = "TTree", "ROOT::RNTuple"
DIRECTORIES = ("TDirectory", "TDirectoryFile")
_MAGIC = b"root"


class StoredObject(NamedTuple):
    class_name: str
    name: str
    title: str
    key_length: int
    payload: bytes


class StoredFile:
    def __init__(self, path: str, is_url: bool = False) -> None:
        self._bytes = _opened(path, is_url)
        self.size, self.is_remote = self._bytes.size, is_url
        with parsing(), ExitStack() as on_failure:
            on_failure.callback(self._bytes.close)
            if self._any_bytes(0, min(self.size, len(_MAGIC))).tobytes() != _MAGIC:
                problem = "is not a ROOT file" if self.size else "is empty"
                raise UnreadableError(f"{problem}; give an EDM4hep file")
            # Given a name, uproot.open would split it at a colon.
            self._file = uproot.ReadOnlyFile(
                path, handler=ReadThrough, size=self.size, read=self._any_bytes, array_cache=None
            )
            self._directory = self._file.root_directory
            self.classes: dict[str, str] = self._directory.classnames(cycle=False, recursive=False)
            on_failure.pop_all()
        self.end: int = self._file.fEND  # the size that the header says
        self.uuid: str = self._file.hex_uuid

    def close(self) -> None:
        self._bytes.close()

    def __getitem__(self, name: str) -> "StoredTree | StoredNTuple":
        if self.classes[name] != NTUPLE:
            return self.tree(name)
        return StoredNTuple(self.read_each, self.by_uproot(name))

    def by_uproot(self, name: str) -> uproot.Model:
        with parsing():
            return self._directory[name]

    def tree(self, name: str) -> "StoredTree":
        return StoredTree(self, self.object(name))

    def _any_bytes(self, position: int, size: int) -> Array:
        with fetching():
            (data,) = self._bytes.read([(position, size)])
        return data

    def read(self, position: int, size: int) -> Array:
        return next(self.read_each([position], [size]))

    def read_each(self, positions: list[int], sizes: list[int]) -> Iterator[Array]:
        """Records, in arrays that may be changed. A server is asked for many at once."""
        spans = self._checked(positions, sizes)
        with fetching():
            yield from self._bytes.read(spans)

    def expect(self, branches: Iterable["StoredBranch"], start: int, stop: int) -> None:
        """Start to fetch those entries from a server, and as many again that follow them."""
        if isinstance(self._bytes, RemoteBytes):
            records = (branch.records(start, 2 * stop - start) for branch in branches)
            self._bytes.expect(span for found in records for span in self._checked(*found))

    def _checked(self, positions: list[int], sizes: list[int]) -> Iterable[Span]:
        if sizes and (min(positions + sizes) <= 0 or max(map(add, positions, sizes)) > self.end):
            raise damaged("a record lies outside the file")
        return zip(positions, sizes)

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


def _opened(path: str, is_url: bool) -> LocalBytes | RemoteBytes:
    with fetching():
        try:
            return RemoteBytes(path) if is_url else LocalBytes(path)
        except FileNotFoundError as error:
            remedy = (
                ", or its server does not answer; check the URL" if is_url else "; check the path"
            )
            raise UnreadableError(f"no such file{remedy}") from error
        except IsADirectoryError as error:
            remedy = "name the files in it, such as FOLDER/*.root"
            raise UnreadableError(f"is a folder; {remedy}") from error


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
                deque(branch.baskets(range(len(branch.edges) - 1)), maxlen=0)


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

    def _holding(self, start: int, stop: int) -> range:
        """The baskets with some of those entries."""
        return range(self.edges.searchsorted(start, "right") - 1, self.edges.searchsorted(stop))

    def records(self, start: int, stop: int) -> tuple[list[int], list[int]]:
        """The positions and the sizes of the records with some of those entries."""
        return self._records(self._holding(start, stop))

    def _records(self, baskets: range) -> tuple[list[int], list[int]]:
        rows = slice(baskets.start, baskets.stop)
        return self.basket_positions[rows].tolist(), self.basket_sizes[rows].tolist()

    def baskets(self, numbers: range) -> Iterator[Basket]:
        entries = counts_of(self.edges[numbers.start : numbers.stop + 1]).tolist()
        positions, sizes = self._records(numbers)
        yield from map(decode_basket, self.file.read_each(positions, sizes), entries)
        for number, count in zip(numbers[len(sizes) :], entries[len(sizes) :]):
            with parsing():
                embedded = self._by_uproot().basket(number)
            yield Basket(embedded.data, count, embedded.byte_offsets)

    def check_reaches(self, stop: int) -> None:
        if self.edges[-1] < stop:
            raise damaged(f"{self.name} has fewer entries than its tree")

    def _baskets(self, start: int, stop: int) -> Iterator[tuple[Basket, int, int]]:
        """Each basket with some of those entries, and their range within it."""
        self.check_reaches(stop)
        numbers = self._holding(start, stop)
        firsts = self.edges[numbers.start : numbers.stop].tolist()
        for basket, first in zip(self.baskets(numbers), firsts):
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
        sizes = list(map(len, pieces))
        if sum(sizes) != count * width or any(size % width for size in sizes):
            raise damaged(f"{self.name} does not have one value for each object")
        stored = [piece.view(stored_type) for piece in pieces]
        return np.concatenate(stored, dtype=stored_type.newbyteorder("="))
