"""ParticleTransformer with a class token per task: MultiParTau, SingleParTau, the 2023 tagger."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from taureco.model.definitions import ListInput
from taureco.training.config import ParTauConfig
from taureco.training.networks.attention import attend, pair_biases, self_attention
from taureco.training.networks.layout import Layout

OUTPUT_WIDTHS = {"identity": 2, "charge": 1, "decay_mode": 6, "kinematics": 5}
HEAD_LAYER_STRIDE = 3  # a head repeats Linear, GELU, Dropout
_FLOOR = 1e-8


def pair_features(layout: Layout, p4: Tensor, metric: str, mass_floor: float) -> Tensor:
    """ln kT, ln z, ln Delta and ln m^2 of every pair."""
    px, py, pz, energy = p4.split(1, dim=1)
    pt = torch.sqrt((px * px + py * py).clamp(min=_FLOOR**2))
    if metric == "eta-phi":
        polar = 0.5 * torch.log((1 + 2 * pz / (energy - pz).clamp(min=1e-20)).clamp(min=1e-20))
    else:
        polar = torch.atan2(pt, pz)
    coordinates = torch.cat([p4, pt, polar, torch.atan2(py, px + 1e-30)], dim=1)
    one, other = layout.ends(coordinates)
    x, y, z, e, pt_sum, _, _ = (one + other).split(1, dim=1)
    d_polar, d_phi = (one[:, 5:] - other[:, 5:]).abs().split(1, dim=1)
    d_phi = torch.minimum(d_phi, 2 * math.pi - d_phi)
    delta = torch.sqrt(d_polar * d_polar + d_phi * d_phi)
    softer = torch.minimum(one[:, 4:5], other[:, 4:5])
    mass_squared = (e * e - (x * x + y * y + z * z)).clamp(min=mass_floor)
    return (
        torch.cat([softer * delta, softer / pt_sum, delta, mass_squared], dim=1)
        .clamp(min=_FLOOR)
        .log()
    )


class Block(nn.Module):
    """A NormFormer block."""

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
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.after_up = nn.LayerNorm(4 * width)
        self.dropout = nn.Dropout(dropout)

    def scaled_query(self, values: Tensor) -> Tensor:
        return nn.functional.linear(
            values, self.query.weight * self.scale, self.query.bias * self.scale
        )

    def finish(self, residual: Tensor, attended: Tensor) -> Tensor:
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
        normed = self.before_attention(tokens)
        projected = self.scaled_query(normed), self.key(normed), self.value(normed)
        return self.finish(tokens, self_attention(layout, *projected, biases, self.heads))

    def towards_classes(self, layout: Layout, classes: Tensor, tokens: Tensor) -> Tensor:
        """Each class token, [jets, tasks, width], attends to itself and to the particles."""
        normed, own = self.before_attention(tokens), self.before_attention(classes)
        tasks = int(classes.shape[1])
        others = (torch.eye(tasks, device=classes.device) - 1) * 1e4
        projected = self.scaled_query(classes), self.key(own), self.value(own)
        attended = []
        for query, own_key, own_value, key, value, hide in zip(
            *map(layout.jet_rectangles, projected),
            *map(layout.token_rectangles, (self.key(normed), self.value(normed))),
            layout.key_biases,
        ):
            bias = torch.cat([others + 0 * hide[..., :1], hide + 0 * others[:, :1]], dim=3)
            keys, values = torch.cat([own_key, key], dim=1), torch.cat([own_value, value], dim=1)
            attended.append(attend(query, keys, values, bias, self.heads))
        return self.finish(classes, torch.cat(attended))


class ClassStack(nn.Module):
    def __init__(self, config: ParTauConfig, tasks: int) -> None:
        super().__init__()
        width = config.embedding[-1]
        self.tokens = nn.Parameter(nn.init.trunc_normal_(torch.empty(1, tasks, width), std=0.02))
        self.blocks = nn.ModuleList(
            Block(width, config.heads, 0) for _ in range(config.class_layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, layout: Layout, tokens: Tensor) -> Sequence[Tensor]:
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
        self.embed_pairs = nn.Sequential(nn.BatchNorm1d(4))
        for before, after in pairwise((4, *config.pair_embedding, config.heads)):
            self.embed_pairs.extend([nn.Linear(before, after), nn.BatchNorm1d(after), nn.GELU()])
        self.blocks = nn.ModuleList(
            Block(width, config.heads, config.dropout) for _ in range(config.layers)
        )
        stacks = [len(config.tasks)] if config.shared_class_blocks else [1] * len(config.tasks)
        self.stacks = nn.ModuleList(ClassStack(config, tasks) for tasks in stacks)
        self.heads = nn.ModuleDict({task: _head(config, task) for task in config.tasks})

    def forward(self, layout: Layout, features: Tensor, vectors: Tensor) -> dict[str, Tensor]:
        config = self.config
        tokens = self.embed(self.input_norm(features))
        pairs = pair_features(layout, vectors, config.pair_metric, config.pair_mass_floor)
        biases = pair_biases(layout, self.embed_pairs(pairs))
        for block in self.blocks:
            tokens = block.among_particles(layout, tokens, biases)  # type: ignore[operator]
        classes = [token for stack in self.stacks for token in stack(layout, tokens)]
        return {task: self.heads[task](token).float() for task, token in zip(config.tasks, classes)}


def _head(config: ParTauConfig, task: str) -> nn.Sequential:
    head, widths = nn.Sequential(), (config.embedding[-1], *config.head)
    for before, after in pairwise(widths):
        dropout = nn.Dropout(0 if task == "kinematics" else config.dropout)
        head.extend([nn.Linear(before, after), nn.GELU(), dropout])
    last = nn.Linear(widths[-1], OUTPUT_WIDTHS[task])
    if task == "kinematics":  # start from the jet's own four-momentum
        with torch.no_grad():
            last.weight.zero_()
            last.bias.copy_(torch.tensor([0, 0, 0, 1, 0]))
    return head.append(last)
