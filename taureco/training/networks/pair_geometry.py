"""What the compact network knows about each pair of tokens."""

import math

import torch
from torch import Tensor, nn

from taureco.core.events import PI0_MASS
from taureco.model.features.by_name import JetFrameVector as Column
from taureco.training.networks.layout import Layout

_MASS, _DISTANCE, _PEAK = 0, 1, 2  # the three inputs of the linear map
_MASS_FLOOR, _DISTANCE_FLOOR = 1e-3, 1e-5  # of their squares
_LOG_SCALE = 0.3  # brings the logarithms to about one
_PEAK_SHARPNESS = 4


class PairGeometry(nn.Linear):
    """A linear map of three numbers for each pair (i, j):

        1 + 0.3 log m^2,   with m^2 = 2 p_i . p_j
        1 + 0.3 log d^2,   with d the angle between them at the calorimeter
        exp(-4 log^2(m^2 / m_pi0^2))

    It is all matrix products, since onnxruntime is slow on narrow columns.
    """

    metric: Tensor
    sums: Tensor
    floors: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(3, width)
        metric, sums = torch.zeros(len(Column), len(Column)), torch.zeros(2, len(Column), 2)
        metric[Column.PX, Column.PX] = metric[Column.PY, Column.PY] = -2
        metric[Column.E_PLUS_PZ, Column.E_MINUS_PZ] = 1
        metric[Column.E_MINUS_PZ, Column.E_PLUS_PZ] = 1
        sums[_MASS, : Column.CALORIMETER_X, _MASS] = 1
        sums[_DISTANCE, [Column.CALORIMETER_X, Column.CALORIMETER_Y], _DISTANCE] = 1
        floors = torch.tensor([_MASS_FLOOR, _DISTANCE_FLOOR])
        for name, value in (("metric", metric), ("sums", sums), ("floors", floors)):
            self.register_buffer(name, value, persistent=False)

    def added_to(self, pairs: Tensor, layout: Layout, vectors: Tensor) -> Tensor:
        """[pairs, width], without the constant `offset`."""
        one, other = layout.ends(vectors)
        apart = one - other
        squares = torch.addmm(self.floors, one * (other @ self.metric), self.sums[_MASS])
        squares = torch.addmm(squares, apart * apart, self.sums[_DISTANCE])  # [pairs, 2]
        logs = squares.clamp(min=_DISTANCE_FLOOR).log()
        off_peak = logs - math.log(PI0_MASS**2 + _MASS_FLOOR)
        peak = torch.exp(-_PEAK_SHARPNESS * (off_peak * off_peak))  # only the mass's is used
        log_weight, peak_weight = self.weight[:, :_PEAK].T, self.weight[:, _PEAK:].T
        pairs = torch.addmm(pairs, logs, _LOG_SCALE * log_weight)
        return torch.addmm(pairs, peak, torch.cat([peak_weight, 0 * peak_weight]))

    @property
    def offset(self) -> Tensor:
        """The constant part, which is cheaper to add per token than per pair."""
        return self.bias + self.weight[:, _MASS] + self.weight[:, _DISTANCE]
