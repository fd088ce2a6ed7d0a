"""What happens after each epoch: a check of the losses, the best weights, and the loss curves."""

import csv
import math
import time

import lightning
from matplotlib.figure import Figure
from tqdm import tqdm

from taureco.errors import ModelError
from taureco.paths.atomic import atomic_output
from taureco.training.checkpoint import Checkpoint, network_is_finite
from taureco.training.module import TauModule
from taureco.training.run_folder import RunFolder

Row = dict[str, float]


class History(lightning.Callback):
    """Its rows are saved in the checkpoint, so a resumed run knows its earlier losses."""

    def __init__(self, run: RunFolder, progress: bool) -> None:
        self._run, self._progress = run, progress
        self.rows: list[Row] = []

    def state_dict(self) -> dict[str, list[Row]]:
        return {"rows": self.rows}

    def load_state_dict(self, state: dict[str, list[Row]]) -> None:
        self.rows = state["rows"]

    def on_train_epoch_start(self, trainer: lightning.Trainer, _: object) -> None:
        self._start = time.perf_counter()
        hidden = None if self._progress and trainer.is_global_zero else True
        self._bar = tqdm(total=trainer.num_training_batches, leave=False, disable=hidden)

    def on_train_batch_end(self, *_: object, **__: object) -> None:
        self._bar.update()

    def on_train_epoch_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule
    ) -> None:
        assert isinstance(module, TauModule)
        self._bar.close()
        epoch, seconds = trainer.current_epoch + 1, round(time.perf_counter() - self._start, 1)
        losses = {name: round(float(value), 5) for name, value in trainer.callback_metrics.items()}
        # Not the training loss: in half precision a batch may overflow, and is then skipped.
        if not (math.isfinite(losses["validation_loss"]) and network_is_finite(module.network)):
            raise ModelError(
                f"the loss is no longer finite in epoch {epoch}; train in another folder with a "
                "lower --learning-rate, or check the data for values that are not finite"
            )
        is_best = all(losses["validation_loss"] < row["validation_loss"] for row in self.rows)
        self.rows.append({"epoch": epoch, "seconds": seconds, **losses})
        if not trainer.is_global_zero:
            return
        self._run.path.mkdir(parents=True, exist_ok=True)
        if is_best:
            Checkpoint(module.header, module.network).save(self._run.best)
        self._write_table()
        if self._progress:
            print(
                f"epoch {epoch}/{trainer.max_epochs}: loss {losses['train_loss']:.4f}, "
                f"validation {losses['validation_loss']:.4f}, {seconds:.0f} s",
                flush=True,
            )

    def _write_table(self) -> None:
        with atomic_output(self._run.table, True) as path, path.open("w", newline="") as stream:
            writer = csv.DictWriter(stream, self.rows[-1])
            writer.writeheader()
            writer.writerows(self.rows)

    def on_fit_end(self, trainer: lightning.Trainer, _: object) -> None:
        if not trainer.is_global_zero:
            return
        tasks = [name.removeprefix("train_") for name in self.rows[-1] if name.startswith("train_")]
        figure = Figure((3.2 * len(tasks), 3), layout="constrained")
        for task, axes in zip(tasks, figure.subplots(1, len(tasks))):
            for stage in ("train", "validation"):
                points = [(row["epoch"], row[f"{stage}_{task}"]) for row in self.rows]
                axes.plot(*zip(*points), ".-", label=stage)
            axes.set(title="total" if task == "loss" else task, xlabel="epoch", ylabel="loss")
        figure.axes[0].legend()
        with atomic_output(self._run.curves, True) as path:
            figure.savefig(path, format="png")
