"""Flat columns out of a TTree or an RNTuple, behind one interface."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from taureco.core.ragged import Rows, offsets_of
from taureco.errors import InputError
from taureco.rootio.binary import FRAME_BYTES
from taureco.rootio.classes import (
    FIXED_ARRAY,
    FIXED_WIDTH,
    NUMBERS,
    Leaf,
    Member,
    Struct,
    item_of,
    members_of,
)
from taureco.rootio.damage import damaged
from taureco.rootio.ntuple import Field, StoredNTuple
from taureco.rootio.stored import StoredBranch, StoredTree
from taureco.rootio.values import Value, decode_all, decode_vectors

_NAME_OF_CODE = {number.code: name for name, number in NUMBERS.items()}
_COUNT = np.dtype(">i4")


class Store(Protocol):
    size: int
    types: dict[str, str]  # C++ type of each top-level branch

    def members(self, branch: str) -> list[str]: ...

    def version(self, branch: str) -> int:
        """The class version of what the branch is a vector of."""
        ...

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows: ...


def root_type(name: str) -> str:
    """A C++ type name as a TTree spells it."""
    name = name.replace("std::", "")
    for fixed, plain in FIXED_WIDTH.items():
        name = name.replace(fixed, plain)
    return name.replace(">>", "> >")


class TreeStore:
    """Reads baskets directly: podio's are plain arrays, and uproot's interpretations cost more
    than decompressing them."""

    def __init__(self, tree: StoredTree) -> None:
        self.size, self.branches = tree.size, tree.branches
        self.types = {name: branch.class_name for name, branch in self.branches.items()}

    def children(self, branch: str) -> dict[str, StoredBranch]:
        return {
            child.name.removeprefix(f"{branch}.").partition("[")[0]: child
            for child in self.branches[branch].children
        }

    def members(self, branch: str) -> list[str]:
        return list(self.children(branch)) or [""]

    def version(self, branch: str) -> int:
        children = self.branches[branch].children
        return children[0].description.class_version if children else 1

    def number_types(self, branch: str) -> dict[str, str]:
        """The type of each member that is one number."""
        codes = {m: child.description.streamer_type for m, child in self.children(branch).items()}
        return {m: _NAME_OF_CODE[code] for m, code in codes.items() if code in _NAME_OF_CODE}

    def layout(self, branch: str) -> dict[str, str]:
        """What each of the branch's columns holds. Equal layouts can share a branch."""
        branches = (stored.description for stored in self.branches[branch].walk())
        return {
            b.name: f"{b.class_name} version {b.class_version} (checksum {b.checksum:x})"
            for b in branches
        }

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows:
        item, top = item_of(self.types[branch]), self.branches[branch]
        if item in NUMBERS:
            top.file.expect([top], start, stop)
            offsets, values = decode_vectors(item, *top.entries(start, stop))
            return Rows(offsets, {"": values})
        children = self.children(branch)
        if not children:
            raise InputError(f"holds {branch} unsplit or without members; rewrite it with podio")
        top.file.expect([top, *map(children.__getitem__, members)], start, stop)
        counts = top.numbers(start, stop, _COUNT, stop - start)
        if counts.min(initial=0) < 0:
            raise damaged(f"{branch} has an impossible length")
        rows = Rows(offsets_of(counts), {})
        for member in members:
            child = children[member]
            code, length = child.description.streamer_type, child.description.leaf_length
            dtype = NUMBERS[_NAME_OF_CODE[code % FIXED_ARRAY]].dtype
            values = child.numbers(start, stop, dtype, rows.offsets[-1] * length)
            rows.columns[member] = values.reshape(-1, length) if code > FIXED_ARRAY else values
        return rows

    def lists(self, branch: str, start: int = 0, stop: int | None = None) -> list[Value]:
        """Entries of an unsplit vector, as Python lists."""
        entries = entry_list(self.branches[branch], start, self.size if stop is None else stop)
        return [one_value(self.types[branch], entry[FRAME_BYTES:]) for entry in entries]

    def contents(self, branch: str) -> list[Value]:
        """All that the branch holds, in a form that can only be compared."""
        return [entry_list(stored, 0, self.size) for stored in self.branches[branch].walk()]


def entry_list(branch: StoredBranch, start: int, stop: int) -> list[bytes]:
    data, starts = branch.entries(start, stop)
    whole = data.tobytes()
    return [whole[first:end] for first, end in pairwise(starts.tolist())]


def one_value(type_name: str, data: bytes) -> Value:
    values = decode_all(type_name, data)
    if len(values) != 1:
        raise damaged(f"an entry does not hold one {type_name}")
    return values[0]


class NTupleStore:
    def __init__(self, ntuple: StoredNTuple) -> None:
        self._ntuple, self.size = ntuple, ntuple.size
        self.types = {name: root_type(field.type) for name, field in ntuple.fields.items()}

    def _item(self, branch: str) -> Field:
        return self._ntuple.fields[branch].children[0]

    def item(self, branch: str) -> str | Struct:
        """What the branch is a vector of."""
        return _member(self._item(branch)).type

    def version(self, branch: str) -> int:
        return self._item(branch).version

    def members(self, branch: str) -> list[str]:
        return members_of(self.item(branch))

    def _leaves(self, branch: str) -> Iterable[Leaf]:
        item = self.item(branch)
        return item.flattened if isinstance(item, Struct) else ()

    def number_types(self, branch: str) -> dict[str, str]:
        members = {leaf.path: leaf.member for leaf in self._leaves(branch)}
        return {p: m.type_name for p, m in members.items() if m.type in NUMBERS and not m.length}

    def layout(self, branch: str) -> dict[str, str]:
        return {
            branch: f"{self.types[branch]} version {self.version(branch)}",
            **{f"{branch}.{leaf.path}": leaf.member.type_name for leaf in self._leaves(branch)},
        }

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows:
        leaves = [_descendant(self._item(branch), member) for member in members]
        offsets, columns = self._ntuple.vectors(self._ntuple.fields[branch], leaves, start, stop)
        return Rows(offsets, dict(zip(members, columns)))

    def lists(self, branch: str, start: int = 0, stop: int | None = None) -> list[Value]:
        return self._ntuple.array(branch, start, self.size if stop is None else stop).tolist()

    contents = lists


FileStore = TreeStore | NTupleStore


def _member(field: Field) -> Member:
    type_name, inner = root_type(field.type), tuple(map(_member, field.children))
    if field.length:
        return Member(field.name, inner[0].type, field.length)
    is_class = inner and not type_name.startswith("vector<")
    return Member(field.name, Struct(type_name, inner) if is_class else type_name)


def _descendant(field: Field, path: str) -> Field:
    for name in filter(None, path.split(".")):
        field = next(child for child in field.children if child.name == name)
    return field


def open_store(stored: StoredTree | StoredNTuple) -> FileStore:
    return TreeStore(stored) if isinstance(stored, StoredTree) else NTupleStore(stored)
