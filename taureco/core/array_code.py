"""Lets users write `taus.decay_mode == DecayMode.H`."""

import numpy as np


class ArrayCode:
    """For integer enums: awkward takes a scalar only if it is a plain int or has a dtype."""

    @property
    def dtype(self) -> np.dtype[np.int32]:
        return np.dtype(np.int32)
