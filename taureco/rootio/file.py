"""A ROOT file being written: keyed records, and the header and directory that index them."""

import os
import time
import uuid
from typing import Any, BinaryIO

import numpy as np
import uproot
from uproot.compression import compress

from taureco.core.ragged import Array
from taureco.rootio.binary import BYTE_COUNT, pack, string, tobject
from taureco.rootio.classes import Struct, streamer_infos

DIRECTORY = 100
SMALL_FILE_LIMIT = 2_000_000_000
COMPRESSION = uproot.ZSTD(1)
_FIXED_KEY_BYTES = 34
_LIST_COUNT = slice(17, 21)


def key_length(class_name: str, name: str, title: str) -> int:
    return _FIXED_KEY_BYTES + len(string(class_name) + string(name) + string(title))


def relocate_keys(data: bytearray, starts: Array, position: int) -> Array:
    """Tell the keys at `starts` that `data` moves to `position`; return their records' sizes."""

    def at_every_byte(dtype: str) -> Array:
        return np.ndarray(len(data) - np.dtype(dtype).itemsize + 1, dtype, data, strides=(1,))

    is_wide = at_every_byte(">i2")[starts + 4] > 1000
    for keys, dtype in ((starts[is_wide], ">i8"), (starts[~is_wide], ">i4")):
        fields = at_every_byte(dtype)
        fields[keys + 18], fields[keys + 18 + fields.itemsize] = position + keys, DIRECTORY
    return at_every_byte(">i4")[starts]


class RootFile:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream = stream
        self._name = name
        now = time.localtime()
        self._date = (now[0] - 1995) << 26 | now[1] << 22 | now[2] << 17
        self._date |= now[3] << 12 | now[4] << 6 | now[5]
        self._uuid = pack("H", 1) + uuid.uuid4().bytes
        self._listed_keys: list[bytes] = []
        self._streamers = pack("IH", 0, 5) + tobject() + string("") + pack("i", 0)
        self._streamer_key_length = 64
        self._inherited_classes: set[str] = set()
        self._infos: dict[str, bytes] = {}
        self.end = 0
        self.append(bytes(DIRECTORY + len(self._directory(0, 0, False))))

    def append(self, data: Any) -> int:
        """Write bytes at the end of the file, and return their position."""
        position = self.end
        self._stream.write(data)
        self.end += len(data)
        return position

    def reserve(self, size: int) -> int:
        """Leave room at the end for `write_at`, and return its position."""
        self.end += size
        self._stream.seek(self.end)
        return self.end - size

    def write_at(self, position: int, data: bytearray) -> None:
        """Safe from any thread."""
        rest = memoryview(data)
        while rest:
            written = os.pwrite(self._stream.fileno(), rest, position)
            rest, position = rest[written:], position + written

    def record(
        self,
        class_name: str,
        name: str,
        title: str,
        payload: bytes,
        key_suffix: bytes = b"",
        compressed: bool = True,
    ) -> tuple[int, int, bytes]:
        """Write a keyed record, and return its position, size and key."""
        stored = bytes(compress(payload, COMPRESSION)) if compressed else payload
        length = key_length(class_name, name, title) + len(key_suffix)
        size = length + len(stored)
        key = pack("ihiIhhqq", size, 1004, len(payload), self._date, length, 1, self.end, DIRECTORY)
        key += string(class_name) + string(name) + string(title) + key_suffix
        return self.append(key + stored), size, key

    def add_object(self, class_name: str, name: str, title: str, payload: bytes) -> None:
        self._listed_keys.append(self.record(class_name, name, title, payload)[2])

    def copy_object(self, key: Any) -> None:
        """Carry over a self-contained object, such as a histogram, given its uproot key."""
        start, stop = key.fSeekKey, key.fSeekKey + key.fNbytes
        data = bytearray(key.file.source.chunk(start, stop).raw_data)
        relocate_keys(data, np.array([0]), self.end)
        self.append(data)
        self._listed_keys.append(bytes(data[: key.fKeylen]))

    def describe(self, described: str | Struct) -> None:
        self._infos |= streamer_infos(described)

    def inherit_streamers(self, source: Any) -> None:
        """Start from the streamer list of an uproot file, for the branches copied from it."""
        start, stop = source.fSeekInfo, source.fSeekInfo + source.fNbytesInfo
        chunk = source.chunk(start, stop)
        key = uproot.reading.ReadOnlyKey(
            chunk, uproot.source.cursor.Cursor(start), {}, source, None
        )
        data, cursor = key.get_uncompressed_chunk_cursor()
        self._streamers = bytes(cursor.bytes(data, key.data_uncompressed_bytes, {}))
        self._streamer_key_length = key.fKeylen
        self._inherited_classes = set(source.streamers)

    def close(self) -> None:
        streamers = self._write_streamers()
        listing = pack("i", len(self._listed_keys)) + b"".join(self._listed_keys)
        keys = self.record("TFile", self._name, "", listing, compressed=False)
        large = self.end > SMALL_FILE_LIMIT - 1000
        wide = "q" if large else "i"
        end = self.end + key_length("TFile", self._name, "") + len(pack("h" + 2 * wide, 0, 0, 0))
        gap = pack("h" + 2 * wide, 1001 if large else 1, end, SMALL_FILE_LIMIT + large * end)
        free = self.record("TFile", self._name, "", gap, compressed=False)

        header = b"root" + pack("ii", 63204 + large * 1_000_000, DIRECTORY)
        header += pack(2 * wide + "iii", end, free[0], free[1], 1, self._name_size)
        header += pack("Bi" + wide + "i", 8 if large else 4, 101, *streamers) + self._uuid
        self._stream.seek(0)
        self._stream.write(header.ljust(DIRECTORY, b"\0") + self._directory(*keys[:2], large))

    def _write_streamers(self) -> tuple[int, int]:
        added = [info for name, info in self._infos.items() if name not in self._inherited_classes]
        data = bytearray(self._streamers + b"".join(info + b"\0" for info in added))
        data[:4] = pack("I", BYTE_COUNT | len(data) - 4)
        data[_LIST_COUNT] = pack("i", int.from_bytes(data[_LIST_COUNT], "big") + len(added))
        # Positions inside an inherited list count its key, so ours must be exactly as long.
        title = " " * (self._streamer_key_length - key_length("TList", "StreamerInfo", ""))
        return self.record("TList", "StreamerInfo", title, bytes(data))[:2]

    @property
    def _name_size(self) -> int:
        return 26 + len(string("TFile")) + 2 * len(string(self._name) + string(""))

    def _directory(self, keys_position: int, keys_size: int, large: bool) -> bytes:
        names = string(self._name) + string("")
        body = pack("hIIii", 1005 if large else 5, *[self._date] * 2, keys_size, self._name_size)
        body += pack("3q" if large else "3i", DIRECTORY, 0, keys_position) + self._uuid
        body = names + body.ljust(60, b"\0")
        length = self._name_size - len(names)
        key = pack(
            "ihiIhhii", length + len(body), 4, len(body), self._date, length, 1, DIRECTORY, 0
        )
        return key + string("TFile") + names + body
