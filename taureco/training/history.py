"""Progress while training, and the loss curves as a table and a figure."""

import csv
import time
from pathlib import Path
from typing import Any

import lightning
from matplotlib.figure import Figure
from tqdm import tqdm


class History(lightning.Callback):
    """Its rows are saved in the checkpoint, so a resumed run draws whole curves."""

    def __init__(self, folder: Path, progress: bool) -> None:
        self._folder, self._progress = folder, progress
        self.rows: list[dict[str, float]] = []

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows = state["rows"]

    def on_train_epoch_start(self, trainer: Any, _: Any) -> None:
        self._start = time.perf_counter()
        hidden = None if self._progress and trainer.is_global_zero else True
        self._bar = tqdm(total=trainer.num_training_batches, leave=False, disable=hidden)

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self._bar.update()

    def on_train_epoch_end(self, trainer: Any, _: Any) -> None:
        self._bar.close()
        losses = {name: round(float(value), 5) for name, value in trainer.callback_metrics.items()}
        seconds = round(time.perf_counter() - self._start, 1)
        self.rows.append({"epoch": trainer.current_epoch + 1, "seconds": seconds, **losses})
        if not trainer.is_global_zero:
            return
        if self._progress:
            print(
                f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}: "
                f"loss {losses['train_loss']:.4f}, "
                f"validation {losses['validation_loss']:.4f}, {seconds:.0f} s",
                flush=True,
            )
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "losses.csv").open("w", newline="") as stream:
            writer = csv.DictWriter(stream, self.rows[-1])
            writer.writeheader()
            writer.writerows(self.rows)

    def on_fit_end(self, trainer: Any, _: Any) -> None:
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
        figure.savefig(self._folder / "losses.png")
