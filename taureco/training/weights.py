"""Weights that give signal and background the same shape in theta and momentum."""

import math
from collections.abc import Iterable

import numpy as np

from taureco.core.ragged import Array
from taureco.datasets.labelled import LabelledJets
from taureco.reco import geometry

# Only the inner edges are listed: the outermost bins take what lies beyond.
_THETA_EDGES = np.radians(np.linspace(10, 170, 42))[1:-1]
_SIZES = {
    # The 2026 paper's 1 GeV bins from 2 to 55 GeV, then wider ones for higher energies.
    "theta-p": (geometry.momentum, np.array([*range(3, 56), *range(60, 200, 10)])),
    "theta-pt": (geometry.pt, np.linspace(20, 200, 46)[1:-1]),  # the 2023 paper's bins
}
# Jets added to each bin: a small sample's classes may share none, which would zero every loss.
_EMPTY_BIN = 0.01


class Reweighting:
    """Equation 1 of https://arxiv.org/abs/2606.18460, on histograms normalised to one:

    weight = min(signal, background) / (the jet's own class), in the jet's bin.
    """

    def __init__(self, kind: str, sample: Iterable[LabelledJets]) -> None:
        self._size, self._edges = _SIZES[kind]
        self._shape = 2, len(_THETA_EDGES) + 1, len(self._edges) + 1  # class, theta, size
        counts = np.full(math.prod(self._shape), _EMPTY_BIN)
        for jets in sample:
            counts += np.bincount(self._cells(jets), minlength=len(counts))
        shapes = counts.reshape(2, -1)
        shapes /= shapes.sum(axis=1, keepdims=True)
        self._weights = (shapes.min(axis=0) / shapes).ravel()

    def _cells(self, labelled: LabelledJets) -> Array:
        p4 = labelled.jets.p4
        row = np.digitize(geometry.theta(p4), _THETA_EDGES)
        column = np.digitize(self._size(p4), self._edges)
        return np.ravel_multi_index((labelled.is_tau, row, column), self._shape)

    def __call__(self, labelled: LabelledJets) -> Array:
        return self._weights[self._cells(labelled)]
