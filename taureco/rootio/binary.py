"""The building blocks of ROOT's serialisation (TBufferFile). All numbers are big-endian."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

T = TypeVar("T")

BYTE_COUNT = 0x40000000  # marks a number as the length of what follows
FRAME_BYTES = 6  # a byte count and a class version
NULL_POINTER = bytes(4)
LONG_STRING = 255  # in place of a string's length, says that four bytes of length follow
NEW_CLASS, KNOWN_CLASS = 0xFFFFFFFF, 0x80000000
MAP_OFFSET = 2  # added to positions, so that none is taken for a null pointer
_TOBJARRAY_VERSION = 3
# Of the classes in a tree's record, as they have been since ROOT 6.12.
VERSIONS = {"TTree": 20, "TBranch": 13, "TBranchElement": 10, "TLeaf": 2, "TLeafElement": 1}

u8, i16, u16, i32, u32, i64, f32, f64 = (struct.Struct(f">{code}").pack for code in "BhHiIqfd")


def fields(**members: bytes) -> bytes:
    """A record's members, back to back. The names are for the reader of the code."""
    return b"".join(members.values())


def string(text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return (u8(len(data)) if len(data) < LONG_STRING else u8(LONG_STRING) + u32(len(data))) + data


def counted(body: bytes) -> bytes:
    return u32(BYTE_COUNT | len(body)) + body


def frame(version: int, *parts: bytes) -> bytes:
    """An object: its length, its class's version and its members."""
    return counted(u16(version) + b"".join(parts))


def tobject(bits: int = 0) -> bytes:
    return fields(version=u16(1), fUniqueID=u32(0), fBits=u32(bits))


def named(name: str, title: str = "", bits: int = 0) -> bytes:
    """A TNamed."""
    return frame(1, tobject(bits), string(name), string(title))


def _class_tag(class_name: str) -> bytes:
    return u32(NEW_CLASS) + class_name.encode() + b"\0"


def new_pointer(class_name: str, body: bytes) -> bytes:
    """A pointer to an object that nothing else refers to."""
    return counted(_class_tag(class_name) + body)


def _array_header(count: int) -> bytes:
    return tobject() + fields(fName=string(""), count=i32(count), fLowerBound=i32(0))


def object_array(pointers: Sequence[bytes]) -> bytes:
    """A TObjArray of objects that nothing else refers to."""
    return frame(_TOBJARRAY_VERSION, _array_header(len(pointers)), *pointers)


class Buffer(bytearray):
    """A record whose objects point at each other, so that positions matter."""

    def __init__(self, key_length: int) -> None:
        super().__init__()
        self._origin = key_length + MAP_OFFSET
        self._positions: dict[object, int] = {}

    @contextmanager
    def _counted(self, head: bytes) -> Iterator[None]:
        start = len(self)
        self.extend(u32(0) + head)
        yield
        self[start : start + 4] = u32(BYTE_COUNT | len(self) - start - 4)

    def frame(self, version: int) -> AbstractContextManager[None]:
        return self._counted(u16(version))

    def pointer(self, class_name: str, target: T | None, write: Callable[[T], None]) -> None:
        """Write the object at its first appearance, and its position from then on."""
        identity = (class_name, id(target))
        if target is None:
            self.extend(NULL_POINTER)
        elif identity in self._positions:
            self.extend(u32(self._positions[identity]))
        else:
            self._positions[identity] = len(self) + self._origin
            with self._counted(self._tag(class_name)):
                write(target)

    def _tag(self, class_name: str) -> bytes:
        """Spelt out only once: uproot copies the rest of the record for each name that it meets."""
        if class_name in self._positions:
            return u32(KNOWN_CLASS | self._positions[class_name])
        self._positions[class_name] = len(self) + 4 + self._origin
        return _class_tag(class_name)

    def array(self, class_name: str, items: Sequence[T], write: Callable[[T], None]) -> None:
        """A TObjArray."""
        with self.frame(_TOBJARRAY_VERSION):
            self.extend(_array_header(len(items)))
            for item in items:
                self.pointer(class_name, item, write)
