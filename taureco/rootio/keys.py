"""A record of a ROOT file is a TKey, which says what and where it is, and then a payload."""

import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Array
from taureco.rootio.binary import string
from taureco.rootio.damage import damaged

DIRECTORY = 100  # the position of the top directory, after the file's header
WIDE = 1000  # added to the version of a record whose positions take eight bytes, not four
_VERSION = 4
_HEAD = struct.Struct(">ihiIhh")
_POSITIONS = {False: struct.Struct(">ii"), True: struct.Struct(">qq")}  # by whether it is wide
_VERSION_AT, _POSITIONS_AT = 4, _HEAD.size


class KeyHead(NamedTuple):
    """How every key starts. Its own position and its directory's follow, then three strings."""

    fNbytes: int  # of the key and the stored payload
    fVersion: int
    fObjlen: int  # of the payload before compression
    fDatime: int
    fKeylen: int
    fCycle: int

    @classmethod
    def of(cls, record: Array) -> "KeyHead":
        if len(record) > _HEAD.size:
            head = cls._make(_HEAD.unpack_from(record.data))
            if _HEAD.size < head.fKeylen <= head.fNbytes == len(record):
                return head
        raise damaged("a record's key does not match its size")


@lru_cache(maxsize=8192)
def _strings(names: tuple[str, str, str]) -> bytes:
    return b"".join(map(string, names))


def key_length(class_name: str, name: str, title: str, is_wide: bool = True) -> int:
    return _HEAD.size + _POSITIONS[is_wide].size + len(_strings((class_name, name, title)))


def key(
    names: tuple[str, str, str],
    position: int,
    date: int,
    plain_size: int,
    stored_size: int,
    suffix: bytes = b"",
    is_wide: bool = True,
) -> bytes:
    """`names` are the class, the name and the title. A basket's header is its key's `suffix`."""
    length = key_length(*names, is_wide) + len(suffix)
    head = KeyHead(
        fNbytes=length + stored_size,
        fVersion=_VERSION + is_wide * WIDE,
        fObjlen=plain_size,
        fDatime=date,
        fKeylen=length,
        fCycle=1,
    )
    fSeekKey, fSeekPdir = position, 0 if position == DIRECTORY else DIRECTORY
    positions = _POSITIONS[is_wide].pack(fSeekKey, fSeekPdir)
    return _HEAD.pack(*head) + positions + _strings(names) + suffix


def relocate_keys(data: Array, starts: Array, position: int) -> None:
    """Tell the records of `data`, whose edges are `starts`, that it moves to `position`."""

    def at_every_byte(dtype: str) -> Array:
        return np.ndarray(len(data) - np.dtype(dtype).itemsize + 1, dtype, data, strides=(1,))

    sizes, starts = np.diff(starts), starts[:-1]
    if sizes.min() < key_length("", "", "") or (at_every_byte(">i4")[starts] != sizes).any():
        raise damaged("a record is not where the file's index says")
    is_wide = at_every_byte(">i2")[starts + _VERSION_AT] > WIDE
    for keys, dtype in ((starts[is_wide], ">i8"), (starts[~is_wide], ">i4")):
        numbers = at_every_byte(dtype)
        numbers[keys + _POSITIONS_AT] = position + keys  # fSeekKey
        numbers[keys + _POSITIONS_AT + numbers.itemsize] = DIRECTORY  # fSeekPdir
