"""Checkpoints: Lightning's layout, plus one JSON header. They load with `weights_only`."""

import json
import pickle
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor

from taureco.core.frozen import Frozen, describe_invalid
from taureco.errors import ModelError, first_line
from taureco.model.bundled import BUNDLED
from taureco.model.spec import Spec
from taureco.paths.atomic import PathLike, atomic_output
from taureco.training.config import Config
from taureco.training.networks.calibrated import Network

FORMAT_VERSION = 2
HEADER_KEY = "taureco"
_PREFIX = "network."
_ZIP_FOLDER_FLAG = 0x10  # torch would leave the tensor of such a record unfilled

RawCheckpoint = dict[str, Any]  # whatever torch.save was given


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
        write_raw({HEADER_KEY: self.header.model_dump_json(), "state_dict": weights}, path)


def write_raw(raw: RawCheckpoint, path: PathLike) -> None:
    with atomic_output(path, force=True) as partial, partial.open("wb") as stream:
        torch.save(raw, stream)


def checkpoint_path(name: PathLike) -> Path:
    """`default` names the bundled model's checkpoint."""
    is_bundled = str(name) == "default" and not Path(name).is_file()
    return BUNDLED / "default.ckpt" if is_bundled else Path(name)


def _check_records(path: Path) -> None:
    """A checkpoint is a zip archive with a CRC for each record, which torch does not check."""
    if not zipfile.is_zipfile(path):
        return  # torch's older format, or a file that it will refuse
    with zipfile.ZipFile(path) as archive:
        for record in archive.infolist():
            archive.read(record)
            if record.external_attr & _ZIP_FOLDER_FLAG and record.file_size:
                raise zipfile.BadZipFile(f"{record.filename} is marked as a folder")


def read_raw(name: PathLike) -> RawCheckpoint:
    path = checkpoint_path(name)
    if not path.is_file():
        raise ModelError(f"{path}: no such checkpoint; check the path")
    try:
        _check_records(path)
    except Exception as error:  # zipfile has no one error for a damaged archive
        raise ModelError(f"{path}: is damaged ({first_line(error)}); copy it again") from error
    try:
        raw = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path}: is not a plain checkpoint (it is another kind of file, or would run code); "
            "if you trust it, load it yourself and save {'state_dict': ...} alone"
        ) from error
    except Exception as error:
        raise ModelError(
            f"{path}: is not a checkpoint ({first_line(error)}); check the file"
        ) from error
    if not isinstance(raw, dict) or not isinstance(raw.get("state_dict"), dict):
        raise ModelError(f"{path}: has no state_dict; give a checkpoint from taureco train")
    return raw


def from_raw(raw: RawCheckpoint, origin: PathLike) -> Checkpoint:
    if HEADER_KEY not in raw:
        raise ModelError(
            f"{origin}: is not from taureco; convert it with taureco export --checkpoint"
        )
    try:
        fields = json.loads(raw[HEADER_KEY])
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{origin}: is a newer kind of checkpoint; upgrade taureco")
        header = Header.model_validate(fields)
    except ValidationError as error:
        raise ModelError(
            f"{origin}: is not understood ({describe_invalid(error)}); upgrade taureco"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{origin}: its header is damaged; copy the file again") from error
    network = Network(header.config)
    load_weights(
        network, {n.removeprefix(_PREFIX): v for n, v in raw["state_dict"].items()}, origin
    )
    return Checkpoint(header, network.eval())


def load_checkpoint(path: PathLike) -> Checkpoint:
    return from_raw(read_raw(path), path)


def load_weights(network: Network, weights: Mapping[str, Tensor], origin: PathLike) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        detail = " ".join(str(error).split()[6:24])
        raise ModelError(
            f"{origin}: its weights do not fit the network ({detail}); check its settings"
        ) from error
    if not network_is_finite(network):
        raise ModelError(f"{origin}: its weights are not all finite; use an earlier checkpoint")


def network_is_finite(network: Network) -> bool:
    return all(values.isfinite().all() for values in network.state_dict().values())
