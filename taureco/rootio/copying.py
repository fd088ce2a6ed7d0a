"""Carry branches from an input tree to a new one, moving baskets without decompressing them."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Array, offsets_of
from taureco.rootio.branches import Branch
from taureco.rootio.damage import damaged
from taureco.rootio.keys import relocate_keys
from taureco.rootio.stored import StoredBranch, StoredFile
from taureco.rootio.tree import Tree

_RUN_BYTES = 1 << 20  # small enough to stay in the processor's cache between read and write


@dataclass
class Run:
    """Adjacent baskets of the input, and the room reserved for them in the output."""

    origin: int
    position: int
    sizes: Array


def readdressed(runs: Sequence[Run], source: StoredFile) -> Iterator[tuple[int, Array]]:
    """Each run's position in the output, and its bytes as they must be there."""
    edges = [offsets_of(run.sizes) for run in runs]
    stored = source.read_each([run.origin for run in runs], [int(e[-1]) for e in edges])
    for run, starts, data in zip(runs, edges, stored):
        relocate_keys(data, starts, run.position)
        yield run.position, data


class _Move(NamedTuple):
    """Baskets of one branch that move whole."""

    target: Branch
    slot: int  # of the first of them in the target's tables
    origins: Array
    sizes: Array


def plan_copy(tree: Tree, sources: Sequence[StoredBranch], start: int, stop: int) -> list[Run]:
    """Append entries `start` to `stop` of top-level branches.

    The tree is complete once each run has been read and written, in any order.
    """
    moves = []
    for source in sources:
        if source.name not in tree.branches:
            tree.branches[source.name] = _like(source)
            tree.file.adopt_streamers(source.file, (branch.class_name for branch in source.walk()))
        for old, new in zip(source.walk(), tree.branches[source.name].walk(), strict=True):
            assert old.name == new.name, f"{old.name} cannot be appended to {new.name}"
            new.maximum = max(new.maximum, old.description.maximum)
            is_split_object = old.children and len(old.edges) < 2
            if start < stop and not is_split_object:
                moves.append(_append_baskets(tree, old, new, start, stop))
    if not any(len(move.sizes) for move in moves):
        return []
    origin = np.concatenate([move.origins for move in moves], dtype=np.int64)
    size = np.concatenate([move.sizes for move in moves], dtype=np.int64)
    if size.min() <= 0 or (origin + size).max() > sources[0].file.end:
        raise damaged("a basket lies outside the file")

    # The baskets keep their order in the file, so that neighbours move together.
    order = origin.argsort(kind="stable")
    origin, size = origin[order], size[order]
    position = tree.file.reserve(int(size.sum())) + offsets_of(size)[:-1]
    by_branch, done = np.empty_like(position), 0
    by_branch[order] = position
    for move in moves:
        count = len(move.sizes)
        placed = array("q", by_branch[done : done + count].tobytes())
        move.target.basket_positions[move.slot : move.slot + count] = placed
        done += count

    follows_gap = np.diff(origin - position) != 0
    is_next_block = np.diff(position // _RUN_BYTES) != 0
    breaks = np.flatnonzero(follows_gap | is_next_block) + 1
    firsts = np.append(0, breaks)
    return list(
        map(Run, origin[firsts].tolist(), position[firsts].tolist(), np.split(size, breaks))
    )


def _like(source: StoredBranch) -> Branch:
    return source.description.emptied([_like(child) for child in source.children])


def _append_baskets(tree: Tree, old: StoredBranch, new: Branch, start: int, stop: int) -> _Move:
    """List the baskets that can move whole. Those that the range cuts, or that are embedded in
    the tree's record, are written anew."""
    old.check_reaches(stop)
    edges = old.edges.astype(np.int64)
    first = int(edges.searchsorted(start))
    end = max(min(int(edges.searchsorted(stop, "right")) - 1, len(old.basket_sizes)), first)

    def rewrite(low: int, high: int) -> None:
        if low < high:
            data, starts = old.entries(low, high)
            tree.add_basket(new, tree.packed(new, data.tobytes(), starts))

    first_edge, last_edge = edges.item(first), edges.item(end)
    rewrite(start, min(first_edge, stop))
    sizes = old.basket_sizes[first:end].astype(np.int64)
    move = _Move(new, len(new.basket_sizes), old.basket_positions[first:end], sizes)
    new.basket_sizes.frombytes(sizes.tobytes())
    new.basket_positions.frombytes(bytes(sizes.nbytes))  # plan_copy fills these in
    shift = new.basket_entries[-1] - first_edge
    new.basket_entries.frombytes((edges[first + 1 : end + 1] + shift).tobytes())
    new.plain_bytes += int(np.add.reduce(sizes) * old.compression_ratio)
    rewrite(last_edge, stop)
    return move
