"""A branch's next entries as compressed baskets. Any thread or process can make them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Array, Rows, counts_of, offsets_of
from taureco.rootio import baskets, branches
from taureco.rootio.binary import frame, string
from taureco.rootio.branches import Branch
from taureco.rootio.classes import NUMBERS, Struct, vector_of
from taureco.rootio.compression import compressed
from taureco.rootio.keys import key_length
from taureco.rootio.values import VECTOR_FRAME_VERSION, Value, encode, encode_vectors

Entries = tuple[bytes, Array]  # entry i is data[starts[i]:starts[i + 1]]


class Shape(NamedTuple):
    """How to build a top-level branch."""

    build: Callable[..., Branch]
    name: str
    types: tuple[str | Struct, ...]  # the one to build it of, then any others to describe

    def new_branch(self) -> Branch:
        return self.build(self.name, self.types[0])


class PackedBasket(NamedTuple):
    """All of a basket but its position."""

    title: str
    header: bytes
    stored: bytes
    plain_size: int
    entries: int


class Filled(NamedTuple):
    shape: Shape
    baskets: list[PackedBasket | None]  # for the branch, and then each of its children
    longest: int = 0  # of its vectors


@lru_cache(maxsize=4096)
def _prototypes(shape: Shape) -> list[Branch]:
    return list(shape.new_branch().walk())


class Filler(ABC):
    def __init__(self, name: str) -> None:
        self.name = name  # of the tree

    @abstractmethod
    def add(self, filled: Filled) -> None: ...

    def fill(self, name: str, item: str | Struct, rows: Rows) -> None:
        """Fill a `vector<item>`: split for a struct, whose members are zero unless in `rows`."""
        if isinstance(item, Struct):
            shape = Shape(branches.split_vector, name, (item, vector_of(item.name)))
            self._pack(shape, _columns(item, rows), int(counts_of(rows.offsets).max(initial=0)))
        else:
            shape = Shape(branches.unsplit_vector, name, (vector_of(item),))
            self._pack(shape, [encode_vectors(item, rows.offsets, rows[""])])

    def fill_lists(self, name: str, type_name: str, entries: Sequence[Sequence[Value]]) -> None:
        """Fill an unsplit vector of strings or of vectors, from Python lists."""
        if any(entries):
            encoded = _framed(_bodies(type_name, entries))
        else:  # as most frames' parameters are; empty vectors of any type look alike
            encoded = encode_vectors("int", np.zeros(len(entries) + 1, np.int64), np.empty(0))
        self._pack(Shape(branches.unsplit_vector, name, (type_name,)), [encoded])

    def fill_object(self, name: str, struct: Struct, values: Mapping[str, Value]) -> None:
        """Fill one entry of a split object."""
        parts = [(b"", np.zeros(1, np.int64))]  # the object itself has no baskets
        for member in struct.members:
            data = encode(member.type_name, values[member.name])
            is_number = member.type in NUMBERS
            parts.append((data, np.array([0, len(data)])) if is_number else _framed([data]))
        self._pack(Shape(branches.split_object, name, (struct,)), parts)

    def _pack(self, shape: Shape, parts: Iterable[Entries], longest: int = 0) -> None:
        found = [self.packed(b, *part) for b, part in zip(_prototypes(shape), parts, strict=True)]
        self.add(Filled(shape, found, longest))

    def packed(self, branch: Branch, data: bytes, starts: Array) -> PackedBasket | None:
        """None for no entries."""
        if len(starts) == 1:
            return None

        def encoded(title: str) -> tuple[bytes, bytes]:
            length = key_length("TBasket", branch.name, title) + baskets.HEADER_BYTES
            return baskets.encode_basket(data, starts, length, branch.entry_offset_length > 0)

        title = self.name
        header, payload = encoded(title)
        stored = compressed(payload)
        if len(stored) == len(payload):
            # The payload depends on the title's length, which any checksum has.
            header, payload = encoded(baskets.checked_title(title, b""))
            title, stored = baskets.checked_title(title, payload), payload
        return PackedBasket(title, header, stored, len(payload), len(starts) - 1)


class Portion(Filler):
    """Entries that wait for their turn to be added to the tree of that name."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.filled: list[Filled] = []

    def add(self, filled: Filled) -> None:
        self.filled.append(filled)


def _columns(item: Struct, rows: Rows) -> Iterator[Entries]:
    """Of a split vector: its lengths, and then each member."""
    counts, total = counts_of(rows.offsets), int(rows.offsets[-1])
    yield counts.astype(">i4").tobytes(), 4 * np.arange(len(counts) + 1)
    for leaf in item.flattened:
        column, member = rows.columns.get(leaf.path), leaf.member
        if member.type == "string":
            texts = [rows[leaf.path][a:b] for a, b in pairwise(rows.offsets)]
            yield _framed([b"".join(map(string, entry)) for entry in texts])
            continue
        dtype = NUMBERS[member.type_name].dtype
        values = np.zeros((total, member.length) if member.length else total, dtype)
        if column is not None:
            values[...] = column
        yield values.tobytes(), max(member.length, 1) * dtype.itemsize * rows.offsets


def _bodies(type_name: str, entries: Sequence[Sequence[Value]]) -> list[bytes]:
    """Frames mostly repeat their names and texts. Equal numbers may differ, as 0 and -0 do."""
    bodies: list[bytes] = []
    for previous, entry in pairwise([None, *entries]):
        is_repeated = "string" in type_name and entry == previous
        bodies.append(bodies[-1] if is_repeated else encode(type_name, entry))
    return bodies


def _framed(bodies: list[bytes]) -> Entries:
    entries = [frame(VECTOR_FRAME_VERSION, body) for body in bodies]
    sizes = np.array([len(entry) for entry in entries], np.int64)
    return b"".join(entries), offsets_of(sizes)
