"""`taureco evaluate`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from taureco.core.parallel import default_threads, ordered_map
from taureco.core.working_points import DEFAULT_WORKING_POINT
from taureco.errors import InputError, OutputError, SettingsError
from taureco.evaluation.figures.canvas import Look, Series, as_text
from taureco.evaluation.figures.gallery import OCCASIONAL, drawings
from taureco.evaluation.metrics import metrics
from taureco.evaluation.outcomes import Outcomes, Samples, compare
from taureco.evaluation.report import Evaluation, html
from taureco.evaluation.samples import (
    INPUT_OPTIONS,
    check_options_apply,
    labelled_sample,
    sample_files,
)
from taureco.model.bundled import NAMED_MODELS
from taureco.model.loading import load_model
from taureco.model.model import Model
from taureco.paths.atomic import PathLike, atomic_output, check_output
from taureco.provenance.repeats import distinct_inputs
from taureco.settings import Settings

_METRICS, _REPORT, _FIGURES = "metrics.json", "report.html", "figures"


def evaluate(
    models: Sequence[str],
    samples: Mapping[str, Sequence[PathLike]],
    folder: PathLike,
    selection: str = "inclusive",
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
    working_point: str = DEFAULT_WORKING_POINT,
    label: str | None = None,
    ignore_lifetime: bool = False,
    **input_options: object,
) -> Evaluation:
    """`samples` has a `signal`, and may have a `background`, an `other_signal` and `training`.

    The `input_options` say how to read event files, as in `taureco.run`.
    """
    folder = Path(folder)
    if unknown := input_options.keys() - set(INPUT_OPTIONS):
        raise SettingsError(f"{min(unknown)}: is no option of evaluate; correct or remove it")
    settings = Settings.checked({"device": device, "truth": True, **input_options})
    paths = {role: distinct_inputs(names) for role, names in samples.items() if names}
    every_path = [path for group in paths.values() for path in group]
    check_options_apply(settings, every_path)
    inputs = [*sample_files(every_path), *models]
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder}: is not a folder; choose another name")
    for name in (_METRICS, _REPORT) if folder.exists() else ():
        check_output(folder / name, force, inputs)
    loaded = _load(models, settings.device, working_point, ignore_lifetime)

    results = _compare(loaded, paths, settings, selection, threads or default_threads())
    evaluation: Evaluation = {
        "selection": selection,
        "working_point": working_point,
        "ignore_lifetime": ignore_lifetime,
        "samples": paths,
        "models": {name: metrics(model.spec, results[name]) for name, model in loaded.items()},
    }
    series = []
    for number, (name, model) in enumerate(loaded.items()):
        cuts = {key: point.threshold for key, point in model.spec.working_points.items()}
        look = Look.numbered(number, len(loaded))
        series.append(Series(as_text(name), results[name], cuts, cuts[working_point], look))
    label = label or _file_names(paths["signal"])
    caption = f"{label}; {selection} selection" + ", lifetime ignored" * ignore_lifetime
    drawn = drawings(series, working_point, caption)
    points = list(dict.fromkeys(name for model in series for name in model.thresholds))

    contents = {folder / _FIGURES / f"{drawing.name}.pdf": drawing.pdf for drawing in drawn}
    contents[folder / _METRICS] = json.dumps(evaluation, indent=1, allow_nan=False).encode()
    page = html(evaluation, label, points, drawn)
    contents[folder / _REPORT] = page.encode("utf-8", "backslashreplace")
    _write(folder, contents, force, inputs)
    return evaluation


def _load(
    names: Sequence[str], device: str, working_point: str, ignore_lifetime: bool
) -> dict[str, Model]:
    """By the stems of their names, if those differ."""
    loaded = {}
    for name in names:
        has_no_network = NAMED_MODELS.get(name, "").endswith(".json")
        model = load_model(name, "cpu" if has_no_network else device)
        loaded[name] = model.blind_to_lifetime() if ignore_lifetime else model
        if working_point not in (points := loaded[name].spec.working_points):
            raise SettingsError(
                f"{name}: has no working point {working_point}; give --working-point one of: "
                f"{', '.join(points)}"
            )
    stems = [Path(name).stem for name in loaded]
    return dict(zip(stems, loaded.values())) if len(set(stems)) == len(stems) else loaded


def _compare(
    models: Mapping[str, Model],
    paths: Mapping[str, list[str]],
    settings: Settings,
    selection: str,
    threads: int,
) -> dict[str, Samples]:
    def outcomes(task: tuple[Model, str]) -> Outcomes:
        model, role = task
        split = "train" if role == "training" else "test"
        sample = labelled_sample(paths[role], model.spec.jets, split, settings)
        found = compare(model, sample, selection)
        if role.endswith("signal") and not found.taus.is_found.any():
            raise InputError(
                f"{paths[role][0]}: has no true hadronic tau with a jet in the {selection} "
                "selection; give a signal sample"
            )
        return found

    tasks = [(model, role) for model in models.values() for role in paths]
    done = iter(list(ordered_map(outcomes, tasks, threads)))
    by_role = {name: {role: next(done) for role in paths} for name in models}
    return {
        name: Samples(**{"background": found["signal"], **found}) for name, found in by_role.items()
    }


def _file_names(paths: Sequence[str]) -> str:
    return Path(paths[0]).resolve().name + (f" and {len(paths) - 1} more" if paths[1:] else "")


def _write(
    folder: Path, contents: Mapping[Path, bytes], force: bool, inputs: Sequence[PathLike]
) -> None:
    (folder / _FIGURES).mkdir(parents=True, exist_ok=True)
    for path in contents:
        check_output(path, force, inputs)
    for path, content in contents.items():
        with atomic_output(path, force) as partial:
            partial.write_bytes(content)
    for name in OCCASIONAL if force else ():  # those of the replaced report would pass for ours
        for path in set((folder / _FIGURES).glob(f"{name}.pdf")) - set(contents):
            path.unlink()
