"""LorentzNet (arXiv:2201.08187): its output is the same in every Lorentz frame."""

import torch
from torch import Tensor, nn

from taureco.model.definitions import ListInput
from taureco.training.config import LorentzNetConfig
from taureco.training.networks.layout import Layout


def _minkowski(a: Tensor, b: Tensor) -> Tensor:
    x, y, z, t = (a * b).split(1, dim=1)
    product = t - (x + y + z)
    return torch.sign(product) * torch.log(product.abs() + 1)


class Block(nn.Module):
    def __init__(self, width: int, step: float | None) -> None:
        """Without a `step`, the four-vectors stay as they are."""
        super().__init__()
        self.step = step
        self.message = nn.Sequential(
            nn.Linear(2 * width + 2, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.gate = nn.Linear(width, 1)
        self.update = nn.Sequential(
            nn.Linear(2 * width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, width)
        )
        if step is not None:
            last = nn.Linear(width, 1, bias=False)
            nn.init.xavier_uniform_(last.weight, gain=0.001)
            self.push = nn.Sequential(nn.Linear(width, width), nn.ReLU(), last)

    def forward(self, layout: Layout, scalars: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        one, other = layout.ends(vectors)
        apart = one - other
        invariants = _minkowski(apart, apart), _minkowski(one, other)
        messages = self.message(torch.cat([*layout.ends(scalars), *invariants], dim=1))
        messages = (
            messages
            * torch.sigmoid(self.gate(messages))
            * (layout.first != layout.second).unsqueeze(1)
        )
        if self.step is not None:
            vectors = vectors + self.step * layout.sum_pairs(apart * self.push(messages))
        return scalars + self.update(
            torch.cat([scalars, layout.sum_pairs(messages)], dim=1)
        ), vectors


class LorentzNet(nn.Module):
    def __init__(self, config: LorentzNetConfig, inputs: ListInput) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(len(inputs.features), width)
        steps = [*[config.step] * (config.layers - 1), None]
        self.blocks = nn.ModuleList(Block(width, step) for step in steps)
        self.head = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(config.dropout), nn.Linear(width, 2)
        )

    def forward(self, layout: Layout, features: Tensor, vectors: Tensor) -> dict[str, Tensor]:
        scalars = self.embed(features)
        for block in self.blocks:
            scalars, vectors = block(layout, scalars, vectors)
        mean = layout.sum_tokens(scalars) / layout.sum_tokens(torch.ones_like(vectors[:, :1]))
        return {"identity": self.head(mean).float()}
