"""The default network: a small ParticleTransformer that corrects a jet token by token."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import relu, softplus

from taureco.core.events import PI0_MASS, PION_MASS
from taureco.model.definitions import ListInput
from taureco.training.config import CompactConfig
from taureco.training.networks.attention import pair_biases, self_attention
from taureco.training.networks.layout import Layout

_MODES = 6
_FLOORS = (1e-3, 1e-5)  # of the squared mass and distance
_OUTPUT_WIDTHS = [4, _MODES, 1, 1, _MODES - 1, _MODES - 1]


class PairGeometry(nn.Linear):
    """A linear map of each pair's log mass, log distance at the calorimeter, and closeness to
    the pi0 mass. It is all matrix products, since onnxruntime is slow on narrow columns."""

    metric: Tensor
    sums: Tensor
    floors: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(3, width)
        metric, sums = torch.zeros(8, 8), torch.zeros(2, 8, 2)
        metric[0, 0] = metric[1, 1] = -2
        metric[2, 3] = metric[3, 2] = 1
        sums[0, :4, 0] = sums[1, 4:6, 1] = 1
        for name, value in (("metric", metric), ("sums", sums), ("floors", torch.tensor(_FLOORS))):
            self.register_buffer(name, value, persistent=False)

    def added_to(self, pairs: Tensor, layout: Layout, vectors: Tensor) -> Tensor:
        one, other = layout.ends(vectors)
        apart = one - other
        squares = torch.addmm(self.floors, one * (other @ self.metric), self.sums[0])
        logs = torch.addmm(squares, apart * apart, self.sums[1]).clamp(min=_FLOORS[1]).log()
        off_peak = logs - math.log(PI0_MASS**2 + _FLOORS[0])
        peak = torch.exp(-4 * (off_peak * off_peak))
        log_weight, peak_weight = self.weight[:, :2].T, self.weight[:, 2:].T
        pairs = torch.addmm(pairs, logs, 0.3 * log_weight)
        return torch.addmm(pairs, peak, torch.cat([peak_weight, 0 * peak_weight]))

    @property
    def offset(self) -> Tensor:
        """The constant part, which is cheaper to add per token than per pair."""
        return self.bias + self.weight[:, 0] + self.weight[:, 1]


class Block(nn.Module):
    """Attention and the feed-forward part side by side, which saves a normalisation."""

    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.bias = nn.Linear(config.pair_width, config.heads, bias=False)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, layout: Layout, tokens: Tensor, pairs: Tensor) -> Tensor:
        normed = self.norm(tokens)
        # Scaling the weights costs nothing once the graph is exported.
        scale = (self.query.out_features // self.heads) ** -0.5
        query = nn.functional.linear(normed, self.query.weight * scale, self.query.bias * scale)
        biases = pair_biases(layout, self.bias(pairs))
        attended = self_attention(
            layout, query, self.key(normed), self.value(normed), biases, self.heads
        )
        return tokens + self.mix(attended) + self.down(relu(self.up(normed)))


class Compact(nn.Module):
    def __init__(self, config: CompactConfig, inputs: ListInput) -> None:
        super().__init__()
        width, pair, head = config.width, config.pair_width, config.head_width
        features, jet_features = len(inputs.features), len(inputs.jet_features)
        self.embed_token = nn.Linear(features, head)
        self.embed_jet = nn.Linear(jet_features, head, bias=False)
        self.embed = nn.Linear(head, width)
        self.pair_geometry = PairGeometry(2 * pair)
        self.pair_first, self.pair_second = (
            nn.Linear(features, 2 * pair, bias=False) for _ in range(2)
        )
        self.pair = nn.Linear(2 * pair, pair)
        self.message = nn.Linear(pair, width, bias=False)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Sequential(
            nn.Linear(2 * width + jet_features, head), nn.ReLU(), nn.Linear(head, head), nn.ReLU()
        )
        self.results = nn.Linear(head, sum(_OUTPUT_WIDTHS))
        self.gate_token, self.gate_jet = nn.Linear(width, width // 2), nn.Linear(head, width // 2)
        self.gates = nn.Linear(width // 2, 3)

    def forward(
        self, layout: Layout, features: Tensor, vectors: Tensor, jet: Tensor
    ) -> dict[str, Tensor]:
        context = layout.to_tokens(self.embed_jet(jet))
        tokens = self.embed(relu(self.embed_token(features) + context))
        first, second = layout.ends(
            self.pair_first(features) + self.pair_geometry.offset, self.pair_second(features)
        )
        with torch.autocast(vectors.device.type, enabled=False):
            pairs = self.pair_geometry.added_to((first + second).float(), layout, vectors)
        pairs = relu(self.pair(relu(pairs)))
        tokens = tokens + self.message(layout.sum_pairs(pairs))
        for block in self.blocks:
            tokens = block(layout, tokens, pairs)
        tokens = self.norm(tokens)

        energy = vectors[:, 2:3]
        share = energy / layout.to_tokens(layout.sum_tokens(energy))
        pooled = [layout.sum_tokens(tokens * share), 0.3 * layout.sum_tokens(tokens), jet]
        hidden = self.head(torch.cat(pooled, dim=1))
        gates = self.gates(relu(self.gate_token(tokens) + layout.to_tokens(self.gate_jet(hidden))))
        identity, mode, charge, error, kept, added = (
            self.results(hidden).float().split(_OUTPUT_WIDTHS, 1)
        )

        with torch.autocast(vectors.device.type, enabled=False):
            total = layout.sum_tokens(_weights(gates.float(), vectors) * vectors[:, :4])
        x, y, plus, minus = total.split(1, dim=1)
        mass = torch.sqrt(relu(plus * minus - x * x - y * y) + 1e-4)
        masses = mass * torch.sigmoid(kept + 2) + softplus(added - 3)
        kinematics = [x, y, 0.5 * (plus - minus), error - 3, 0 * mass + PION_MASS, masses]
        return {
            "identity": identity,
            "decay_mode": mode,
            "charge": charge,
            "kinematics": torch.cat(kinematics, dim=1),
        }


def _weights(gates: Tensor, vectors: Tensor) -> Tensor:
    """How much of each token belongs to the tau. Both gates saturate, so that a well-measured
    track can pass unchanged; only neutral energies are recalibrated."""
    keep, calibrate, add = gates.split(1, dim=1)
    is_neutral, is_unused_track = vectors[:, 6:7], vectors[:, 7:8]
    kept = torch.sigmoid(2 * keep + 4 - 5 * is_unused_track)
    return kept * torch.exp(0.3 * is_neutral * torch.tanh(0.2 * calibrate)) + softplus(2 * add - 5)
