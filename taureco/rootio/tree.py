"""A TTree being filled, a basket at a time. A branch is made when it is first filled."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from taureco.core.ragged import Array, Rows, counts_of, offsets_of
from taureco.rootio import baskets, branches
from taureco.rootio.binary import frame, string
from taureco.rootio.branches import Branch
from taureco.rootio.classes import NUMBERS, Struct, vector_of
from taureco.rootio.file import RootFile
from taureco.rootio.keys import key_length
from taureco.rootio.stored import StoredObject
from taureco.rootio.tree_record import TreeRecord
from taureco.rootio.uproot_internals import compressed
from taureco.rootio.values import VECTOR_FRAME_VERSION, Value, encode, encode_vectors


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
            branch = self._branch(name, branches.unsplit_vector, vector_of(item))
            self.add_basket(branch, *encode_vectors(item, rows.offsets, rows[""]))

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
                values = np.empty(shape or rows.offsets[-1], NUMBERS[leaf.member.type_name].dtype)
                values[...] = column
                step = child.leaf_length * values.itemsize
                self.add_basket(child, values.tobytes(), step * rows.offsets)

    def fill_lists(self, name: str, type_name: str, entries: Sequence[Sequence[Value]]) -> None:
        """Fill an unsplit vector of strings or of vectors, from Python lists."""
        branch = self._branch(name, branches.unsplit_vector, type_name)
        if any(entries):
            self._add_framed(branch, [encode(type_name, entry) for entry in entries])
        else:  # as most frames' parameters are; empty vectors of any type look alike
            offsets = np.zeros(len(entries) + 1, np.int64)
            self.add_basket(branch, *encode_vectors("int", offsets, np.empty(0)))

    def fill_object(self, name: str, struct: Struct, values: Mapping[str, Value]) -> None:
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

        def encoded(title: str) -> tuple[bytes, bytes]:
            length = key_length("TBasket", branch.name, title) + baskets.HEADER_BYTES
            return baskets.encode_basket(data, starts, length, branch.entry_offset_length > 0)

        title = self.name
        header, payload = encoded(title)
        stored = compressed(payload)
        if len(stored) == len(payload):
            # The payload depends on the title's length, which any checksum has.
            header, payload = encoded(baskets.checked_title(title, b""))
            title, stored = baskets.checked_title(title, payload), payload
        record = self.file.record(("TBasket", branch.name, title), len(payload), stored, header)
        branch.plain_bytes += len(record.key) + len(payload)
        branch.add_basket(record.position, record.size, entries)

    def close(self) -> None:
        tops = list(self.branches.values())
        # A split object has no baskets of its own, and a tree of no entries has none at all.
        filled = {branch.basket_entries[-1] for top in tops for branch in top.walk()} - {0}
        assert len(filled) <= 1, f"the branches of {self.name} differ in length: {filled}"
        title = f"{self.name} data tree"
        length = key_length("TTree", self.name, title)
        record = TreeRecord(length, self.name, title, tops, max(filled, default=0), self.cluster)
        self.file.add_object(StoredObject("TTree", self.name, title, length, bytes(record)))

    def _branch(self, name: str, build: Callable[..., Branch], *types: str | Struct) -> Branch:
        if name not in self.branches:
            self.branches[name] = build(name, types[0])
            for described in types:
                self.file.describe(described)
        return self.branches[name]

    def _add_framed(self, branch: Branch, bodies: list[bytes]) -> None:
        entries = [frame(VECTOR_FRAME_VERSION, body) for body in bodies]
        sizes = np.array([len(entry) for entry in entries], np.int64)
        self.add_basket(branch, b"".join(entries), offsets_of(sizes))
