"""The default network: a small ParticleTransformer (arXiv:2202.03772) that corrects a jet token
by token. The tau's momentum is a weighted sum of the tokens', so good tracks pass unchanged."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, relu, softplus

from taureco.core.decay_modes import DecayMode
from taureco.core.events import PION_MASS
from taureco.model.definitions import ListInput
from taureco.model.features.by_name import JetFrameVector as Column
from taureco.training.config import CompactConfig
from taureco.training.networks.attention import pair_biases, self_attention
from taureco.training.networks.layout import Layout
from taureco.training.networks.pair_geometry import PairGeometry

_IDENTITIES, _MODES = 4, len(DecayMode)
# Identity, decay mode, charge, log of the pT error, and two mass terms for each mode but h.
_OUTPUT_WIDTHS = [_IDENTITIES, _MODES, 1, 1, _MODES - 1, _MODES - 1]
_P4 = slice(0, Column.CALORIMETER_X)
_SUM_SCALE = 0.3  # brings a sum over a typical jet to about one
_OWN_SUMMARIES = 3
# Logits are shifted so that an untrained network returns about the jet as it is.
_KEEP_TOKEN, _KEEP_UNUSED_TRACK, _ADD_ENERGY = 4, -1, -5
_KEEP_MASS, _ADD_MASS, _LOG_ERROR = 2, -3, -3
_IS_OWN, _UNUSED_IS_PRONG = 2, -2
_LARGEST_RECALIBRATION = 0.3  # of the log of a shower's energy


class Block(nn.Module):
    """Attention and the feed-forward part side by side, which saves a normalisation:

    x <- x + mix(softmax(q k' / sqrt(d) + bias(pairs)) v) + down(relu(up(norm x)))
    """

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
        pooled = 2 * width + jet_features + _OWN_SUMMARIES * config.finds_own
        self.head = nn.Sequential(
            nn.Linear(pooled, head), nn.ReLU(), nn.Linear(head, head), nn.ReLU()
        )
        self.results = nn.Linear(head, sum(_OUTPUT_WIDTHS))
        self.gate_token, self.gate_jet = nn.Linear(width, width // 2), nn.Linear(head, width // 2)
        self.gates = nn.Linear(width // 2, 3)
        self.own = nn.Linear(width, 2) if config.finds_own else None
        if self.own:  # data without truth links leave the tokens in the order of their energy
            nn.init.zeros_(self.own.weight)

    def forward(
        self, layout: Layout, features: Tensor, vectors: Tensor, jet: Tensor
    ) -> dict[str, Tensor]:
        """`features` and `vectors` have a row for each token, and `jet` one for each jet."""
        tokens = self._encode(layout, features, vectors, jet)  # [tokens, width]
        energy, outputs, summaries = _column(vectors, Column.E_PLUS_PZ), {}, []
        log_own: Tensor | float = 0
        if self.own:
            own, prong = self.own(tokens).float().split(1, dim=1)
            own = own + _IS_OWN
            prong = prong + _UNUSED_IS_PRONG * _column(vectors, Column.IS_UNUSED_TRACK)
            outputs["tokens"], log_own = torch.cat([own, prong], dim=1), logsigmoid(own)
            weight = torch.sigmoid(own) + 1e-4
            summaries, energy = _own_summaries(layout, vectors, weight), energy * weight

        share = energy / layout.to_tokens(layout.sum_tokens(energy))
        pooled = [layout.sum_tokens(tokens * share), _SUM_SCALE * layout.sum_tokens(tokens), jet]
        hidden = self.head(torch.cat([*pooled, *summaries], dim=1))  # [jets, head width]
        gates = self.gates(relu(self.gate_token(tokens) + layout.to_tokens(self.gate_jet(hidden))))
        results = self.results(hidden).float()
        identity, mode, charge, error, kept, added = results.split(_OUTPUT_WIDTHS, 1)

        x, y, z, mass = _weighted_sum(layout, vectors, _weights(gates.float(), vectors, log_own))
        # For each mode but h, whose mass is the pion's: a share of that mass, plus what was lost.
        masses = mass * torch.sigmoid(kept + _KEEP_MASS) + softplus(added + _ADD_MASS)
        kinematics = [x, y, z, error + _LOG_ERROR, 0 * mass + PION_MASS, masses]
        return {
            "identity": identity,
            "decay_mode": mode,
            "charge": charge,
            "kinematics": torch.cat(kinematics, dim=1),
            **outputs,
        }

    def _encode(self, layout: Layout, features: Tensor, vectors: Tensor, jet: Tensor) -> Tensor:
        context = layout.to_tokens(self.embed_jet(jet))
        tokens = self.embed(relu(self.embed_token(features) + context))
        first, second = layout.ends(
            self.pair_first(features) + self.pair_geometry.offset, self.pair_second(features)
        )
        with torch.autocast(vectors.device.type, enabled=False):
            pairs = self.pair_geometry.added_to((first + second).float(), layout, vectors)
        pairs = relu(self.pair(relu(pairs)))  # [pairs, pair width]
        tokens = tokens + self.message(layout.sum_pairs(pairs))
        for block in self.blocks:
            tokens = block(layout, tokens, pairs)
        return self.norm(tokens)


def _column(vectors: Tensor, column: Column) -> Tensor:
    return vectors[:, column.value : column.value + 1]


def _weighted_sum(layout: Layout, vectors: Tensor, weights: Tensor) -> tuple[Tensor, ...]:
    """px, py, pz and the mass, each [jets, 1]."""
    with torch.autocast(vectors.device.type, enabled=False):
        x, y, plus, minus = layout.sum_tokens(weights * vectors[:, _P4]).split(1, dim=1)
    return x, y, 0.5 * (plus - minus), torch.sqrt(relu(plus * minus - x * x - y * y) + 1e-4)


def _own_summaries(layout: Layout, vectors: Tensor, own: Tensor) -> list[Tensor]:
    """The mass of the tau's own particles, and their momentum and that of the rest as logs."""
    is_particle = 1 - _column(vectors, Column.IS_UNUSED_TRACK)
    _, _, along, mass = _weighted_sum(layout, vectors, own * is_particle)
    _, _, rest, _ = _weighted_sum(layout, vectors, (1 - own) * is_particle)
    return [torch.log(torch.cat([mass, relu(along), relu(rest)], dim=1) + 0.1)]


def _weights(gates: Tensor, vectors: Tensor, log_own: Tensor | float) -> Tensor:
    """weight = kept * calibration + added: how much of each token is in the tau's momentum.

    Both gates saturate, so that a well-measured track can pass unchanged. Only showers are
    recalibrated.
    """
    keep, calibrate, add = gates.split(1, dim=1)
    is_neutral = _column(vectors, Column.IS_NEUTRAL)
    is_unused = _column(vectors, Column.IS_UNUSED_TRACK)
    keep = 2 * keep + _KEEP_TOKEN + (_KEEP_UNUSED_TRACK - _KEEP_TOKEN) * is_unused
    calibration = torch.exp(_LARGEST_RECALIBRATION * is_neutral * torch.tanh(0.2 * calibrate))
    return torch.sigmoid(keep + 2 * log_own) * calibration + softplus(2 * add + _ADD_ENERGY)
