"""Group jets by length, so that no work is spent on padding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from taureco.core.ragged import Array
from taureco.model.features.token_lists import NetworkInput

Graph = Callable[[dict[str, Array]], dict[str, Array]]


@dataclass(frozen=True)
class Batching:
    tokens: int  # at most, per call
    free_padding: int  # tokens of padding that cost less than one more call


CPU_BATCHING = Batching(tokens=1024, free_padding=32)  # a batch stays in the cache
GPU_BATCHING = Batching(tokens=131_072, free_padding=16_384)


def plan(lengths: Array, batching: Batching) -> Iterator[tuple[Array, int]]:
    """Batches, as rows of jets and the length to pad them to."""
    order = lengths.argsort(kind="stable")
    counts = np.bincount(lengths).tolist()
    stop = start = len(order)
    longest = padding = 0
    for length in range(len(counts) - 1, -1, -1):
        if not counts[length]:
            continue
        padding += (longest - length) * counts[length]
        if start == stop or padding > batching.free_padding:
            yield from _split(order[start:stop], longest, batching)
            stop, longest, padding = start, length, 0
        start -= counts[length]
    yield from _split(order[start:stop], longest, batching)


def _split(rows: Array, length: int, batching: Batching) -> Iterator[tuple[Array, int]]:
    size = max(batching.tokens // max(length, 1), 1)
    for start in range(0, len(rows), size):
        yield rows[start : start + size], length


def run_batched(graph: Graph, inputs: NetworkInput, batching: Batching) -> dict[str, Array]:
    """The graph's outputs, with a row for each jet, or for each token if they are per token."""
    results: dict[str, Array] = {}
    for rows, length in plan(inputs.lengths, batching):
        for name, values in graph(inputs.padded(rows, length)).items():
            is_per_token = name == "tokens"
            if name not in results:
                size = inputs.offsets[-1] if is_per_token else len(inputs)
                results[name] = np.empty((size, values.shape[-1]), np.float32)
            if is_per_token:
                places, is_real = inputs.token_rows(rows, length)
                results[name][places[is_real]] = values[is_real]
            else:
                results[name][rows] = values
    return results
