"""The TTree record: the tree, its branches and their leaves."""

from collections.abc import Sequence

import numpy as np

from taureco.rootio.binary import Buffer, frame, named, pack, string
from taureco.rootio.branches import SPLIT_VECTOR, Branch

IO_FEATURES = bytes.fromhex("40000007 0000 1aa12f10 00")
FILL_STYLE = frame(2, pack("hh", 0, 1001))


class TreeRecord(Buffer):
    def __init__(
        self, key_length: int, name: str, branches: Sequence[Branch], entries: int, cluster: int
    ) -> None:
        super().__init__(key_length)
        everything = [branch for top in branches for branch in top.walk()]
        self._entries = entries
        self._counter = {
            child: top for top in everything if top.type == SPLIT_VECTOR for child in top.children
        }
        plain = sum(branch.plain_bytes for branch in everything)
        stored = sum(int(np.sum(branch.basket_sizes)) for branch in everything)
        with self.frame(20):
            self.extend(named(name, f"{name} data tree", 8) + frame(2, pack("3h", 602, 1, 1)))
            self.extend(FILL_STYLE + frame(2, pack("hhf", 1, 1, 1)))
            self.extend(pack("5qd5i", entries, plain, stored, 0, 0, 1, 0, 25, 0, 1000, 0))
            self.extend(pack("6q", 10**12, 10**12, 0, -300_000_000, cluster, 1_000_000))
            self.extend(bytes(2) + IO_FEATURES)
            self.array("TBranchElement", branches, self._branch)
            self.array("TLeafElement", everything, self._leaf)
            self.extend(bytes(28))

    def _branch(self, branch: Branch) -> None:
        baskets = len(branch.basket_sizes)
        room = max(baskets + 1, 10)
        with self.frame(10):
            with self.frame(13):
                self.extend(named(branch.name, branch.title, branch.bits) + FILL_STYLE)
                self.extend(pack("4i", 101, 32000, branch.entry_offset_length, baskets))
                self.extend(pack("q", branch.basket_entries[-1]) + IO_FEATURES)
                self.extend(pack("3i", branch.offset, room, branch.split_level))
                stored = int(np.sum(branch.basket_sizes))
                self.extend(pack("4q", self._entries, 0, branch.plain_bytes, stored))
                self.array("TBranchElement", branch.children, self._branch)
                self.array("TLeafElement", [branch], self._leaf)
                self.array("TBasket", [], self._leaf)
                self._table(branch.basket_sizes, ">i4", room)
                self._table(branch.basket_entries, ">i8", room)
                self._table(branch.basket_positions, ">i8", room)
                self.extend(string(""))
            for text in (branch.class_name, branch.parent_name, branch.clones_name):
                self.extend(string(text))
            self.extend(pack("Ih", branch.checksum, branch.class_version))
            self.extend(pack("4i", branch.id, branch.type, branch.streamer_type, branch.maximum))
            self.pointer("TBranchElement", self._counter.get(branch), self._branch)
            self.extend(bytes(4))

    def _leaf(self, branch: Branch) -> None:
        with self.frame(1):
            with self.frame(2):
                self.extend(named(branch.leaf_name, branch.title))
                self.extend(pack("3i", branch.leaf_length, branch.leaf_item_size, 0))
                self.extend(pack("??", False, branch.leaf_unsigned))
                self.pointer("TLeafElement", self._counter.get(branch), self._leaf)
            self.extend(pack("ii", branch.id, branch.streamer_type))

    def _table(self, values: Sequence[int], dtype: str, room: int) -> None:
        table = np.zeros(room, dtype)
        table[: len(values)] = values
        self.extend(b"\1" + table.tobytes())
