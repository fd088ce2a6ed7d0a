"""DeepTau as arXiv:2307.07747 adapts it: two particle grids and the HPS tau's own values."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from taureco.model.definitions import GridInput
from taureco.model.features.grids import PARTICLE_VALUES, PER_CELL, TAU_VALUES
from taureco.training.config import DeepTauConfig


def _dense(widths: Sequence[int]) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.extend([nn.LayerNorm(before), nn.Linear(before, after), nn.PReLU()])
    return layers


class Convolution(nn.Module):
    """3 x 3 without padding, on grids with their channels last."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(before)
        self.convolve = nn.Sequential(nn.Conv2d(before, after, 3), nn.PReLU())

    def forward(self, grid: Tensor) -> Tensor:
        return self.convolve(self.norm(grid).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _grid_network(config: DeepTauConfig, cells: int) -> nn.Sequential:
    widths = (config.cell[-1], *[config.filters] * (cells // 2))
    convolutions = (Convolution(before, after) for before, after in pairwise(widths))
    return nn.Sequential(
        _dense((PER_CELL * PARTICLE_VALUES, *config.cell)), *convolutions, nn.Flatten()
    )


class DeepTau(nn.Module):
    def __init__(self, config: DeepTauConfig, inputs: GridInput) -> None:
        super().__init__()
        self.inner = _grid_network(config, inputs.inner.cells)
        self.outer = _grid_network(config, inputs.outer.cells)
        self.tau = _dense((TAU_VALUES, *config.high_level))
        joined = 2 * config.filters + config.high_level[-1]
        self.head = _dense((joined, *config.head)).append(nn.Linear(config.head[-1], 2))

    def forward(self, _: None, inner: Tensor, outer: Tensor, jet: Tensor) -> dict[str, Tensor]:
        joined = torch.cat([self.inner(inner), self.outer(outer), self.tau(jet)], dim=1)
        return {"identity": self.head(joined).float()}
