"""The building blocks of ROOT's serialisation. All numbers are big-endian."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

BYTE_COUNT = 0x40000000
NEW_CLASS, KNOWN_CLASS = 0xFFFFFFFF, 0x80000000


def pack(layout: str, *values: Any) -> bytes:
    return struct.pack(">" + layout, *values)


def string(text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return (pack("B", len(data)) if len(data) < 255 else pack("BI", 255, len(data))) + data


def frame(version: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return pack("IH", BYTE_COUNT | len(body) + 2, version) + body


def tobject(bits: int = 0) -> bytes:
    return pack("HII", 1, 0, bits)


def named(name: str, title: str = "", bits: int = 0) -> bytes:
    return frame(1, tobject(bits), string(name), string(title))


def _class_tag(class_name: str) -> bytes:
    return pack("I", NEW_CLASS) + class_name.encode() + b"\0"


def new_pointer(class_name: str, body: bytes) -> bytes:
    """A pointer to an object that nothing else refers to."""
    tagged = _class_tag(class_name) + body
    return pack("I", BYTE_COUNT | len(tagged)) + tagged


def array_header(count: int) -> bytes:
    """What a TObjArray's frame holds before its pointers."""
    return tobject() + string("") + pack("ii", count, 0)


class Buffer(bytearray):
    """A record whose objects point at each other, so that positions matter."""

    def __init__(self, key_length: int) -> None:
        super().__init__()
        self._origin = key_length + 2
        self._positions: dict[object, int] = {}

    @contextmanager
    def _counted(self, head: bytes) -> Iterator[None]:
        start = len(self)
        self.extend(bytes(4) + head)
        yield
        self[start : start + 4] = pack("I", BYTE_COUNT | len(self) - start - 4)

    def frame(self, version: int) -> Any:
        return self._counted(pack("H", version))

    def pointer(self, class_name: str, target: Any, write: Callable[[Any], None]) -> None:
        """Write the object at its first appearance, and its position from then on."""
        identity = (class_name, id(target))
        if target is None:
            self.extend(bytes(4))
        elif identity in self._positions:
            self.extend(pack("I", self._positions[identity]))
        else:
            self._positions[identity] = len(self) + self._origin
            with self._counted(self._tag(class_name)):
                write(target)

    def _tag(self, class_name: str) -> bytes:
        """Spelt out only once: uproot copies the rest of the record for each name that it meets."""
        if class_name in self._positions:
            return pack("I", KNOWN_CLASS | self._positions[class_name])
        self._positions[class_name] = len(self) + 4 + self._origin
        return _class_tag(class_name)

    def array(self, class_name: str, items: Sequence[Any], write: Callable[[Any], None]) -> None:
        with self.frame(3):
            self.extend(array_header(len(items)))
            for item in items:
                self.pointer(class_name, item, write)
