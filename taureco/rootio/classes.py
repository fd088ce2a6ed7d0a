"""Descriptions of C++ classes, and the streamer infos that tell a reader about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from taureco.rootio.binary import array_header, frame, named, new_pointer, pack, string

# C++ name: ROOT's type code and the stored type.
NUMBERS: dict[str, tuple[int, np.dtype]] = {
    "char": (1, np.dtype("i1")),
    "unsigned char": (11, np.dtype("u1")),
    "short": (2, np.dtype(">i2")),
    "int": (3, np.dtype(">i4")),
    "long": (4, np.dtype(">i8")),
    "float": (5, np.dtype(">f4")),
    "double": (8, np.dtype(">f8")),
    "unsigned short": (12, np.dtype(">u2")),
    "unsigned int": (13, np.dtype(">u4")),
    "unsigned long": (14, np.dtype(">u8")),
    "Long64_t": (16, np.dtype(">i8")),
    "ULong64_t": (17, np.dtype(">u8")),
    "bool": (18, np.dtype("?")),
}
VECTOR_VERSION = 6


def vector_of(item: str) -> str:
    return f"vector<{item} >" if item.endswith(">") else f"vector<{item}>"


def item_of(vector: str) -> str:
    return vector.removeprefix("vector<").removesuffix(">").strip()


def checksum(*texts: str) -> int:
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
            return NUMBERS[self.type_name][0] + (20 if self.length else 0)
        return 62 if isinstance(self.type, Struct) else 300

    @property
    def memory(self) -> np.dtype:
        """A type with the member's size and alignment in C++."""
        if isinstance(self.type, Struct):
            return self.type.memory
        if self.type in NUMBERS:
            return np.dtype((NUMBERS[self.type][1], (max(self.length, 1),)))
        return np.dtype(("u8", 4 if self.type == "string" else 3))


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

    def leaves(self, prefix: str = "", offset: int = 0) -> Iterator["Leaf"]:
        """The members, with nested structs flattened."""
        for index, member in enumerate(self.members):
            if isinstance(member.type, Struct):
                inner = offset + cast(Any, self.memory.fields)[member.name][1]
                yield from member.type.leaves(f"{prefix}{member.name}.", inner)
            else:
                yield Leaf(prefix + member.name, member, self, index, offset)


@dataclass(frozen=True)
class Leaf:
    path: str
    member: Member
    owner: Struct
    index: int
    owner_offset: int


def streamer_infos(described: "str | Struct") -> dict[str, bytes]:
    """The infos of a struct or a vector type, and of the structs inside, by class name."""
    if isinstance(described, str):
        element = _vector_element("This", described, 0)
        return {described: _info(described, checksum(described), VECTOR_VERSION, [element])}
    elements = [_element(member) for member in described.members]
    infos = {described.name: _info(described.name, described.checksum, described.version, elements)}
    for member in described.members:
        if isinstance(member.type, Struct):
            infos |= streamer_infos(member.type)
    return infos


def _info(name: str, class_checksum: int, version: int, elements: list[bytes]) -> bytes:
    listed = new_pointer("TObjArray", frame(3, array_header(len(elements)), *elements))
    body = frame(9, named(name, bits=0x10000), pack("Ii", class_checksum, version), listed)
    return new_pointer("TStreamerInfo", body)


def _base(name: str, code: int, size: int, type_name: str, length: int = 0) -> bytes:
    shape = pack("9i", code, size, length, bool(length), length, 0, 0, 0, 0)
    return frame(4, named(name), shape, string(type_name))


def _vector_element(name: str, type_name: str, size: int) -> bytes:
    item_code = NUMBERS.get(item_of(type_name), (61,))[0]
    body = frame(3, _base(name, 500, size, type_name), pack("ii", 1, item_code))
    return new_pointer("TStreamerSTL", body)


def _element(member: Member) -> bytes:
    name, size, type_name = member.name, member.memory.itemsize, member.type_name
    if type_name == "string":
        body = frame(3, _base(name, 500, size, type_name), pack("ii", 365, 365))
        return new_pointer("TStreamerSTLstring", frame(2, body))
    if type_name.startswith("vector<"):
        return _vector_element(name, type_name, size)
    kind = "TStreamerBasicType" if type_name in NUMBERS else "TStreamerObjectAny"
    return new_pointer(
        kind, frame(2, _base(name, member.type_code, size, type_name, member.length))
    )
