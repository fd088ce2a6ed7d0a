"""Lists of lists, held as flat numpy columns and offsets.

These run once per event in Gaudi, where awkward's cost per call would dominate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T", bound="Table")
_FEW_LISTS = 200  # up to here, one search beats the three calls that counting takes


@dataclass
class Rows:
    """Named columns. Entry `i` owns the rows from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Array
    columns: dict[str, Any]  # arrays; a writer also takes one value for a whole column

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def stack(self, *names: str) -> Array:
        """Columns side by side, in double precision."""
        return np.array([self.columns[name] for name in names], dtype=np.float64).T


@dataclass
class Table:
    """Base of dataclasses whose fields are arrays of one length."""

    def take(self: T, rows: Array | slice) -> T:
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in vars(self).values()])
        rows = rows.nonzero()[0] if rows.dtype == bool else rows
        return type(self)(*[column.take(rows, axis=0) for column in vars(self).values()])

    @classmethod
    def concatenate(cls: type[T], tables: Sequence[T]) -> T:
        if len(tables) == 1:
            return tables[0]
        return cls(*[np.concatenate([vars(t)[f.name] for t in tables]) for f in fields(cls)])

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def counts_of(offsets: Array) -> Array:
    return offsets[1:] - offsets[:-1]


def owners_of(offsets: Array) -> Array:
    """For each row, the list that it is in."""
    return np.arange(len(offsets) - 1).repeat(counts_of(offsets))


def offsets_from_owners(owners: Array, lists: int) -> Array:
    """The inverse of `owners_of`; `owners` must be sorted."""
    if lists < _FEW_LISTS:
        return owners.searchsorted(np.arange(lists + 1))
    return offsets_of(np.bincount(owners, minlength=lists)[:lists])


def ranks_of(offsets: Array) -> Array:
    """For each row, its position within its list."""
    return np.arange(offsets[-1]) - offsets[:-1].repeat(counts_of(offsets))


def expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Spell out ranges: for each of their elements, the range's number and the element."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]


def members(offsets: Array, lists: Array) -> tuple[Array, Array]:
    """Every row of the given lists: its list's position in `lists`, and the row."""
    starts = offsets[lists]
    return expand(starts, offsets[lists + 1] - starts)


def pairs_in_event(event: Array, other_event: Array) -> tuple[Array, Array]:
    """Every pair of a row of `event` and a row of the sorted `other_event` in the same event."""
    events = max(event.max(initial=0), other_event.max(initial=0)) + 1
    return members(offsets_from_owners(other_event, events), event)


def pack_pairs(first: Array, second: Array) -> Array:
    """Two rows as one number, so that numpy's set functions work on pairs. It sorts by `first`."""
    return first << 32 | second


def unpack_pairs(pairs: Array) -> tuple[Array, Array]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def sum_by(owners: Array, values: Array, lists: int) -> Array:
    """Add up the rows of `values` that share an owner."""
    if values.ndim == 1:
        return np.bincount(owners, values, lists).astype(np.float64, copy=False)
    width = values.shape[1]
    cells = (owners[:, None] * width + np.arange(width)).ravel()
    return sum_by(cells, values.ravel(), lists * width).reshape(lists, width)


def first_by(owners: Array, rows: Array, lists: int) -> Array:
    """For each list, the first of `rows` that it owns, or -1; `owners` must be sorted."""
    first = np.full(lists, -1)
    is_first = np.ones(len(owners), bool)
    is_first[1:] = owners[1:] != owners[:-1]
    first[owners[is_first]] = rows[is_first]
    return first


def best_by(owners: Array, rows: Array, merit: Array, lists: int) -> Array:
    """For each list, the one of its `rows` with the highest merit, or -1.

    The first wins a tie, and NaN is the lowest merit.
    """
    merit, highest = np.fmax(merit, -np.inf, dtype=np.float64), np.full(lists, -np.inf)
    np.maximum.at(highest, owners, merit)
    winners = (merit == highest[owners]).nonzero()[0][::-1]
    best = np.full(lists, -1)
    best[owners[winners]] = rows[winners]  # of repeated places, numpy assigns the last
    return best


def order_by(owners: Array, key: Array) -> Array:
    """The stable order by owner and then by `key`, in which NaN counts as infinity.

    Complex numbers sort that way in one pass, which unlike lexsort gains from sorted owners.
    """
    pairs = owners.astype(np.complex128)
    pairs.imag = np.fmin(key, np.inf)
    return pairs.argsort(kind="stable")


def distinct(ids: Array) -> list[int]:
    """In order. Far quicker than `np.unique` on values that come in long runs."""
    return sorted({*ids[:1].tolist(), *ids[1:][ids[1:] != ids[:-1]].tolist()})


def lookup(values: Array, rows: Array, missing: float) -> Array:
    """`values[rows]`, with `missing` where the row is -1."""
    if not len(values):
        return np.full((*rows.shape, *values.shape[1:]), missing, values.dtype)
    found = values.take(rows, axis=0)
    found[rows < 0] = missing
    return found


def mask_of(rows: Array, count: int) -> Array:
    """True at `rows`, of which -1 is ignored."""
    mask = np.zeros(count + 1, bool)
    mask[rows] = True
    return mask[:count]


def renumber(rows: Array, kept: Array, count: int) -> Array:
    """Where `rows` are after only `kept` remain, in that order; -1 if they are gone."""
    places = np.full(count + 1, -1)
    places[kept] = np.arange(len(kept))
    return places[rows]
