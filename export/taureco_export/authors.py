"""Load the ParTau checkpoints of arXiv:2606.18460's authors into our network."""

import re
from pathlib import Path

import torch
from torch import Tensor

from taureco.errors import ModelError
from taureco.model.features.by_name import PAPER_FEATURES
from taureco.model.spec import Spec
from taureco.reco.jet_definition import JetDefinition
from taureco.training.checkpoint import Checkpoint, Header, RawCheckpoint, load_weights
from taureco.training.config import load_config
from taureco.training.networks.calibrated import Network
from taureco.training.networks.partau import HEAD_LAYER_STRIDE, ParTau
from taureco_export.conventions import CHOICES, Conventions, resolve

PREFIX = "ParTau."
_THEIR_MASS_FLOOR = 1e-8  # GeV²
Weights = dict[str, Tensor]

# Each task's head, and the endings that its class token has had.
_TASKS = {
    "identity": ("tau_id_head", ("tagging", "tau_id")),
    "charge": ("tau_charge_head", ("charge",)),
    "decay_mode": ("classification_head", ("decay_mode", "dm")),
    "kinematics": ("regression_head", ("kinematics",)),
}
_IN_BLOCK = {
    "c_attn": "head_scale",
    "w_resid": "residual_scale",
    "pre_attn_norm": "before_attention",
    "attn.out_proj": "mix",
    "post_attn_norm": "after_attention",
    "pre_fc_norm": "before_up",
    "fc1": "up",
    "post_fc_norm": "after_up",
    "fc2": "down",
}


def import_checkpoint(raw: RawCheckpoint, given: Conventions, origin: Path) -> Checkpoint:
    theirs = {
        n.removeprefix(PREFIX): v for n, v in raw["state_dict"].items() if n.startswith(PREFIX)
    }
    try:
        mean, variance = (
            theirs[f"embed.input_bn.running_{name}"].double().numpy() for name in ("mean", "var")
        )
        if len(mean) != len(PAPER_FEATURES):
            raise KeyError(f"set of {len(PAPER_FEATURES)} input features, but {len(mean)}")
        conventions, sources = resolve(given, mean, variance, origin)
        network_config, weights = _translate(theirs)
    except KeyError as error:
        raise ModelError(
            f"{origin}: is neither from taureco train nor a ParTau checkpoint "
            f"(it has no {error.args[0]})"
        ) from error
    network_config |= {"pair_metric": conventions.pair_metric, "pair_mass_floor": _THEIR_MASS_FLOOR}
    base = load_config("multipartau").model_dump()
    base["network"] |= network_config
    base["input"]["features"] = conventions.features()
    config = load_config(base=base | {"name": origin.stem})

    network = Network(config)
    load_weights(
        network,
        {"temperatures": network.temperatures} | {f"core.{n}": v for n, v in weights.items()},
        origin,
    )
    _fold_scaler(network, conventions)
    recorded = {
        name: f"{Path(getattr(conventions, name)).name} ({sources[name]})" for name in CHOICES
    }
    spec = Spec(
        name=config.name,
        jets=JetDefinition(conventions="authors@1"),
        input=config.input,
        outputs=config.outputs,
        rejects_leptons=True,
        provenance={"imported_from": origin.name, "conventions": recorded},
    )
    return Checkpoint(Header(config=config, spec=spec), network.eval())


def _under(weights: Weights, prefix: str) -> Weights:
    return {
        name.removeprefix(prefix): value
        for name, value in weights.items()
        if name.startswith(prefix)
    }


def _prefixed(prefix: str, weights: Weights) -> Weights:
    return {prefix + name: value for name, value in weights.items()}


def _matrices(weights: Weights) -> list[tuple[int, Tensor]]:
    """The linear layers of a Sequential, with their places in it."""
    found = [(int(n.partition(".")[0]), v) for n, v in weights.items() if v.dim() > 1]
    return sorted(found, key=lambda layer: layer[0])


