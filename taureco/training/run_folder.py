"""The files of one training, and the check that a rerun meets only its own."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from taureco.errors import OutputError
from taureco.paths.atomic import PathLike
from taureco.training.checkpoint import Checkpoint, Header, load_checkpoint

DATA_DIGEST, INIT_DIGEST = "data_sha256", "init_sha256"  # keys of a spec's provenance
_READ_BYTES = 1 << 20


def files_digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(_READ_BYTES):
                digest.update(block)
    return digest.hexdigest()


def weights_digest(checkpoint: Checkpoint) -> str:
    tensors = checkpoint.network.state_dict().values()
    return hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in tensors)).hexdigest()


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.finished = self.path / "model.ckpt"
        self.best = self.path / "best.ckpt"
        self.last = self.path / "last.ckpt"
        self.table = self.path / "losses.csv"
        self.curves = self.path / "losses.png"

    def check_is_for(self, header: Header) -> None:
        """Refuse unless all that training would replace here comes from this same training."""
        if self.path.exists() and not self.path.is_dir():
            raise OutputError(f"{self.path}: is not a folder; choose another name")
        checkpoints = [path for path in (self.last, self.best, self.finished) if path.exists()]
        for path in checkpoints:
            if difference := _difference(load_checkpoint(path).header, header):
                raise OutputError(f"{path}: is from a training {difference}; choose another folder")
        for path in (self.table, self.curves):
            if path.exists() and not checkpoints:
                raise OutputError(f"{path}: already exists; choose another folder")
        if checkpoints == [self.last]:
            raise OutputError(f"{self.best}: is missing; put it back, or choose another folder")


def _difference(stored: Header, wanted: Header) -> str | None:
    # A dataset may have moved: it is known by its content.
    theirs, ours = (
        header.config.model_dump(exclude={"data": {"__all__": {"path"}}})
        for header in (stored, wanted)
    )
    before, now = stored.spec.provenance, wanted.spec.provenance
    # Checkpoints of taureco 0.1 have no digests, only names and sizes.
    data, init = (
        (DATA_DIGEST, INIT_DIGEST) if DATA_DIGEST in before else ("trained_on", "started_from")
    )
    if before.get(init) != now.get(init):
        return "with another --init"
    if before.get(data) != now.get(data):
        return "on other data"
    if keys := [key for key in ours if theirs[key] != ours[key]]:
        return f"with other settings ({', '.join(keys)})"
    return None
