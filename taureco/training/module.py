"""The Lightning module: losses, PCGrad, the optimiser and its schedule."""

from collections.abc import Iterator, Sequence

import lightning
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torchjd.aggregation import PCGradWeighting

from taureco.training.batches import Batch, Batches
from taureco.training.checkpoint import HEADER_KEY, Header, RawCheckpoint
from taureco.training.losses import task_losses
from taureco.training.muon import Muon
from taureco.training.networks.calibrated import Network
from taureco.training.sources import Part


class _Epochs:
    """What Lightning iterates over in place of a DataLoader."""

    def __init__(self, module: "TauModule") -> None:
        self._module = module

    def __len__(self) -> int:
        return self._module.steps_per_epoch

    def __iter__(self) -> Iterator[Batch]:
        module = self._module
        epoch, rank = module.global_step // len(self), module.global_rank
        # Dropout and PCGrad draw from torch's generator; a resumed run must draw the same.
        torch.manual_seed(hash((module.config.seed, epoch, rank)))
        yield from module.batches.training(epoch, rank, len(self))


class _Validation:
    def __init__(self, batches: Batches, parts: list[Part]) -> None:
        self._batches, self._parts = batches, parts

    def __iter__(self) -> Iterator[Batch]:
        return self._batches.validation(self._parts)


class TauModule(lightning.LightningModule):
    def __init__(
        self,
        header: Header,
        network: Network,
        batches: Batches,
        validation: list[Part],
        epoch_jets: float,
    ) -> None:
        super().__init__()
        self.header, self.config = header, header.config
        self.network, self.batches = network, batches
        self._validation, self._epoch_jets = validation, epoch_jets

    @property
    def steps_per_epoch(self) -> int:
        return max(round(self._epoch_jets / self.config.batch_size / self.trainer.world_size), 1)

    def train_dataloader(self) -> _Epochs:
        return _Epochs(self)

    def val_dataloader(self) -> _Validation:
        return _Validation(self.batches, self._validation)

    def _losses(self, batch: Batch, stage: str) -> Tensor:
        losses = task_losses(self.network(batch.layout(), batch.inputs), batch.targets, self.config)
        weights = self.config.task_weights
        weighted = torch.stack([weights.get(task, 1) * loss for task, loss in losses.items()])  # type: ignore[call-overload]
        values = {f"{stage}_{task}": loss for task, loss in losses.items()}
        self.log_dict(
            {**values, f"{stage}_loss": weighted.sum()},
            on_step=False,
            on_epoch=True,
            batch_size=len(batch.targets["weight"]),
            sync_dist=True,
        )
        return weighted

    def training_step(self, batch: Batch, _: int) -> Tensor:
        losses = self._losses(batch, "train")
        if self.config.pcgrad and len(losses) > 1:
            losses = losses * pcgrad_weights(
                losses, [p for p in self.parameters() if p.requires_grad]
            )
        return losses.sum()

    def validation_step(self, batch: Batch, _: int) -> None:
        self._losses(batch, "validation")

    def configure_optimizers(self) -> OptimizerLRScheduler:
        config = self.config
        rate, decay = config.learning_rate, config.weight_decay
        optimiser = (
            Muon(self.parameters(), rate, decay, self.trainer.precision == "bf16-mixed")
            if config.optimiser == "muon"
            else torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, foreach=True)
        )
        if config.schedule == "constant":
            return optimiser
        # OneCycleLR needs a few steps in each of its two phases.
        steps = max(
            config.epochs * self.steps_per_epoch, int(3 / min(config.warmup, 1 - config.warmup))
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, config.learning_rate, steps, pct_start=config.warmup
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: RawCheckpoint) -> None:
        checkpoint[HEADER_KEY] = self.header.model_dump_json()


def pcgrad_weights(losses: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """PCGrad's gradient is a weighted sum of the tasks' gradients. Finding only the weights
    leaves one ordinary backward pass, which DDP, loss scaling and clipping all understand."""
    rows = [
        torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
        for loss in losses
    ]
    with torch.autocast(losses.device.type, enabled=False):
        jacobian = torch.stack([torch.cat([part.flatten() for part in row]) for row in rows])
        return PCGradWeighting()(jacobian @ jacobian.T)
