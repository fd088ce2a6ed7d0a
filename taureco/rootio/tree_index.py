"""Read a TTree record, whose layout is in tree_record.py, a branch at a time.

uproot builds a dozen objects for each branch, which takes longer than reconstructing a small file.
"""

import struct
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.binary import (
    BYTE_COUNT,
    FRAME_BYTES,
    KNOWN_CLASS,
    LONG_STRING,
    MAP_OFFSET,
    NEW_CLASS,
    NULL_POINTER,
    VERSIONS,
)
from taureco.rootio.branches import Branch
from taureco.rootio.damage import UnreadableError, damaged

_STORED_BITS = 0x00FFFFFF  # the rest of fBits describes an object in memory
_IS_REFERENCED = 1 << 4  # in fBits: two more bytes follow
_NUMBER, _FRAME, _BITS = struct.Struct(">I"), struct.Struct(">IH"), struct.Struct(">6xI")
# In these, x skips the members that are not needed.
_TREE = struct.Struct(">q56xi48x")  # fEntries, fNClusterRange
_BRANCH_HEAD = struct.Struct(">8xii8x")  # fEntryOffsetLen, fWriteBasket
_BRANCH = struct.Struct(">iiiq8xqq")  # fOffset to fZipBytes, without fFirstEntry
_ELEMENT = struct.Struct(">Ihiiii")  # fCheckSum to fMaximum
_LEAF = struct.Struct(">ii5x?")  # fLen, fLenType, fIsUnsigned
_ARRAY = struct.Struct(">i4x")  # the number of objects
_TABLE_TYPES = np.dtype(">i4"), np.dtype(">i8"), np.dtype(">i8")


class BranchIndex(NamedTuple):
    description: Branch  # without children and baskets; its class is "" unless a TBranchElement
    children: list[int]  # where their pointers are in the record
    entries: int
    compression_ratio: float
    basket_sizes: Array
    basket_edges: Array
    basket_positions: Array
    has_embedded_basket: bool  # in the tree's record, after those above


class TreeIndex:
    def __init__(self, payload: bytes, key_length: int) -> None:
        self._payload, self._origin = payload, key_length + MAP_OFFSET
        record = _Cursor(payload, 0)
        record.enter("TTree")
        for _ in ("TNamed", "TAttLine", "TAttFill", "TAttMarker"):
            record.skip_frame()
        self.entries, ranges = record.take(_TREE)
        record.position += 2 * (1 + 8 * ranges)  # fClusterRangeEnd, fClusterSize
        record.skip_frame()  # fIOFeatures
        self.branches = record.pointers()

    def branch(self, pointer: int) -> BranchIndex:
        class_name, record = self._follow(pointer)
        if class_name != "TBranch":
            record.enter(class_name)
        end = record.enter("TBranch")
        name, title, bits = record.named()
        record.skip_frame()  # TAttFill
        entry_offset_length, baskets = record.take(_BRANCH_HEAD)
        record.skip_frame()  # fIOFeatures
        offset, slots, split_level, entries, plain_bytes, stored_bytes = record.take(_BRANCH)
        children, leaves, embedded = record.pointers(), record.pointers(), record.pointers()
        if not 0 <= baskets <= slots:
            raise damaged(f"{name} has an impossible number of baskets")
        sizes, edges, positions = (record.table(dtype, slots) for dtype in _TABLE_TYPES)
        branch = Branch(name, title, name, "", 0, 0, offset=offset, split_level=split_level)
        branch.bits, branch.entry_offset_length = bits & _STORED_BITS, entry_offset_length
        if class_name == "TBranchElement":
            record.position = end
            _read_element(record, branch)
            if leaves:
                _read_leaf(self._follow(leaves[0])[1], branch)
        tables = sizes[:baskets], edges[: baskets + 1], positions[:baskets]
        ratio = plain_bytes / max(stored_bytes, 1)
        return BranchIndex(branch, children, entries, ratio, *tables, bool(embedded))

    def _follow(self, pointer: int) -> tuple[str, "_Cursor"]:
        """The class and the start of an object, which is stored where it first appears."""
        payload = self._payload
        (first,) = _NUMBER.unpack_from(payload, pointer)
        tag_at = _NUMBER.size + (pointer if first & BYTE_COUNT else first - self._origin)
        (tag,) = _NUMBER.unpack_from(payload, tag_at)
        name_at = _NUMBER.size + (tag_at if tag == NEW_CLASS else tag - KNOWN_CLASS - self._origin)
        name_end = payload.index(0, name_at)
        start = name_end + 1 if tag == NEW_CLASS else tag_at + _NUMBER.size
        return payload[name_at:name_end].decode(), _Cursor(payload, start)


