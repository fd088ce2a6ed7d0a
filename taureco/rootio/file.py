"""A ROOT file being written: keyed records, and the header and directory that index them."""

import os
import time
import uuid
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from taureco.core.ragged import Array
from taureco.rootio.binary import counted, fields, frame, i16, i32, i64, string, tobject, u8, u32
from taureco.rootio.classes import Struct
from taureco.rootio.compression import compressed
from taureco.rootio.keys import DIRECTORY, WIDE, key, key_length
from taureco.rootio.stored import StoredFile, StoredObject
from taureco.rootio.streamers import streamer_infos

SMALL_FILE_LIMIT = 2_000_000_000  # beyond it, positions take eight bytes
COMPRESSION_SETTING = 101  # ROOT's default, for whatever is added to the file later
_ROOT_VERSION, _LARGE_FILE = 63204, 1_000_000
_DIRECTORY_VERSION, _FREE_LIST_VERSION, _UUID_VERSION, _TLIST_VERSION = 5, 1, 1, 5
_DIRECTORY_BYTES = 60
_EMPTY_LIST = frame(_TLIST_VERSION, tobject(), fields(fName=string(""), count=i32(0)))
_LIST_COUNT_AT = len(_EMPTY_LIST) - 4


class Record(NamedTuple):
    position: int
    size: int
    key: bytes


def _datime() -> int:
    """Now, packed as a TDatime."""
    now = time.localtime()
    day = (now.tm_year - 1995) << 26 | now.tm_mon << 22 | now.tm_mday << 17
    return day | now.tm_hour << 12 | now.tm_min << 6 | now.tm_sec


class RootFile:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream = stream
        self._names = ("TFile", name, "")
        self._date = _datime()
        self._uuid = i16(_UUID_VERSION) + uuid.uuid4().bytes
        self._listed_keys: dict[str, bytes] = {}
        self._streamers = StoredObject("TList", "StreamerInfo", "", 0, _EMPTY_LIST)
        self._inherited_classes: set[str] = set()
        self.infos: dict[str, bytes] = {}  # streamer infos, by class name
        self.end = 0
        self.reserve(DIRECTORY + len(self._directory(Record(0, 0, b""), False)))

    def reserve(self, size: int) -> int:
        """Leave room at the end for `write_at`, and return its position."""
        self.end += size
        self._stream.seek(self.end)
        return self.end - size

    def write_at(self, position: int, data: Array) -> None:
        """Safe from any thread."""
        rest = data.data
        while rest:
            written = os.pwrite(self._stream.fileno(), rest, position)
            rest, position = rest[written:], position + written

    def record(
        self,
        names: tuple[str, str, str],
        plain_size: int,
        stored: bytes,
        key_suffix: bytes = b"",
        is_wide: bool = True,
    ) -> Record:
        """Append a key and a payload. `names` are the class, the name and the title."""
        head = key(names, self.end, self._date, plain_size, len(stored), key_suffix, is_wide)
        written = Record(self.end, len(head) + len(stored), head)
        self._stream.write(head + stored)
        self.end += written.size
        return written

    def add_object(self, stored: StoredObject) -> None:
        """Positions inside a payload count its key, so the key keeps its length where it can.

        It cannot beyond 2 GB, so add early what holds any. It replaces an object of its name.
        """
        names = (stored.class_name, stored.name, stored.title)
        is_wide = stored.key_length == key_length(*names) or self.end > SMALL_FILE_LIMIT
        payload = stored.payload
        written = self.record(names, len(payload), compressed(payload), is_wide=is_wide)
        self._listed_keys[stored.name] = written.key

    def remove_object(self, name: str) -> None:
        self._listed_keys.pop(name, None)

    def describe(self, described: str | Struct) -> None:
        self.infos |= streamer_infos(described)

    def inherit_streamers(self, source: StoredFile) -> None:
        """Start from another file's streamer list, for the branches copied from it."""
        self._streamers = source.streamer_list()
        self._inherited_classes = source.described_classes()

    def adopt_streamers(self, source: StoredFile, class_names: Iterable[str]) -> None:
        """Take from another file the descriptions of those classes that are still missing."""
        for name in class_names:
            if name not in self._inherited_classes and name not in self.infos:
                self.infos |= source.streamer_infos(name)

    def close(self) -> None:
        streamers = self._write_streamers()
        listing = i32(len(self._listed_keys)) + b"".join(self._listed_keys.values())
        keys = self.record(self._names, len(listing), listing)
        is_large = self.end + key_length(*self._names) + len(_gap(0, True)) > SMALL_FILE_LIMIT
        gap = _gap(self.end + key_length(*self._names) + len(_gap(0, is_large)), is_large)
        free = self.record(self._names, len(gap), gap)
        place = i64 if is_large else i32
        header = fields(
            magic=b"root",
            fVersion=i32(_ROOT_VERSION + is_large * _LARGE_FILE),
            fBEGIN=i32(DIRECTORY),
            fEND=place(self.end),
            fSeekFree=place(free.position),
            fNbytesFree=i32(free.size),
            nfree=i32(1),
            fNbytesName=i32(self._name_size),
            fUnits=u8(len(place(0))),
            fCompress=i32(COMPRESSION_SETTING),
            fSeekInfo=place(streamers.position),
            fNbytesInfo=i32(streamers.size),
            fUUID=self._uuid,
        )
        self._stream.seek(0)
        self._stream.write(header.ljust(DIRECTORY, b"\0") + self._directory(keys, is_large))

    def _write_streamers(self) -> Record:
        added = [info for name, info in self.infos.items() if name not in self._inherited_classes]
        old = self._streamers.payload
        count = int.from_bytes(old[_LIST_COUNT_AT : len(_EMPTY_LIST)], "big") + len(added)
        items = old[len(_EMPTY_LIST) :] + b"".join(info + string("") for info in added)
        payload = counted(old[4:_LIST_COUNT_AT] + i32(count) + items)
        # Positions inside an inherited list count its key, so ours must be exactly as long.
        title = " " * (self._streamers.key_length - key_length("TList", "StreamerInfo", ""))
        return self.record(("TList", "StreamerInfo", title), len(payload), compressed(payload))

    @property
    def _name_and_title(self) -> bytes:
        return b"".join(map(string, self._names[1:]))

    @property
    def _name_size(self) -> int:
        return key_length(*self._names, is_wide=False) + len(self._name_and_title)

    def _directory(self, keys: Record, is_large: bool) -> bytes:
        place = i64 if is_large else i32
        body = self._name_and_title + fields(
            version=i16(_DIRECTORY_VERSION + is_large * WIDE),
            fDatimeC=u32(self._date),
            fDatimeM=u32(self._date),
            fNbytesKeys=i32(keys.size),
            fNbytesName=i32(self._name_size),
            fSeekDir=place(DIRECTORY),
            fSeekParent=place(0),
            fSeekKeys=place(keys.position),
            fUUID=self._uuid,
        ).ljust(_DIRECTORY_BYTES, b"\0")
        return key(self._names, DIRECTORY, self._date, len(body), len(body), is_wide=False) + body


def _gap(end: int, is_large: bool) -> bytes:
    """A TFree: the one free stretch of the file, which is all that lies beyond its end."""
    place = i64 if is_large else i32
    return fields(
        version=i16(_FREE_LIST_VERSION + is_large * WIDE),
        fFirst=place(end),
        fLast=place(SMALL_FILE_LIMIT + is_large * end),
    )
