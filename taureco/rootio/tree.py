"""A TTree being filled, a basket at a time. A branch is made when it is first filled."""

from collections.abc import Iterable

from taureco.rootio.branches import Branch
from taureco.rootio.file import RootFile
from taureco.rootio.filling import Filled, Filler, PackedBasket
from taureco.rootio.keys import key_length
from taureco.rootio.stored import StoredObject
from taureco.rootio.tree_record import TreeRecord


class Tree(Filler):
    def __init__(self, file: RootFile, name: str) -> None:
        super().__init__(name)
        self.file = file
        self.branches: dict[str, Branch] = {}
        self.cluster = -30_000_000  # ROOT's auto-flush: entries, or bytes if negative

    def add(self, filled: Filled) -> None:
        shape = filled.shape
        if shape.name not in self.branches:
            self.branches[shape.name] = shape.new_branch()
            for described in shape.types:
                self.file.describe(described)
        top = self.branches[shape.name]
        top.maximum = max(top.maximum, filled.longest)
        for branch, basket in zip((top, *top.children), filled.baskets, strict=True):
            self.add_basket(branch, basket)

    def extend(self, portion: Iterable[Filled]) -> None:
        for filled in portion:
            self.add(filled)

    def add_basket(self, branch: Branch, basket: PackedBasket | None) -> None:
        if basket is not None:
            names = "TBasket", branch.name, basket.title
            record = self.file.record(names, basket.plain_size, basket.stored, basket.header)
            branch.plain_bytes += len(record.key) + basket.plain_size
            branch.add_basket(record.position, record.size, basket.entries)

    def close(self) -> None:
        tops = list(self.branches.values())
        # A split object has no baskets of its own, and a tree of no entries has none at all.
        filled = {branch.basket_entries[-1] for top in tops for branch in top.walk()} - {0}
        assert len(filled) <= 1, f"the branches of {self.name} differ in length: {filled}"
        title = f"{self.name} data tree"
        length = key_length("TTree", self.name, title)
        record = TreeRecord(length, self.name, title, tops, max(filled, default=0), self.cluster)
        self.file.add_object(StoredObject("TTree", self.name, title, length, bytes(record)))
