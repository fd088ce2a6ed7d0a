"""The default network: a small ParticleTransformer that corrects a jet token by token."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu, softplus

from taureco.events import PI0_MASS, PION_MASS
from taureco.reco.definitions import ListInput
from taureco.training.config import CompactConfig
from taureco.training.networks.attention import pair_biases, self_attention
from taureco.training.networks.layout import Layout

_MODES = 6
_OUTPUT_WIDTHS = [4, _MODES, 1, 1, _MODES - 1, _MODES - 1]


class PairGeometry(nn.Module):
    """Each pair's log mass, log distance at the calorimeter, and closeness to the pi0 mass."""

    metric: Tensor
    sums: Tensor
    floors: Tensor

    def __init__(self) -> None:
        super().__init__()
        metric, sums = torch.zeros(8, 8), torch.zeros(16, 2)
        metric[0, 0] = metric[1, 1] = -2
        metric[2, 3] = metric[3, 2] = 1
        sums[:4, 0] = sums[12:14, 1] = 1
        for name, value in (("metric", metric), ("sums", sums), ("floors", torch.tensor([1e-3, 1e-5]))):
            self.register_buffer(name, value, persistent=False)

    def forward(self, layout: Layout, vectors: Tensor) -> Tensor:
        one, other = vectors.index_select(0, layout.first), vectors.index_select(0, layout.second)
        apart = one - other
        terms = torch.cat([one * (other @ self.metric), apart * apart], dim=1)
        logs = torch.log(relu(terms @ self.sums) + self.floors)
        off_peak = logs[:, :1] - torch.tensor(PI0_MASS**2 + 1e-3).log()
        return torch.cat([0.3 * logs + 1, torch.exp(-4 * off_peak * off_peak)], dim=1)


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
        attended = self_attention(layout, query, self.key(normed), self.value(normed), biases, self.heads)
        return tokens + self.mix(attended) + self.down(relu(self.up(normed)))


class Compact(nn.Module):
    def __init__(self, config: CompactConfig, inputs: ListInput) -> None:
        super().__init__()
        width, pair, head = config.width, config.pair_width, config.head_width
        features, jet_features = len(inputs.features), len(inputs.jet_features)
        self.embed_token = nn.Linear(features, head)
        self.embed_jet = nn.Linear(jet_features, head, bias=False)
        self.embed = nn.Linear(head, width)
        self.geometry = PairGeometry()
        self.pair_geometry = nn.Linear(3, 2 * pair)
        self.pair_first, self.pair_second = (nn.Linear(features, 2 * pair, bias=False) for _ in range(2))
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

    def forward(self, layout: Layout, features: Tensor, vectors: Tensor, jet: Tensor) -> dict[str, Tensor]:
        context = self.embed_jet(jet).index_select(0, layout.owner)
        tokens = self.embed(relu(self.embed_token(features) + context))
        with torch.autocast(vectors.device.type, enabled=False):
            geometry = self.geometry(layout, vectors)
        pairs = self.pair_geometry(geometry) + self.pair_first(features).index_select(0, layout.first)
        pairs = relu(self.pair(relu(pairs + self.pair_second(features).index_select(0, layout.second))))
        tokens = tokens + self.message(layout.sum_pairs(pairs))
        for block in self.blocks:
            tokens = block(layout, tokens, pairs)
        tokens = self.norm(tokens)

        energy = vectors[:, 2:3]
        share = energy / layout.sum_tokens(energy).index_select(0, layout.owner)
        pooled = [layout.sum_tokens(tokens * share), 0.3 * layout.sum_tokens(tokens), jet]
        hidden = self.head(torch.cat(pooled, dim=1))
        gates = self.gates(relu(self.gate_token(tokens) + self.gate_jet(hidden).index_select(0, layout.owner)))
        identity, mode, charge, error, kept, added = self.results(hidden).float().split(_OUTPUT_WIDTHS, 1)

        with torch.autocast(vectors.device.type, enabled=False):
            total = layout.sum_tokens(_weights(gates.float(), vectors) * vectors[:, :4])
        x, y, plus, minus = total.split(1, dim=1)
        mass = torch.sqrt(relu(plus * minus - x * x - y * y) + 1e-4)
        masses = mass * torch.sigmoid(kept + 2) + softplus(added - 3)
        kinematics = [x, y, 0.5 * (plus - minus), error - 3, 0 * mass + PION_MASS, masses]
        return {"identity": identity, "decay_mode": mode, "charge": charge, "kinematics": torch.cat(kinematics, dim=1)}


def _weights(gates: Tensor, vectors: Tensor) -> Tensor:
    """How much of each token belongs to the tau. Both gates saturate, so that a well-measured
    track can pass unchanged; only neutral energies are recalibrated."""
    keep, calibrate, add = gates.split(1, dim=1)
    is_neutral, is_unused_track = vectors[:, 6:7], vectors[:, 7:8]
    kept = torch.sigmoid(2 * keep + 4 - 5 * is_unused_track)
    return kept * torch.exp(0.3 * is_neutral * torch.tanh(0.2 * calibrate)) + softplus(2 * add - 5)
