"""`taureco evaluate`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from taureco.core.parallel import default_threads, ordered_map
from taureco.errors import InputError
from taureco.evaluation.metrics import metrics
from taureco.evaluation.outcomes import Outcomes, compare
from taureco.evaluation.report import html
from taureco.evaluation.samples import labelled_sample
from taureco.model.loading import load_model
from taureco.model.model import Model
from taureco.paths.atomic import PathLike, atomic_output, check_output
from taureco.paths.expansion import expand_inputs
from taureco.settings import Settings


def evaluate(
    models: Sequence[str],
    samples: Mapping[str, Sequence[PathLike]],
    folder: PathLike,
    selection: str = "inclusive",
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """`samples` has a `signal`, and may have a `background`, an `other_signal` and `training`."""
    paths = {role: expand_inputs(names) for role, names in samples.items() if names}
    loaded = {
        name: load_model(name, Settings.checked({"device": device}).device) for name in models
    }
    stems = [Path(name).stem for name in loaded]
    if len(set(stems)) == len(stems):
        loaded = dict(zip(stems, loaded.values()))
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in ("metrics.json", "report.html"):
        check_output(Path(folder) / name, force)

    def outcomes(task: tuple[Model, str]) -> Outcomes:
        model, role = task
        split = "train" if role == "training" else "test"
        found = compare(model, labelled_sample(paths[role], model.spec.jets, split), selection)
        if role.endswith("signal") and not found.taus.is_found.any():
            raise InputError(
                f"{paths[role][0]}: has no true hadronic tau with a jet; give a signal sample"
            )
        return found

    tasks = [(model, role) for model in loaded.values() for role in paths]
    done = iter(list(ordered_map(outcomes, tasks, threads or default_threads())))
    results = {name: {role: next(done) for role in paths} for name in loaded}
    measured = {
        "selection": selection,
        "samples": paths,
        "models": {name: metrics(loaded[name].spec, results[name]) for name in loaded},
    }
    texts = {
        "metrics.json": json.dumps(measured, indent=1, allow_nan=False),
        "report.html": html(measured, results),
    }
    for name, text in texts.items():
        with atomic_output(Path(folder) / name, force) as partial:
            partial.write_text(text, "utf-8", "backslashreplace")
    return measured
