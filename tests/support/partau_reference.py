"""Small random checkpoints in the layouts of the 2026 paper's authors, and what they compute.

It shares no code with taureco. It takes one jet at a time, without padding, and leaves attention
to torch's own MultiheadAttention, which also decides how query, key and value are stored.
"""

import torch
from torch import nn
from torch.nn.functional import gelu

WIDTH, HEADS, FEATURES = 12, 3, 17
OUTPUTS = {"identity": 2, "charge": 1, "decay_mode": 6, "kinematics": 5}
HEAD_NAMES = dict(
    zip(OUTPUTS, ("tau_id_head", "tau_charge_head", "classification_head", "regression_head"))
)
ENDINGS = {
    "shared": ("_tagging", "_charge", "_decay_mode", "_kinematics"),
    "separate": ("_tau_id", "_charge", "_dm", "_kinematics"),
}


def block():
    layers = nn.Module()
    layers.attn = nn.MultiheadAttention(WIDTH, HEADS)
    for name in ("pre_attn", "post_attn", "pre_fc"):
        layers.add_module(f"{name}_norm", nn.LayerNorm(WIDTH))
    layers.post_fc_norm = nn.LayerNorm(4 * WIDTH)
    layers.fc1, layers.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
    layers.c_attn, layers.w_resid = nn.Parameter(torch.ones(HEADS)), nn.Parameter(torch.ones(WIDTH))
    return layers


def through(layers, residual, queries, keys, bias=None):
    attended = layers.attn(queries, keys, keys, attn_mask=bias)[0]
    by_head = attended.unflatten(1, (HEADS, -1)) * layers.c_attn[:, None]
    residual = residual + layers.post_attn_norm(by_head.transpose(1, 2).flatten(1))
    hidden = layers.post_fc_norm(gelu(layers.fc1(layers.pre_fc_norm(residual))))
    return layers.w_resid * residual + layers.fc2(hidden)


def pair_inputs(p4, metric):
    """[1, 4, particles²]: ln kT, ln z, ln Δ and ln m²."""
    px, py, pz, energy = p4.T
    pt, phi = px.hypot(py), py.atan2(px)
    polar = (pz / energy).atanh() if metric == "eta-phi" else pt.atan2(pz)
    turn = (phi[:, None] - phi + torch.pi) % (2 * torch.pi) - torch.pi
    delta, softer = turn.hypot(polar[:, None] - polar), pt[:, None].minimum(pt)
    total = p4[:, None] + p4
    mass_squared = total[..., 3] ** 2 - total[..., :3].square().sum(dim=2)
    values = torch.stack([softer * delta, softer / (pt[:, None] + pt), delta, mass_squared])
    return values.clamp(min=1e-8).log().flatten(1)[None]


class Reference(nn.Module):
    def __init__(self, layout):
        """`layout` is "shared", "separate", or the task of a SingleParTau."""
        super().__init__()
        torch.manual_seed(len(layout))
        self.embed, self.pair_embed = nn.Module(), nn.Module()
        self.embed.input_bn = nn.BatchNorm1d(FEATURES)
        self.embed.embed = nn.Sequential(
            *(nn.LayerNorm(FEATURES), nn.Linear(FEATURES, 8), nn.GELU()),
            *(nn.LayerNorm(8), nn.Linear(8, WIDTH), nn.GELU()),
        )
        self.pair_embed.embed = nn.Sequential(
            nn.BatchNorm1d(4),
            *(nn.Conv1d(4, 5, 1), nn.BatchNorm1d(5), nn.GELU()),
            *(nn.Conv1d(5, HEADS, 1), nn.BatchNorm1d(HEADS), nn.GELU()),
        )
        self.blocks = nn.ModuleList([block()])
        self.fc = nn.Sequential(nn.Linear(WIDTH, 1))  # inherited, and unused
        self.cls_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.parts = {}
        for task, token in zip(OUTPUTS, ENDINGS[layout]) if layout in ENDINGS else [(layout, "")]:
            stack = token if layout == "separate" else ""
            head = "binary_head" if layout in ("identity", "charge") else HEAD_NAMES[task]
            dropout = [] if task == "kinematics" else [nn.Dropout()]
            last = nn.Linear(7, OUTPUTS[task])
            self.add_module(head, nn.Sequential(nn.Linear(WIDTH, 7), nn.GELU(), *dropout, last))
            self.add_module(f"cls_blocks{stack}", nn.ModuleList([block()]))
            self.add_module(f"norm{stack}", nn.LayerNorm(WIDTH))
            self.register_parameter(f"cls_token{token}", nn.Parameter(torch.zeros(1, 1, WIDTH)))
            self.parts[task] = f"cls_token{token}", f"cls_blocks{stack}", f"norm{stack}", head
        for name, values in self.state_dict().items():  # so that no two tensors can be swapped
            if name.endswith("running_var"):
                values.uniform_(2, 9)
            elif values.is_floating_point():
                values.add_(0.2 * torch.randn_like(values))
        self.eval()

    def save(self, path):
        torch.save({"state_dict": self.state_dict(prefix="ParTau."), "epoch": 1}, path)
        return path

    @torch.no_grad()
    def forward(self, features, p4, metric):
        particles = self.embed.embed(self.embed.input_bn(torch.tensor(features)))
        pairs = pair_inputs(torch.tensor(p4).double(), metric).float()
        bias = self.pair_embed.embed(pairs).view(HEADS, len(p4), len(p4))
        for layers in self.blocks:
            normed = layers.pre_attn_norm(particles)
            particles = through(layers, particles, normed, normed, bias)
        outputs = {}
        for task, names in self.parts.items():
            token, stack, norm, head = (getattr(self, name) for name in names)
            token = token[0]
            for layers in stack:
                keys = layers.pre_attn_norm(torch.cat([token, particles]))
                token = through(layers, token, token, keys)
            outputs[task] = head(norm(token))[0].numpy()
        return outputs
