"""Carry branches from an input tree to a new one, moving baskets without decompressing them."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from taureco.core.ragged import Array, offsets_of
from taureco.rootio.baskets import basket_edges, entry_bytes
from taureco.rootio.branches import Branch
from taureco.rootio.file import relocate_keys
from taureco.rootio.tree import Tree

_RUN_BYTES = 1 << 20  # small enough to stay in the processor's cache between read and write


@dataclass
class Run:
    """Adjacent baskets of the input, and the room reserved for them in the output."""

    origin: int
    position: int
    sizes: Array

    def read(self, source: Any) -> bytearray:
        """Their bytes from an uproot source, readdressed."""
        starts = offsets_of(self.sizes)
        data = bytearray(source.chunk(self.origin, self.origin + int(starts[-1])).raw_data.data)
        if not np.array_equal(relocate_keys(data, starts[:-1], self.position), self.sizes):
            raise ValueError(f"the baskets after byte {self.origin} are not where their tree says")
        return data


def plan_copy(tree: Tree, sources: Sequence[Any], start: int, stop: int) -> list[Run]:
    """Append entries `start` to `stop` of uproot's top-level branches.

    The tree is complete once each run has been read and written, in any order.
    """
    slots, origins, sizes = [], [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for source in sources:
        if source.name not in tree.branches:
            tree.branches[source.name] = _like(source)
        for old, new in zip(_walk(source), tree.branches[source.name].walk(), strict=True):
            new.maximum = max(new.maximum, old.member("fMaximum"))
            whole, slot = _append_baskets(tree, old, new, start, stop)
            slots.append((new, slot))
            origins.append(old.member("fBasketSeek")[whole])
            sizes.append(old.member("fBasketBytes")[whole])
    edges, origin, size = (
        offsets_of(np.array([len(part) for part in sizes[1:]], int)),
        np.concatenate(origins),
        np.concatenate(sizes),
    )
    order = origin.argsort(kind="stable")
    origin, size = origin[order], size[order]
    if len(size) and not (size.min() > 0 and (origin + size).max() <= sources[0].file.fEND):
        raise ValueError("a basket lies outside the file")
    position = tree.file.reserve(int(size.sum())) + offsets_of(size)[:-1]
    by_branch = np.empty_like(position)
    by_branch[order] = position
    for (branch, slot), first, end in zip(slots, edges.tolist(), edges[1:].tolist()):
        branch.basket_positions[slot : slot + end - first] = _compact(by_branch[first:end])
    breaks = (np.diff(origin - position, prepend=-1 << 62) != 0) | (
        np.diff(position // _RUN_BYTES, prepend=-1) != 0
    )
    firsts = np.flatnonzero(breaks)
    return list(
        map(Run, origin[firsts].tolist(), position[firsts].tolist(), np.split(size, firsts[1:]))
    )


def _compact(values: Array) -> "array[int]":
    return array("q", values.astype(np.int64).tobytes())


def _walk(source: Any) -> Iterator[Any]:
    yield source
    for child in source.branches:
        yield from _walk(child)


def _like(source: Any) -> Branch:
    members = source.all_members
    leaves = [leaf.all_members for leaf in members["fLeaves"]] or [{}]
    return Branch(
        name=members["fName"],
        title=members["fTitle"],
        leaf_name=leaves[0].get("fName", members["fName"]),
        class_name=str(members["fClassName"]),
        checksum=members["fCheckSum"],
        class_version=members["fClassVersion"],
        parent_name=str(members["fParentName"]),
        clones_name=str(members["fClonesName"]),
        id=members["fID"],
        type=members["fType"],
        streamer_type=members["fStreamerType"],
        offset=members["fOffset"],
        split_level=members["fSplitLevel"],
        bits=members["@fBits"] & 0x00FFFFFF,
        entry_offset_length=members["fEntryOffsetLen"],
        leaf_length=leaves[0].get("fLen", 1),
        leaf_item_size=leaves[0].get("fLenType", 0),
        leaf_unsigned=leaves[0].get("fIsUnsigned", False),
        children=[_like(child) for child in source.branches],
    )


def _append_baskets(tree: Tree, old: Any, new: Branch, start: int, stop: int) -> tuple[slice, int]:
    """List the baskets that can move whole, and return which they are and their first slot.
    Those that the range cuts, or that are embedded in the tree's record, are written anew."""
    edges = basket_edges(old)
    if len(edges) < 2:
        return slice(0), 0
    first = int(edges.searchsorted(start))
    end = max(min(int(edges.searchsorted(stop, "right")) - 1, old.member("fWriteBasket")), first)

    def rewrite(low: int, high: int) -> None:
        if low < high:
            data, starts = entry_bytes(old, low, high)
            tree.add_basket(new, data.tobytes(), starts)

    rewrite(start, min(edges[first], stop))
    slot, sizes = len(new.basket_sizes), old.member("fBasketBytes")[first:end]
    new.basket_sizes += _compact(sizes)
    new.basket_positions += _compact(0 * sizes)
    new.basket_entries += _compact(
        new.basket_entries[-1] + edges[first + 1 : end + 1] - edges[first]
    )
    new.plain_bytes += int(sizes.sum()) * old.member("fTotBytes") // max(old.member("fZipBytes"), 1)
    rewrite(edges[end], stop)
    return slice(first, end), slot
