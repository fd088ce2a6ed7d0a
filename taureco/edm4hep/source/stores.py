"""Flat columns out of a TTree or an RNTuple, behind one interface."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import awkward as ak
import numpy as np

from taureco.core.ragged import Rows, offsets_of
from taureco.rootio.baskets import VECTOR_HEADER_BYTES, entry_bytes, header_mask
from taureco.rootio.classes import NUMBERS, Member, Struct, item_of
from taureco.rootio.values import FRAME_BYTES, decode_all

_TYPE_OF_CODE = dict(NUMBERS.values())
_FIXED_WIDTH = {"int16_t": "short", "int32_t": "int", "int64_t": "long"}


class Store(Protocol):
    source: Any
    size: int
    types: dict[str, str]  # C++ type of each top-level branch

    def members(self, branch: str) -> list[str]: ...

    def version(self, branch: str) -> int:
        """The class version of what the branch is a vector of."""
        ...

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows: ...

    def lists(self, branch: str) -> list[Any]:
        """Every entry of an unsplit vector, as Python lists."""
        ...


def root_type(name: str) -> str:
    """A C++ type name as a TTree spells it."""
    name = name.replace("std::", "")
    for fixed, plain in _FIXED_WIDTH.items():
        name = name.replace(f"u{fixed}", f"unsigned {plain}").replace(fixed, plain)
    return name.replace(">>", "> >")


class TreeStore:
    """Reads baskets directly: podio's are plain arrays, and uproot's interpretations cost more
    than decompressing them."""

    def __init__(self, tree: Any) -> None:
        self.source = tree
        self.size: int = tree.num_entries
        self.branches = {branch.name: branch for branch in tree.branches}
        self.types = {n: str(b.all_members.get("fClassName", "")) for n, b in self.branches.items()}

    def children(self, branch: str) -> dict[str, Any]:
        return {
            child.name.removeprefix(f"{branch}.").partition("[")[0]: child
            for child in self.branches[branch].branches
        }

    def members(self, branch: str) -> list[str]:
        return list(self.children(branch)) or [""]

    def version(self, branch: str) -> int:
        return max((c.member("fClassVersion") for c in self.children(branch).values()), default=1)

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows:
        data, starts = entry_bytes(self.branches[branch], start, stop)
        children = self.children(branch)
        if not children:
            dtype = NUMBERS[item_of(self.types[branch])][1]
            sizes = starts - VECTOR_HEADER_BYTES * np.arange(len(starts))
            return Rows(sizes // dtype.itemsize, {"": _native(data[~header_mask(starts)], dtype)})
        rows = Rows(offsets_of(data.view(">i4")), {})
        for member in members:
            child = children[member]
            code, length = child.member("fStreamerType"), child.member("fLeaves")[0].member("fLen")
            values = _native(entry_bytes(child, start, stop)[0], _TYPE_OF_CODE[code % 20])
            shape = (rows.offsets[-1], length) if code > 20 else (rows.offsets[-1],)
            rows.columns[member] = values.reshape(shape)
        return rows

    def lists(self, branch: str) -> list[Any]:
        data, starts = entry_bytes(self.branches[branch], 0, self.size)
        bodies = [data[a + FRAME_BYTES : b].tobytes() for a, b in pairwise(starts)]
        return [decode_all(self.types[branch], body)[0] for body in bodies]


def _native(data: Any, dtype: np.dtype) -> Any:
    return data.view(dtype).byteswap(inplace=True).view(dtype.newbyteorder())


class NTupleStore:
    def __init__(self, ntuple: Any) -> None:
        self.source = ntuple
        self.size: int = ntuple.num_entries
        self._fields = ntuple.field_records
        self._top = {f.field_name: n for n, f in enumerate(self._fields) if f.parent_field_id == n}
        self.types = {name: root_type(self._fields[n].type_name) for name, n in self._top.items()}

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for number, record in enumerate(self._fields):
            if record.parent_field_id != number:
                children.setdefault(record.parent_field_id, []).append(number)
        return children

    def item(self, branch: str) -> str | Struct:
        """What the branch is a vector of."""
        return self._member(self._children[self._top[branch]][0]).type

    def version(self, branch: str) -> int:
        return self._fields[self._children[self._top[branch]][0]].type_version

    def _member(self, number: int) -> Member:
        record = self._fields[number]
        name, type_name = record.field_name, root_type(record.type_name)
        inner = tuple(self._member(child) for child in self._children.get(number, ()))
        if record.repetition:
            return Member(name, inner[0].type, record.repetition)
        is_class = inner and not type_name.startswith("vector<")
        return Member(name, Struct(type_name, inner) if is_class else type_name)

    def members(self, branch: str) -> list[str]:
        item = self.item(branch)
        return [leaf.path for leaf in item.leaves()] if isinstance(item, Struct) else [""]

    def array(self, branch: str, start: int, stop: int) -> Any:
        return self.source[branch].array(entry_start=start, entry_stop=stop)

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows:
        return rows_of(self.array(branch, start, stop), members)

    def lists(self, branch: str) -> list[Any]:
        return self.array(branch, 0, self.size).tolist()


def rows_of(array: Any, members: Sequence[str]) -> Rows:
    """The members, given as dotted paths, of an awkward array of lists of records."""
    flat = ak.flatten(array)
    columns = {m: ak.to_numpy(flat[tuple(m.split("."))] if m else flat) for m in members}
    return Rows(offsets_of(ak.to_numpy(ak.num(array))), columns)


def open_store(source: Any) -> Store:
    return TreeStore(source) if source.classname == "TTree" else NTupleStore(source)
