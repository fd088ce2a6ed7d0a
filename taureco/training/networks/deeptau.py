"""DeepTau as https://arxiv.org/abs/2307.07747 adapts it: two particle grids and the HPS tau.

The same dense layers act on each cell of a grid. Convolutions then shrink the grid to one cell,
and a dense head reads both grids' results together with the tau's own values.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from taureco.model.definitions import GridInput
from taureco.model.features.grids import PARTICLE_VALUES, PER_CELL, TAU_VALUES
from taureco.training.config import DeepTauConfig
from taureco.training.networks.partau import OUTPUT_WIDTHS

_KERNEL = 3


def _dense(widths: Sequence[int], grid: Sequence[int] = ()) -> nn.Sequential:
    """Each layer's input is normalised over its channels, and over the `grid` if one is given."""
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.extend([nn.LayerNorm([*grid, before]), nn.Linear(before, after), nn.PReLU()])
    return layers


class Convolution(nn.Module):
    """From [jets, cells, cells, before] to [jets, cells - 2, cells - 2, after]."""

    def __init__(self, before: int, after: int, grid: Sequence[int]) -> None:
        super().__init__()
        self.norm = nn.LayerNorm([*grid, before])
        self.convolve = nn.Sequential(nn.Conv2d(before, after, _KERNEL), nn.PReLU())

    def forward(self, grid: Tensor) -> Tensor:
        # torch convolves with the channels first.
        return self.convolve(self.norm(grid).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _grid_network(config: DeepTauConfig, cells: int) -> nn.Sequential:
    """From [jets, cells, cells, values] to [jets, filters]."""

    def normalised(size: int) -> tuple[int, ...]:
        return (size, size) if config.normalise == "grid" else ()

    layers = nn.Sequential(_dense((PER_CELL * PARTICLE_VALUES, *config.cell), normalised(cells)))
    width = config.cell[-1]
    for size in range(cells, 1, 1 - _KERNEL):
        layers.append(Convolution(width, config.filters, normalised(size)))
        width = config.filters
    return layers.append(nn.Flatten())


class DeepTau(nn.Module):
    def __init__(self, config: DeepTauConfig, inputs: GridInput) -> None:
        super().__init__()
        self.inner = _grid_network(config, inputs.inner.cells)
        self.outer = _grid_network(config, inputs.outer.cells)
        self.tau = _dense((TAU_VALUES, *config.high_level))
        joined = 2 * config.filters + config.high_level[-1]
        self.head = _dense((joined, *config.head))
        self.head.append(nn.Linear(config.head[-1], OUTPUT_WIDTHS["identity"]))

    def forward(self, _: None, inner: Tensor, outer: Tensor, jet: Tensor) -> dict[str, Tensor]:
        """From the two grids and [jets, values] to logits, [jets, 2]."""
        joined = torch.cat([self.inner(inner), self.outer(outer), self.tau(jet)], dim=1)
        return {"identity": self.head(joined).float()}
