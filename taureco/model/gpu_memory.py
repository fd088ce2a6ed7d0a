"""Smaller batches for a GPU that runs out of memory."""

import math
import re

import numpy as np

from taureco.core.ragged import Array
from taureco.errors import DeviceError
from taureco.model.batching import Graph

# onnxruntime has no exception for it. These are the words of its arena, CUDA, cuBLAS and cuDNN.
_OUT_OF_MEMORY = re.compile("Failed to allocate memory|out of memory|_STATUS_ALLOC_FAILED")


class SplittingGraph:
    """Runs a batch in halves if it does not fit, and later batches of that size straight away."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._too_many_values = math.inf

    def __call__(self, inputs: dict[str, Array]) -> dict[str, Array]:
        jets, size = len(next(iter(inputs.values()))), sum(v.size for v in inputs.values())
        if jets == 1 or size < self._too_many_values:
            try:
                return self._graph(inputs)
            except Exception as error:
                if not _OUT_OF_MEMORY.search(str(error)):
                    raise
                if jets == 1:
                    raise DeviceError(
                        "the GPU has no memory left even for one jet; "
                        "use fewer --jobs or --threads, or --device cpu"
                    ) from error
                self._too_many_values = size
        first, second = (
            self({name: values[half] for name, values in inputs.items()})
            for half in (slice(jets // 2), slice(jets // 2, None))
        )
        return {name: np.concatenate([first[name], second[name]]) for name in first}
