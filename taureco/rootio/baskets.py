"""The stored bytes of a range of a branch's entries."""

from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np
import uproot

from taureco.ragged import Array, counts_of, offsets_of

VECTOR_HEADER_BYTES = 10

uproot.ZLIB.library = "deflate"  # half as fast again as zlib, which bounds the speed of reading


def entry_bytes(branch: Any, start: int, stop: int) -> tuple[Array, Array]:
    """Entries `start` to `stop` of an uproot branch: their bytes, and where each begins."""
    edges = branch.entry_offsets
    pieces, sizes = [np.empty(0, np.uint8)], [np.empty(0, np.int64)]
    for number in range(bisect_right(edges, start) - 1, bisect_left(edges, stop)):
        basket = branch.basket(number)
        starts = basket.byte_offsets
        if starts is None:
            starts = np.arange(basket.num_entries + 1) * (len(basket.data) // basket.num_entries)
        starts = starts[max(start - edges[number], 0) : stop - edges[number] + 1]
        pieces.append(basket.data[starts[0] : starts[-1]])
        sizes.append(counts_of(starts))
    data, offsets = np.concatenate(pieces), offsets_of(np.concatenate(sizes))
    if len(offsets) != stop - start + 1 or offsets[-1] != len(data):
        raise ValueError(f"the baskets of {branch.name} do not match its entries")
    return data, offsets


def header_mask(starts: Array) -> Array:
    """Which bytes of an unsplit vector's entries are their headers, not their items."""
    mask = np.zeros(starts[-1], bool)
    mask[starts[:-1, None] + np.arange(VECTOR_HEADER_BYTES)] = True
    return mask
