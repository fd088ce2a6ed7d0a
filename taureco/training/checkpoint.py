"""Checkpoints: Lightning's layout, plus one JSON header. They load with `weights_only`."""

import json
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from taureco.core.frozen import Frozen, describe_invalid
from taureco.errors import ModelError, first_line
from taureco.model.bundled import BUNDLED
from taureco.model.spec import Spec
from taureco.paths.atomic import PathLike, atomic_output
from taureco.training.config import Config
from taureco.training.networks.calibrated import Network

FORMAT_VERSION = 1
HEADER_KEY = "taureco"
_PREFIX = "network."


class Header(Frozen):
    format_version: int = FORMAT_VERSION
    config: Config
    spec: Spec


@dataclass
class Checkpoint:
    header: Header
    network: Network

    def save(self, path: PathLike) -> None:
        """The weights alone, without the optimiser."""
        weights = {
            name: value.cpu() for name, value in self.network.state_dict(prefix=_PREFIX).items()
        }
        with atomic_output(path, force=True) as partial, partial.open("wb") as stream:
            torch.save({HEADER_KEY: self.header.model_dump_json(), "state_dict": weights}, stream)


def read_raw(path: PathLike) -> dict[str, Any]:
    """`default` names the bundled model's checkpoint."""
    if str(path) == "default" and not Path(path).is_file():
        path = BUNDLED / "default.ckpt"
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such checkpoint; check the path")
    try:
        raw = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path}: is not a plain checkpoint, and loading it could run code; "
            "if you trust it, load it yourself and save {'state_dict': ...} alone"
        ) from error
    except Exception as error:
        raise ModelError(
            f"{path}: is not a checkpoint ({first_line(error)}); check the file"
        ) from error
    if not isinstance(raw, dict) or not isinstance(raw.get("state_dict"), dict):
        raise ModelError(f"{path}: has no state_dict; give a checkpoint from taureco train")
    return raw


def from_raw(raw: dict[str, Any], origin: PathLike) -> Checkpoint:
    if HEADER_KEY not in raw:
        raise ModelError(
            f"{origin}: is not from taureco; convert it with taureco export --checkpoint"
        )
    fields = json.loads(raw[HEADER_KEY])
    if fields["format_version"] > FORMAT_VERSION:
        raise ModelError(f"{origin}: is a newer kind of checkpoint; upgrade taureco")
    try:
        header = Header.model_validate(fields)
    except ValidationError as error:
        raise ModelError(
            f"{origin}: is not understood ({describe_invalid(error)}); upgrade taureco"
        ) from error
    network = Network(header.config)
    load_weights(
        network, {n.removeprefix(_PREFIX): v for n, v in raw["state_dict"].items()}, origin
    )
    return Checkpoint(header, network.eval())


def load_checkpoint(path: PathLike) -> Checkpoint:
    return from_raw(read_raw(path), path)


def load_weights(network: Network, weights: dict[str, Any], origin: PathLike) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        detail = " ".join(str(error).split()[6:24])
        raise ModelError(
            f"{origin}: its weights do not fit the network ({detail}); check its settings"
        ) from error
