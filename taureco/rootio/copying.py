"""Carry branches from an input tree to a new one, moving baskets without decompressing them."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from taureco.rootio.baskets import entry_bytes
from taureco.rootio.branches import Branch
from taureco.rootio.file import relocate_key
from taureco.rootio.tree import Tree

_RUN_BYTES = 1 << 20  # small enough to stay in the processor's cache between read and write


class _Move(NamedTuple):
    position: int
    size: int
    branch: Branch
    slot: int


@dataclass
class Run:
    """Adjacent baskets of the input, and the room reserved for them in the output."""

    moves: list[_Move]
    position: int

    def read(self, source: Any) -> bytearray:
        """Their bytes from an uproot source, readdressed."""
        origin, end = self.moves[0].position, self.moves[-1].position + self.moves[-1].size
        data = bytearray(source.chunk(origin, end).raw_data.data)
        for position, size, branch, _ in self.moves:
            if struct.unpack_from(">i", data, position - origin)[0] != size:
                raise ValueError(f"a basket of {branch.name} is not where its tree says")
            relocate_key(data, position - origin, self.position + position - origin)
        return data


def plan_copy(tree: Tree, sources: Sequence[Any], start: int, stop: int) -> list[Run]:
    """Append entries `start` to `stop` of uproot's top-level branches.

    The tree is complete once each run has been read and written, in any order.
    """
    moves: list[_Move] = []
    for source in sources:
        if source.name not in tree.branches:
            tree.branches[source.name] = _like(source)
        for old, new in zip(_walk(source), tree.branches[source.name].walk(), strict=True):
            new.maximum = max(new.maximum, old.member("fMaximum"))
            moves += _plan(tree, old, new, start, stop)
    moves.sort(key=itemgetter(0))
    position = tree.file.reserve(sum(move.size for move in moves))
    runs = []
    for adjacent in _adjacent_runs(moves):
        runs.append(Run(adjacent, position))
        for move in adjacent:
            move.branch.basket_positions[move.slot] = position
            position += move.size
    return runs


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


def _plan(tree: Tree, old: Any, new: Branch, start: int, stop: int) -> list[_Move]:
    """Reserve the baskets that can move whole; rewrite those cut by the range, or embedded."""
    if not old.num_baskets:
        return []
    edges = old.entry_offsets
    on_disk = old.member("fWriteBasket")
    positions, sizes = old.member("fBasketSeek").tolist(), old.member("fBasketBytes").tolist()
    expansion = old.member("fTotBytes") / max(old.member("fZipBytes"), 1)
    if not all(0 < size <= old.file.fEND for size in sizes[:on_disk]):
        raise ValueError(f"{old.name} has a basket of an impossible size")
    moves = []
    for number, (first, end) in enumerate(zip(edges, edges[1:])):
        if number < on_disk and start <= first and end <= stop:
            moves.append(_Move(positions[number], sizes[number], new, len(new.basket_sizes)))
            new.add_basket(0, sizes[number], end - first)
            new.plain_bytes += round(sizes[number] * expansion)
        elif max(first, start) < min(end, stop):
            data, starts = entry_bytes(old, max(first, start), min(end, stop))
            tree.add_basket(new, data.tobytes(), starts)
    return moves


def _adjacent_runs(moves: list[_Move]) -> Iterator[list[_Move]]:
    first, end = 0, -1
    for number, move in enumerate(moves):
        too_long = move.position + move.size - moves[first].position > _RUN_BYTES
        if number and (move.position != end or too_long):
            yield moves[first:number]
            first = number
        end = move.position + move.size
    if moves:
        yield moves[first:]
