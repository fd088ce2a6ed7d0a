"""LorentzNet (https://arxiv.org/abs/2201.08187): its output is the same in every Lorentz frame.

Each particle has scalars h and a four-vector x. With ψ(a) = sign(a) ln(|a| + 1), a block computes

    m_ij = φ_e(h_i, h_j, ψ(|x_i - x_j|²), ψ(x_i · x_j)),  times its gate  sigmoid(φ_m(m_ij))
    x_i += c Σ_j φ_x(m_ij) (x_i - x_j)
    h_i += φ_h(h_i, Σ_j m_ij)

over the other particles j of the jet, with Minkowski products.
"""

import torch
from torch import Tensor, nn

from taureco.model.definitions import ListInput
from taureco.training.config import LorentzNetConfig
from taureco.training.networks.layout import Layout
from taureco.training.networks.partau import OUTPUT_WIDTHS

_INVARIANTS = 2
_FIRST_PUSH_GAIN = 0.001  # the four-vectors hardly move at the start of a training
_LARGEST_PUSH = 100  # GeV, of each component


def _compressed_product(a: Tensor, b: Tensor) -> Tensor:
    """ψ(a · b) of [pairs, 4] and [pairs, 4], as [pairs, 1]."""
    x, y, z, t = (a * b).split(1, dim=1)
    product = t - (x + y + z)
    return torch.sign(product) * torch.log(product.abs() + 1)


class Block(nn.Module):
    def __init__(self, config: LorentzNetConfig, features: int, moves: bool) -> None:
        """Nothing reads the last block's four-vectors, so it `moves` none."""
        super().__init__()
        self.config, self.moves, width = config, moves, config.width
        self.message = nn.Sequential(  # φ_e
            nn.Linear(2 * width + _INVARIANTS, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.gate = nn.Linear(width, 1)  # φ_m
        self.update = nn.Sequential(  # φ_h
            nn.Linear(2 * width + features * config.node_attributes, width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, width),
        )
        if moves:
            last = nn.Linear(width, 1, bias=False)
            nn.init.xavier_uniform_(last.weight, gain=_FIRST_PUSH_GAIN)
            self.push = nn.Sequential(nn.Linear(width, width), nn.ReLU(), last)  # φ_x

    def forward(
        self, layout: Layout, scalars: Tensor, vectors: Tensor, features: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The new `scalars`, [tokens, width], and `vectors`, [tokens, 4]."""
        one, other = layout.ends(vectors)
        apart, is_other = one - other, (layout.first != layout.second).unsqueeze(1)
        invariants = _compressed_product(apart, apart), _compressed_product(one, other)
        messages = self.message(torch.cat([*layout.ends(scalars), *invariants], dim=1))
        messages = messages * torch.sigmoid(self.gate(messages)) * is_other  # [pairs, width]
        if self.moves:
            pushes = apart * self.push(messages)
            if self.config.mean_push:
                others = layout.sum_pairs(is_other.to(pushes.dtype)).clamp(min=1)
                push = layout.sum_pairs(pushes.clamp(-_LARGEST_PUSH, _LARGEST_PUSH)) / others
            else:
                push = layout.sum_pairs(pushes)
            vectors = vectors + self.config.step * push
        known = [scalars, layout.sum_pairs(messages), *[features] * self.config.node_attributes]
        return scalars + self.update(torch.cat(known, dim=1)), vectors


class LorentzNet(nn.Module):
    def __init__(self, config: LorentzNetConfig, inputs: ListInput) -> None:
        super().__init__()
        width, features = config.width, len(inputs.features)
        self.embed = nn.Linear(features, width)
        self.blocks = nn.ModuleList(
            Block(config, features, moves=number < config.layers - 1)
            for number in range(config.layers)
        )
        self.head = nn.Sequential(
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(width, OUTPUT_WIDTHS["identity"]),
        )

    def forward(self, layout: Layout, features: Tensor, vectors: Tensor) -> dict[str, Tensor]:
        """From [tokens, features] and [tokens, 4] (px, py, pz, E) to logits, [jets, 2]."""
        scalars = self.embed(features)
        for block in self.blocks:
            scalars, vectors = block(layout, scalars, vectors, features)
        mean = layout.sum_tokens(scalars) / layout.sum_tokens(torch.ones_like(vectors[:, :1]))
        return {"identity": self.head(mean).float()}