def _blocks(weights: Weights) -> Weights:
    renamed = {}
    for name, value in weights.items():
        number, _, rest = name.partition(".")
        if rest.startswith("attn.in_proj_"):
            for part, piece in zip(("query", "key", "value"), value.chunk(3)):
                renamed[f"{number}.{part}.{rest.removeprefix('attn.in_proj_')}"] = piece
        else:
            layer = re.sub(r"\.(weight|bias)$", "", rest)
            renamed[f"{number}.{_IN_BLOCK.get(layer, layer)}{rest.removeprefix(layer)}"] = value
    return renamed


def _depth(blocks: Weights) -> int:
    return len({name.partition(".")[0] for name in blocks})


def _translate(theirs: Weights) -> tuple[dict[str, object], Weights]:
    """The architecture that the shapes imply, and the weights under our names."""
    if binary := _matrices(_under(theirs, "binary_head.")):  # SingleParTau's tagging or charge
        name = _TASKS["identity" if len(binary[-1][1]) == 2 else "charge"][0]
        theirs = theirs | _prefixed(f"{name}.", _under(theirs, "binary_head."))
    tasks = [task for task, (head, _) in _TASKS.items() if _under(theirs, f"{head}.")]
    if not tasks:
        raise KeyError("task head")
    embed, pairs, blocks = (
        _under(theirs, name) for name in ("embed.embed.", "pair_embed.embed.", "blocks.")
    )
    ours = _prefixed("input_norm.", _under(theirs, "embed.input_bn.")) | _prefixed("embed.", embed)
    ours |= {f"embed_pairs.{n}": v.squeeze(2) if v.dim() == 3 else v for n, v in pairs.items()}
    ours |= _prefixed("blocks.", _blocks(blocks))

    endings = []
    for task in tasks:
        head = _under(theirs, f"{_TASKS[task][0]}.")
        for ours_place, (place, _) in enumerate(_matrices(head)):
            ours |= _prefixed(
                f"heads.{task}.{HEAD_LAYER_STRIDE * ours_place}.", _under(head, f"{place}.")
            )
        endings.append(
            next((f"_{end}" for end in _TASKS[task][1] if f"cls_token_{end}" in theirs), "")
        )
    is_shared = not any(name.startswith("cls_blocks_") for name in theirs)
    for number, group in enumerate([endings] if is_shared else [[end] for end in endings]):
        ending, stack = "" if is_shared else group[0], f"stacks.{number}."
        class_blocks = _under(theirs, f"cls_blocks{ending}.")
        ours[stack + "tokens"] = torch.cat([theirs[f"cls_token{end}"] for end in group], dim=1)
        ours |= _prefixed(stack + "blocks.", _blocks(class_blocks))
        ours |= _prefixed(stack + "norm.", _under(theirs, f"norm{ending}."))
    config: dict[str, object] = {
        "tasks": tasks,
        "embedding": [len(matrix) for _, matrix in _matrices(embed)],
        "pair_embedding": [len(matrix) for _, matrix in _matrices(pairs)[:-1]],
        "heads": len(blocks["0.c_attn"]),
        "layers": _depth(blocks),
        "class_layers": _depth(class_blocks),
        "shared_class_blocks": is_shared,
        "head": [len(matrix) for _, matrix in _matrices(head)[:-1]],
    }
    return config, ours


@torch.no_grad()
def _fold_scaler(network: Network, conventions: Conventions) -> None:
    """The scaler and the input BatchNorm are both affine, so the second can do both."""
    shift, scale = map(torch.from_numpy, conventions.scaling())
    assert isinstance(network.core, ParTau)
    norm = network.core.input_norm
    assert norm.running_mean is not None
    assert norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt() / scale
    norm.running_mean.copy_(norm.running_mean * scale + shift)
    norm.running_var.mul_(scale**2)
    norm.weight.copy_(gain * (norm.running_var + norm.eps).sqrt())
