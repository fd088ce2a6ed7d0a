"""Descriptions of C++ classes, with the type codes of ROOT's TVirtualStreamerInfo."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np


class Number(NamedTuple):
    code: int
    dtype: np.dtype  # as it is stored


NUMBERS = {
    "char": Number(1, np.dtype("i1")),
    "unsigned char": Number(11, np.dtype("u1")),
    "short": Number(2, np.dtype(">i2")),
    "int": Number(3, np.dtype(">i4")),
    "long": Number(4, np.dtype(">i8")),
    "float": Number(5, np.dtype(">f4")),
    "double": Number(8, np.dtype(">f8")),
    "unsigned short": Number(12, np.dtype(">u2")),
    "unsigned int": Number(13, np.dtype(">u4")),
    "unsigned long": Number(14, np.dtype(">u8")),
    "Long64_t": Number(16, np.dtype(">i8")),
    "ULong64_t": Number(17, np.dtype(">u8")),
    "bool": Number(18, np.dtype("?")),
}
_SIGNED = {"int8_t": "char", "int16_t": "short", "int32_t": "int", "int64_t": "long"}
FIXED_WIDTH = {f"u{fixed}": f"unsigned {name}" for fixed, name in _SIGNED.items()} | _SIGNED
FIXED_ARRAY = 20  # added to the code of its items
_STRUCT_CODE, _CONTAINER_CODE = 62, 300
_STRING_WORDS, _VECTOR_WORDS = 4, 3  # their sizes in memory
VECTOR_VERSION = 6


def vector_of(item: str) -> str:
    return f"vector<{item} >" if item.endswith(">") else f"vector<{item}>"


@cache
def item_of(vector: str) -> str:
    return vector.removeprefix("vector<").removesuffix(">").strip()


def checksum(*texts: str) -> int:
    """TClass::GetCheckSum, over a class's name and each member's name and type."""
    value = 0
    for byte in "".join(texts).encode():
        value = (3 * value + byte) % 2**32
    return value


@dataclass(frozen=True)
class Member:
    name: str
    type: "str | Struct"
    length: int = 0  # of a fixed array

    @property
    def type_name(self) -> str:
        return self.type if isinstance(self.type, str) else self.type.name

    @property
    def type_code(self) -> int:
        if self.type in NUMBERS:
            return NUMBERS[self.type_name].code + (FIXED_ARRAY if self.length else 0)
        return _STRUCT_CODE if isinstance(self.type, Struct) else _CONTAINER_CODE

    @property
    def memory(self) -> np.dtype:
        """A type with the member's size and alignment in C++."""
        if isinstance(self.type, Struct):
            return self.type.memory
        if self.type in NUMBERS:
            return np.dtype((NUMBERS[self.type].dtype, (max(self.length, 1),)))
        return np.dtype(("u8", _STRING_WORDS if self.type == "string" else _VECTOR_WORDS))


@dataclass(frozen=True)
class Struct:
    name: str
    members: tuple[Member, ...]
    version: int = 1

    @cached_property
    def checksum(self) -> int:
        spelt = [
            m.name + (f"array<{m.type_name},{m.length}>" if m.length else m.type_name)
            for m in self.members
        ]
        return checksum(self.name, *spelt)

    @cached_property
    def memory(self) -> np.dtype:
        return np.dtype([(m.name, m.memory) for m in self.members], align=True)

    @cached_property
    def flattened(self) -> list["Leaf"]:
        """The members, with nested structs flattened."""
        return list(self._leaves())

    def __hash__(self) -> int:
        return self.checksum  # which is kept, unlike the hash of all members

    def _leaves(self, prefix: str = "", offset: int = 0) -> Iterator["Leaf"]:
        assert self.memory.fields is not None
        for index, member in enumerate(self.members):
            if isinstance(member.type, Struct):
                _, inner, *_ = self.memory.fields[member.name]
                yield from member.type._leaves(f"{prefix}{member.name}.", offset + inner)
            else:
                yield Leaf(prefix + member.name, member, self, index, offset)


@dataclass(frozen=True)
class Leaf:
    path: str
    member: Member
    owner: Struct
    index: int
    owner_offset: int


def members_of(item: str | Struct) -> list[str]:
    """The columns of a vector of such items. A vector of numbers has the one column ""."""
    return [leaf.path for leaf in item.flattened] if isinstance(item, Struct) else [""]
