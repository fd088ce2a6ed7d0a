"""ParticleTransformer with a class token per task: MultiParTau, SingleParTau, the 2023 tagger.

The backbone is that of https://arxiv.org/abs/2202.03772; the tasks' class tokens and heads are
those of https://arxiv.org/abs/2606.18460. A task's token reads the particles, but no other token.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from taureco.core.decay_modes import DECAY_MODES
from taureco.model.definitions import ListInput
from taureco.training.config import ParTauConfig
from taureco.training.networks.attention import attend, pair_biases, self_attention
from taureco.training.networks.layout import HIDDEN, Layout

# The kinematics' outputs: ln(pT / jet pT), Δη, sin Δφ, cos Δφ and ln(m / jet m).
_AS_THE_JET = (0, 0, 0, 1, 0)
OUTPUT_WIDTHS = {
    "identity": 2,
    "charge": 1,
    "decay_mode": len(DECAY_MODES),
    "kinematics": len(_AS_THE_JET),
}
HEAD_LAYER_STRIDE = 3  # a head repeats Linear, GELU, Dropout
_PAIR_FEATURES = 4
_EXPANSION = 4  # of the width, in a block's feed-forward part
_TOKEN_SPREAD = 0.02  # of the class tokens' first values
_FLOOR = 1e-8  # under each logarithm
_TINY = 1e-20  # keeps a massless particle along the beam finite
_OFF_AXIS = 1e-30  # ONNX has no atan2, and its stand-in divides by px


def pair_features(layout: Layout, p4: Tensor, metric: str, mass_floor: float) -> Tensor:
    """From [tokens, 4] (px, py, pz, E) to the logarithms of these, [pairs, 4]:

    kT = min(pT) Δ,  z = min(pT) / ΣpT,  Δ = √(Δy² + Δφ²),  m² = (ΣE)² - |Σp|²

    y is the rapidity, or the polar angle for the metric theta-phi.
    """
    px, py, pz, energy = p4.split(1, dim=1)
    pt = torch.sqrt((px * px + py * py).clamp(min=_FLOOR**2))
    if metric == "eta-phi":
        polar = 0.5 * torch.log((1 + 2 * pz / (energy - pz).clamp(min=_TINY)).clamp(min=_TINY))
    else:
        polar = torch.atan2(pt, pz)
    coordinates = torch.cat([p4, pt, polar, torch.atan2(py, px + _OFF_AXIS)], dim=1)
    (one_p4, one_pt, one_angles), (other_p4, other_pt, other_angles) = (
        end.split([4, 1, 2], dim=1) for end in layout.ends(coordinates)
    )
    x, y, z, e = (one_p4 + other_p4).split(1, dim=1)
    d_polar, d_phi = (one_angles - other_angles).abs().split(1, dim=1)
    d_phi = torch.minimum(d_phi, 2 * math.pi - d_phi)
    delta = torch.sqrt(d_polar * d_polar + d_phi * d_phi)
    softer = torch.minimum(one_pt, other_pt)
    mass_squared = (e * e - (x * x + y * y + z * z)).clamp(min=mass_floor)
    values = [softer * delta, softer / (one_pt + other_pt), delta, mass_squared]
    return torch.cat(values, dim=1).clamp(min=_FLOOR).log()


class Block(nn.Module):
    """A NormFormer block (https://arxiv.org/abs/2110.09456). With LN a layer normalisation,

    x ← x + LN(head_scale · mix(attention(LN(x))))
    x ← residual_scale · x + down(LN(gelu(up(LN(x)))))
    """

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.head_scale, self.residual_scale = (
            nn.Parameter(torch.ones(heads)),
            nn.Parameter(torch.ones(width)),
        )
        self.before_attention, self.after_attention, self.before_up = (
            nn.LayerNorm(width) for _ in range(3)
        )
        wide = _EXPANSION * width
        self.up, self.down = nn.Linear(width, wide), nn.Linear(wide, width)
        self.after_up = nn.LayerNorm(wide)
        self.dropout = nn.Dropout(dropout)

    def scaled_query(self, values: Tensor) -> Tensor:
        return nn.functional.linear(
            values, self.query.weight * self.scale, self.query.bias * self.scale
        )

    def finish(self, residual: Tensor, attended: Tensor) -> Tensor:
        """All that follows the attention, on [..., width]."""
        # The per-head scale also regroups channels from (head, channel) to (channel, head).
        # Applied to the weights, both are free in the exported graph.
        stacked = torch.cat([self.mix.weight, self.mix.bias[:, None]], dim=1)
        size = self.mix.in_features
        regrouped = (
            (stacked.view(self.heads, -1, size + 1) * self.head_scale[:, None, None])
            .transpose(0, 1)
            .reshape(size, size + 1)
        )
        mixed = nn.functional.linear(attended, regrouped[:, :size], regrouped[:, size])
        residual = residual + self.dropout(self.after_attention(mixed))
        hidden = self.after_up(self.dropout(gelu(self.up(self.before_up(residual)))))
        return self.residual_scale * residual + self.dropout(self.down(hidden))

    def among_particles(self, layout: Layout, tokens: Tensor, biases: Sequence[Tensor]) -> Tensor:
        """From [tokens, width] to the same."""
        normed = self.before_attention(tokens)
        projected = self.scaled_query(normed), self.key(normed), self.value(normed)
        return self.finish(tokens, self_attention(layout, *projected, biases, self.heads))

    def towards_classes(self, layout: Layout, classes: Tensor, tokens: Tensor) -> Tensor:
        """Each class token, [jets, tasks, width], attends to itself and to the particles."""
        normed, own = self.before_attention(tokens), self.before_attention(classes)
        tasks = int(classes.shape[1])
        others = (1 - torch.eye(tasks, device=classes.device)) * HIDDEN
        # The query is not normalised here, as in the paper's code.
        projected = self.scaled_query(classes), self.key(own), self.value(own)
        attended = []
        for query, own_key, own_value, key, value, hide in zip(
            *map(layout.jet_rectangles, projected),
            *map(layout.token_rectangles, (self.key(normed), self.value(normed))),
            layout.key_biases,
        ):
            # [jets, 1, tasks, tasks + length]. Adding zeros broadcasts, whatever the traced shape.
            bias = torch.cat([others + 0 * hide[..., :1], hide + 0 * others[:, :1]], dim=3)
            keys, values = torch.cat([own_key, key], dim=1), torch.cat([own_value, value], dim=1)
            attended.append(attend(query, keys, values, bias, self.heads))
        return self.finish(classes, torch.cat(attended))


class ClassStack(nn.Module):
    def __init__(self, config: ParTauConfig, tasks: int) -> None:
        super().__init__()
        width = config.embedding[-1]
        self.tokens = nn.Parameter(
            nn.init.trunc_normal_(torch.empty(1, tasks, width), std=_TOKEN_SPREAD)
        )
        self.blocks = nn.ModuleList(
            Block(width, config.heads, 0) for _ in range(config.class_layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, layout: Layout, tokens: Tensor) -> Sequence[Tensor]:
        """From [tokens, width] to [jets, width] for each task."""
        classes = self.tokens + 0 * layout.sum_tokens(tokens[:, :1]).unsqueeze(2)
        for block in self.blocks:
            classes = block.towards_classes(layout, classes, tokens)  # type: ignore[operator]
        return self.norm(classes).unbind(1)


class ParTau(nn.Module):
    def __init__(self, config: ParTauConfig, inputs: ListInput) -> None:
        super().__init__()
        self.config, width = config, config.embedding[-1]
        self.input_norm = nn.BatchNorm1d(len(inputs.features))
        self.embed = nn.Sequential()
        for before, after in pairwise((len(inputs.features), *config.embedding)):
            self.embed.extend([nn.LayerNorm(before), nn.Linear(before, after), nn.GELU()])
        self.embed_pairs = nn.Sequential(nn.BatchNorm1d(_PAIR_FEATURES))
        for before, after in pairwise((_PAIR_FEATURES, *config.pair_embedding, config.heads)):
            self.embed_pairs.extend([nn.Linear(before, after), nn.BatchNorm1d(after), nn.GELU()])
        self.blocks = nn.ModuleList(
            Block(width, config.heads, config.dropout) for _ in range(config.layers)
        )
        stacks = [len(config.tasks)] if config.shared_class_blocks else [1] * len(config.tasks)
        self.stacks = nn.ModuleList(ClassStack(config, tasks) for tasks in stacks)
        self.heads = nn.ModuleDict({task: _head(config, task) for task in config.tasks})

    def forward(self, layout: Layout, features: Tensor, vectors: Tensor) -> dict[str, Tensor]:
        """From [tokens, features] and [tokens, 4] to each task's outputs, [jets, outputs]."""
        config = self.config
        tokens = self.embed(self.input_norm(features))
        pairs = pair_features(layout, vectors, config.pair_metric, config.pair_mass_floor)
        biases = pair_biases(layout, self.embed_pairs(pairs))
        for block in self.blocks:
            tokens = block.among_particles(layout, tokens, biases)  # type: ignore[operator]
        classes = [token for stack in self.stacks for token in stack(layout, tokens)]
        found: dict[str, Tensor] = {
            task: self.heads[task](token).float() for task, token in zip(config.tasks, classes)
        }
        if "kinematics" in found:
            units, as_the_jet = map(vectors.new_tensor, (config.kinematics_units, _AS_THE_JET))
            found["kinematics"] = found["kinematics"] * units + as_the_jet * (1 - units)
        return found


def _head(config: ParTauConfig, task: str) -> nn.Sequential:
    head, widths = nn.Sequential(), (config.embedding[-1], *config.head)
    for before, after in pairwise(widths):
        dropout = nn.Dropout(0 if task == "kinematics" else config.dropout)
        head.extend([nn.Linear(before, after), nn.GELU(), dropout])
    last = nn.Linear(widths[-1], OUTPUT_WIDTHS[task])
    if task == "kinematics":  # start from the jet's own four-momentum
        with torch.no_grad():
            last.weight.zero_()
            last.bias.copy_(torch.tensor(_AS_THE_JET))
    return head.append(last)
