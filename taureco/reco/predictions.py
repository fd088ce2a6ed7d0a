"""What any model, with or without a network, says about jets."""

from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.ragged import Array, Table

_LARGEST_SUM = 1e30


@dataclass
class Predictions(Table):
    """Per jet."""

    score: Array
    tau_probability: Array  # in the training mixture
    anti_electron: Array  # the probability of a tau, if it is a tau or an electron
    anti_muon: Array
    mode_probabilities: Array
    positive_probability: Array
    p4: Array
    pt_error: Array  # zero if the model gives none
    electron_probability: Array  # in the training mixture
    muon_probability: Array
    foreign: Array  # a `Jets.token_set`: what is in the jet, but not the tau's
    prongs: Array  # a `Jets.token_set`; empty if the model does not say

    @property
    def decay_mode(self) -> Array:
        return DECAY_MODES[self.mode_probabilities.argmax(axis=1)]

    def is_finite(self) -> Array:
        """In single precision too, in which results are written."""
        return np.abs(np.column_stack(list(vars(self).values()))).sum(axis=1) < _LARGEST_SUM

    @property
    def charge(self) -> Array:
        return np.where(self.positive_probability >= 0.5, 1.0, -1.0)
