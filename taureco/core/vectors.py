"""What makes the arrays that taureco returns act as `vector`'s momenta."""

from collections.abc import Sequence

import awkward as ak
import vector.backends.awkward


class _PickledByName(dict[object, object]):
    """An array is pickled with its behaviours, and vector's are lambdas, which pickle refuses.

    `vector.register_awkward` would avoid that, but it changes every array of the user's program.
    """

    def __reduce__(self) -> str:
        return "behavior"


behavior = _PickledByName(vector.backends.awkward.behavior)


def joined(arrays: Sequence[ak.Array]) -> ak.Array:
    """Left to itself, awkward 2.6 would copy the behaviours into a plain dict."""
    return arrays[0] if len(arrays) == 1 else ak.concatenate(arrays, behavior=behavior)
