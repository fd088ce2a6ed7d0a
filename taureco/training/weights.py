"""Weights that give signal and background the same shape in theta and momentum."""

from collections.abc import Iterable

import numpy as np

from taureco.core.ragged import Array
from taureco.datasets.labelled import LabelledJets
from taureco.reco import geometry

_THETA_EDGES = np.radians(np.linspace(10, 170, 42))[1:-1]
# 1 GeV bins from 2 to 55 GeV as in the 2026 paper, then wider ones for higher energies.
_MOMENTUM_EDGES = np.array([*range(3, 56), *range(60, 200, 10)])
_BINS = (len(_THETA_EDGES) + 1) * (len(_MOMENTUM_EDGES) + 1)


class Reweighting:
    """Equation 1 of arXiv:2606.18460, for both classes, on histograms normalised to one."""

    def __init__(self, kind: str, sample: Iterable[LabelledJets]) -> None:
        self._size = geometry.momentum if kind == "theta-p" else geometry.pt
        counts = np.zeros(2 * _BINS)
        for jets in sample:
            counts += np.bincount(self._cells(jets), minlength=2 * _BINS)
        shapes = counts.reshape(2, _BINS)
        shapes /= np.maximum(shapes.sum(axis=1, keepdims=True), 1)
        self._weights = (shapes.min(axis=0) / np.maximum(shapes, geometry.TINY)).ravel()

    def _cells(self, labelled: LabelledJets) -> Array:
        p4 = labelled.jets.p4
        row, column = (
            np.digitize(geometry.theta(p4), _THETA_EDGES),
            np.digitize(self._size(p4), _MOMENTUM_EDGES),
        )
        return labelled.is_tau * _BINS + row * (len(_MOMENTUM_EDGES) + 1) + column

    def __call__(self, labelled: LabelledJets) -> Array:
        return self._weights[self._cells(labelled)]