def _read_element(record: "_Cursor", branch: Branch) -> None:
    branch.class_name, branch.parent_name = record.string(), record.string()
    branch.clones_name = record.string()
    (
        branch.checksum,
        branch.class_version,
        branch.id,
        branch.type,
        branch.streamer_type,
        branch.maximum,
    ) = record.take(_ELEMENT)


def _read_leaf(record: "_Cursor", branch: Branch) -> None:
    record.position += FRAME_BYTES  # of the class that is derived from TLeaf
    record.enter("TLeaf")
    branch.leaf_name = record.named()[0]
    branch.leaf_length, branch.leaf_item_size, is_unsigned = record.take(_LEAF)
    branch.leaf_unsigned = bool(is_unsigned)


class _Cursor:
    def __init__(self, payload: bytes, position: int) -> None:
        self._payload, self.position = payload, position

    def take(self, layout: struct.Struct) -> tuple[int, ...]:
        self.position += layout.size
        return layout.unpack_from(self._payload, self.position - layout.size)

    def enter(self, class_name: str = "") -> int:
        """Step into an object, and return where it ends."""
        size, version = _FRAME.unpack_from(self._payload, self.position)
        end = self.position + _NUMBER.size + size - BYTE_COUNT
        if not self.position < end <= len(self._payload):
            raise damaged("an object does not fit in its tree's record")
        if version != VERSIONS.get(class_name, version):
            raise UnreadableError(
                f"holds a {class_name} of version {version}, which taureco does not know; "
                "upgrade taureco, or rewrite the file with hadd of ROOT 6.12 to 6.38"
            )
        self.position += FRAME_BYTES
        return end

    def skip_frame(self) -> None:
        self.position = self.enter()

    def string(self) -> str:
        length = self._payload[self.position]
        self.position += 1
        if length == LONG_STRING:
            (length,) = self.take(_NUMBER)
        self.position += length
        text = self._payload[self.position - length : self.position]
        return text.decode("utf-8", "surrogateescape")

    def _object_bits(self) -> int:
        (bits,) = self.take(_BITS)
        self.position += 2 if bits & _IS_REFERENCED else 0
        return bits

    def named(self) -> tuple[str, str, int]:
        """A TNamed: its name, title and fBits."""
        self.enter()
        bits = self._object_bits()
        return self.string(), self.string(), bits

    def pointers(self) -> list[int]:
        """A TObjArray: where its pointers are, but for the null ones."""
        end, found = self.enter(), []
        self._object_bits()
        self.string()
        (count,) = self.take(_ARRAY)
        if self._payload.count(0, self.position, min(end, self.position + 4 * count)) == 4 * count:
            count = 0  # all null, and there is one for each basket
        for _ in range(count):
            if not self._payload.startswith(NULL_POINTER, self.position):
                found.append(self.position)
            (first,) = self.take(_NUMBER)
            self.position += first - BYTE_COUNT if first & BYTE_COUNT else 0
        self.position = end
        return found

    def table(self, dtype: np.dtype, length: int) -> Array:
        """An array, which comes after a byte that says that it is there."""
        values = np.frombuffer(self._payload, dtype, length, self.position + 1)
        self.position += 1 + values.nbytes
        return values
