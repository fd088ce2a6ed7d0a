"""The stored bytes of a range of a branch's entries."""

import struct
from typing import Any

import numpy as np
import uproot
from uproot.compression import decompress

from taureco.core.ragged import Array, counts_of, offsets_of

VECTOR_HEADER_BYTES = 10

uproot.ZLIB.library = "deflate"  # half as fast again as zlib, which bounds the speed of reading


def basket_edges(branch: Any) -> Array:
    """The first entry of each basket, then the number of entries."""
    edges = branch.member("fBasketEntry")[: branch.member("fWriteBasket") + 1]
    # The rest is embedded in the tree's record. uproot's own list is slow to build.
    return edges if edges[-1] == branch.num_entries else np.array(branch.entry_offsets)


def entry_bytes(branch: Any, start: int, stop: int) -> tuple[Array, Array]:
    """Entries `start` to `stop` of an uproot branch: their bytes, and where each begins."""
    edges = basket_edges(branch)
    pieces, sizes = [np.empty(0, np.uint8)], [np.empty(0, np.int64)]
    for number in range(edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)):
        data, starts = _basket(branch, number, edges[number + 1] - edges[number])
        starts = starts[max(start - edges[number], 0) : stop - edges[number] + 1]
        pieces.append(data[starts[0] : starts[-1]])
        sizes.append(counts_of(starts))
    data, offsets = np.concatenate(pieces), offsets_of(np.concatenate(sizes))
    if len(offsets) != stop - start + 1 or offsets[-1] != len(data):
        raise ValueError(f"the baskets of {branch.name} do not match its entries")
    return data, offsets


def _basket(branch: Any, number: int, entries: int) -> tuple[Array, Array]:
    """A basket's data and its entries' edges. Files that were merged from many have baskets so
    small that uproot's model of one costs as much as decompressing it."""
    if number >= branch.member("fWriteBasket"):
        embedded = branch.basket(number)
        data, starts = embedded.data, embedded.byte_offsets
    else:
        position = int(branch.member("fBasketSeek")[number])
        chunk = branch.file.source.chunk(
            position, position + int(branch.member("fBasketBytes")[number])
        )
        size, _, plain_size, _, key_length = struct.unpack_from(">ihiIh", chunk.raw_data)
        (data_end,) = struct.unpack_from(">i", chunk.raw_data, key_length - 5)
        payload = chunk.raw_data[key_length:]
        if size - key_length != plain_size:
            cursor = uproot.source.cursor.Cursor(position + key_length)
            payload = decompress(chunk, cursor, {}, size - key_length, plain_size).raw_data
        data, table, starts = (
            payload[: data_end - key_length],
            payload[data_end - key_length :],
            None,
        )
        if len(table):
            starts = table[4 : 8 + 4 * entries].view(">i4") - key_length
            starts[-1] = len(data)
    return data, np.arange(entries + 1) * (len(data) // entries) if starts is None else starts


def header_mask(starts: Array) -> Array:
    """Which bytes of an unsplit vector's entries are their headers, not their items."""
    mask = np.zeros(starts[-1], bool)
    mask[starts[:-1, None] + np.arange(VECTOR_HEADER_BYTES)] = True
    return mask
