"""A TBranchElement with its leaf, and the three shapes of branch that can be built."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from taureco.rootio.classes import NUMBERS, VECTOR_VERSION, Leaf, Struct, checksum, vector_of

PLAIN_BITS, SPLIT_BITS = 0x500000, 0x520000  # fBits, as ROOT sets them
SPLIT_VECTOR, VECTOR_MEMBER = 4, 41  # fType
_UNSPLIT, _SPLIT_OBJECT = -1, -2  # fID, which for a member is its place in its class
_FULL_SPLIT = 99


@dataclass(eq=False)
class Branch:
    name: str
    title: str
    leaf_name: str
    class_name: str
    checksum: int
    class_version: int
    parent_name: str = ""
    clones_name: str = ""
    id: int = _UNSPLIT
    type: int = 0
    streamer_type: int = -1
    offset: int = 0
    split_level: int = _FULL_SPLIT
    bits: int = PLAIN_BITS
    entry_offset_length: int = 1000  # zero: entries have one size, and baskets no table of them
    leaf_length: int = 1
    leaf_item_size: int = 0
    leaf_unsigned: bool = False
    children: list["Branch"] = field(default_factory=list)

    # What has been written so far.
    maximum: int = 0  # the longest vector
    plain_bytes: int = field(init=False, default=0)
    basket_sizes: "array[int]" = field(init=False, default_factory=lambda: array("q"))
    basket_positions: "array[int]" = field(init=False, default_factory=lambda: array("q"))
    basket_entries: "array[int]" = field(init=False, default_factory=lambda: array("q", [0]))

    def walk(self) -> Iterator["Branch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def emptied(self, children: list["Branch"]) -> "Branch":
        """A branch like this one, with no baskets."""
        return replace(self, children=children)

    def add_basket(self, position: int, size: int, entries: int) -> None:
        self.basket_positions.append(position)
        self.basket_sizes.append(size)
        self.basket_entries.append(self.basket_entries[-1] + entries)


def unsplit_vector(name: str, type_name: str) -> Branch:
    return Branch(name, name, name, type_name, checksum(type_name), VECTOR_VERSION)


def split_vector(name: str, item: Struct) -> Branch:
    branch = unsplit_vector(name, vector_of(item.name))
    branch.title = branch.leaf_name = f"{name}_"
    branch.clones_name, branch.type, branch.bits = item.name, SPLIT_VECTOR, SPLIT_BITS
    for leaf in item.flattened:
        child = _member(leaf, item, f"{name}.{leaf.path}", f"{leaf.member.name}[{name}_]")
        child.type = VECTOR_MEMBER
        branch.children.append(child)
    return branch


def split_object(name: str, struct: Struct) -> Branch:
    branch = Branch(
        name, name, name, struct.name, struct.checksum, struct.version, id=_SPLIT_OBJECT
    )
    branch.bits = SPLIT_BITS
    for leaf in struct.flattened:
        child = _member(leaf, struct, leaf.path, leaf.path)
        if leaf.member.type in NUMBERS:
            child.split_level, child.entry_offset_length = _FULL_SPLIT - 1, 0
        branch.children.append(child)
    return branch


def _member(leaf: Leaf, parent: Struct, name: str, title: str) -> Branch:
    member = leaf.member
    return Branch(
        name=f"{name}[{member.length}]" if member.length else name,
        title=title,
        leaf_name=name,
        class_name=leaf.owner.name,
        checksum=leaf.owner.checksum,
        class_version=leaf.owner.version,
        parent_name=parent.name,
        id=leaf.index,
        streamer_type=member.type_code,
        offset=leaf.owner_offset,
        split_level=0,
        leaf_length=max(member.length, 1),
        leaf_item_size=NUMBERS[member.type_name].dtype.itemsize if member.type in NUMBERS else 0,
        leaf_unsigned=member.type_name.startswith("unsigned"),
    )
