"""A TTree being filled, a basket at a time. A branch is made when it is first filled."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from taureco.core.ragged import Array, Rows, counts_of, offsets_of
from taureco.rootio import branches
from taureco.rootio.baskets import header_mask
from taureco.rootio.binary import BYTE_COUNT, frame, pack, string
from taureco.rootio.branches import Branch
from taureco.rootio.classes import NUMBERS, Struct, vector_of
from taureco.rootio.file import RootFile, key_length
from taureco.rootio.tree_record import TreeRecord
from taureco.rootio.values import encode

_BASKET_HEADER_BYTES = 19
_VECTOR_FRAME_VERSION = 9


class Tree:
    def __init__(self, file: RootFile, name: str) -> None:
        self.file = file
        self.name = name
        self.branches: dict[str, Branch] = {}
        self.cluster = -30_000_000  # ROOT's auto-flush: entries, or bytes if negative

    def fill(self, name: str, item: str | Struct, rows: Rows) -> None:
        """Fill a `vector<item>`: split for a struct, whose members are zero unless in `rows`."""
        if isinstance(item, Struct):
            self._fill_structs(name, item, rows)
        else:
            self._fill_numbers(name, item, rows.offsets, rows[""])

    def _fill_structs(self, name: str, item: Struct, rows: Rows) -> None:
        branch = self._branch(name, branches.split_vector, item, vector_of(item.name))
        counts = counts_of(rows.offsets)
        branch.maximum = max(branch.maximum, int(counts.max(initial=0)))
        self.add_basket(branch, counts.astype(">i4").tobytes(), 4 * np.arange(len(counts) + 1))
        for child, leaf in zip(branch.children, item.leaves()):
            column = rows.columns.get(leaf.path, 0)
            if leaf.member.type == "string":
                texts = [column[a:b] for a, b in pairwise(rows.offsets)]
                self._add_framed(child, [b"".join(map(string, entry)) for entry in texts])
            else:
                shape = (rows.offsets[-1], leaf.member.length) if leaf.member.length else None
                values = np.empty(shape or rows.offsets[-1], NUMBERS[leaf.member.type_name][1])
                values[...] = column
                step = child.leaf_length * values.itemsize
                self.add_basket(child, values.tobytes(), step * rows.offsets)

    def _fill_numbers(self, name: str, item: str, offsets: Array, values: Array) -> None:
        branch = self._branch(name, branches.unsplit_vector, vector_of(item))
        dtype = NUMBERS[item][1]
        counts = counts_of(offsets)
        headers = np.empty(len(counts), [("size", ">u4"), ("version", ">u2"), ("count", ">i4")])
        headers["size"] = BYTE_COUNT | 6 + dtype.itemsize * counts
        headers["version"], headers["count"] = _VECTOR_FRAME_VERSION, counts
        starts = offsets_of(headers.itemsize + dtype.itemsize * counts)
        in_header = header_mask(starts)
        data = np.empty(starts[-1], np.uint8)
        data[in_header] = headers.view(np.uint8)
        data[~in_header] = np.ascontiguousarray(values, dtype).view(np.uint8)
        self.add_basket(branch, data.tobytes(), starts)

    def fill_lists(self, name: str, type_name: str, entries: Sequence[Sequence[Any]]) -> None:
        """Fill an unsplit vector of strings or of vectors, from Python lists."""
        branch = self._branch(name, branches.unsplit_vector, type_name)
        self._add_framed(branch, [encode(type_name, entry) for entry in entries])

    def fill_object(self, name: str, struct: Struct, values: Mapping[str, Any]) -> None:
        """Fill one entry of a split object."""
        branch = self._branch(name, branches.split_object, struct)
        for child, member in zip(branch.children, struct.members):
            data = encode(member.type_name, values[member.name])
            if member.type in NUMBERS:
                self.add_basket(child, data, np.array([0, len(data)]))
            else:
                self._add_framed(child, [data])

    def add_basket(self, branch: Branch, data: bytes, starts: Array) -> None:
        """Write a basket whose entry `i` is `data[starts[i]:starts[i + 1]]`."""
        entries = len(starts) - 1
        if entries == 0:
            return
        length = key_length("TBasket", branch.name, self.name) + _BASKET_HEADER_BYTES
        payload, table_size = data, len(data) // entries
        if branch.entry_offset_length:
            table = (starts + length).astype(">i4")
            table[-1] = 0
            payload, table_size = data + pack("i", entries + 1) + table.tobytes(), entries + 1
        plain = length + len(payload)
        header = pack("h4iB", 3, plain, table_size, entries, length + len(data), 0)
        position, size, _ = self.file.record("TBasket", branch.name, self.name, payload, header)
        branch.plain_bytes += plain
        branch.add_basket(position, size, entries)

    @property
    def entries(self) -> int:
        filled = (branch for top in self.branches.values() for branch in top.walk())
        return max((branch.basket_entries[-1] for branch in filled), default=0)

    def close(self) -> None:
        title = f"{self.name} data tree"
        length = key_length("TTree", self.name, title)
        tops = list(self.branches.values())
        record = TreeRecord(length, self.name, tops, self.entries, self.cluster)
        self.file.add_object("TTree", self.name, title, bytes(record))

    def _branch(self, name: str, build: Callable[..., Branch], *types: str | Struct) -> Branch:
        if name not in self.branches:
            self.branches[name] = build(name, types[0])
            for described in types:
                self.file.describe(described)
        return self.branches[name]

    def _add_framed(self, branch: Branch, bodies: list[bytes]) -> None:
        entries = [frame(_VECTOR_FRAME_VERSION, body) for body in bodies]
        sizes = np.array([len(entry) for entry in entries], np.int64)
        self.add_basket(branch, b"".join(entries), offsets_of(sizes))
