"""`taureco train`, `export`, `evaluate` and `info`."""

import json

import click

from taureco.cli import options
from taureco.core.advice import advising
from taureco.core.working_points import DEFAULT_WORKING_POINT, WORKING_POINTS
from taureco.errors import SettingsError, require

_TRAINING_MODULES = (
    "torch",
    "lightning",
    "torchjd",
    "onnx",
    "pyarrow",
    "yaml",
    "scipy",
    "matplotlib",
)


@click.command()
@click.argument("data", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="A rerun resumes here.")
@click.option(
    "--preset",
    metavar="NAME",
    help="compact (the default), multipartau, "
    "singlepartau-{identity,charge,decay-mode,kinematics}, "
    "particletransformer, lorentznet or deeptau.",
)
@click.option("--config", metavar="FILE", help="YAML that overrides the preset.")
@click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override one setting."
)
@click.option("--epochs", type=int)
@click.option("--batch-size", type=int)
@click.option("--learning-rate", type=float)
@click.option("--seed", type=int)
@click.option("--init", metavar="CHECKPOINT|default", help="Fine-tune these weights.")
@click.option(
    "--new-working-points",
    is_flag=True,
    help="With --init: set the thresholds on these data.",
)
@click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True
)
@click.option("--devices", type=click.IntRange(1), default=1, help="More than one trains by DDP.")
@options.threads
@options.quiet
def train(
    data: tuple[str, ...],
    output: str,
    preset: str | None,
    config: str | None,
    overrides: tuple[str, ...],
    init: str | None,
    new_working_points: bool,
    device: str,
    devices: int,
    threads: int | None,
    quiet: bool,
    **shortcuts: float | None,
) -> None:
    """Train a model on folders from `prepare`, or on Fuτure Parquet files."""
    require("train", *_TRAINING_MODULES)
    from taureco.training.checkpoint import load_checkpoint
    from taureco.training.config import Source, load_config
    from taureco.training.train import train

    if new_working_points and not init:
        raise SettingsError("--new-working-points is for fine-tuning; leave it out, or give --init")
    start = load_checkpoint(init) if init else None
    base = start.header.config.model_dump(exclude={"data", "epoch_jets"}) if start else None
    flags = [f"{key}={value}" for key, value in shortcuts.items() if value is not None]
    settings = load_config(preset, config, [*overrides, *flags], base)
    if data and settings.data:
        raise SettingsError("datasets are named both here and in the settings; name them once")
    if data:
        settings = settings.model_copy(update={"data": tuple(Source(path=path) for path in data)})
    trained = train(
        settings, output, start, device, devices, threads, not quiet, new_working_points
    )
    if not quiet:
        state = "ready" if trained.is_new else "was trained earlier, and is ready"
        click.echo(f"{trained.checkpoint}: {state} for taureco export")


@click.command()
@click.argument("checkpoints", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="FILE", help="[default: the first checkpoint's name, as .onnx]"
)
@click.option("--name", help="The model's name in its spec.")
@click.option("--int8", is_flag=True, help="Quantise the large layers, for speed on a CPU.")
@click.option(
    "--calibrate-on", multiple=True, metavar="DATASET", help="Measure working points on these jets."
)
@click.option(
    "--checkpoint", metavar="FILE", help="Also save the weights as a checkpoint for train --init."
)
@click.option(
    "--authors-config", metavar="FILE|FOLDER", help="The authors' YAML config of that run."
)
@click.option(
    "--pair-metric",
    type=click.Choice(["eta-phi", "theta-phi"]),
    help="For the authors' checkpoints.",
)
@click.option("--angles", type=click.Choice(["signed", "absolute"]), help="Their Δη and Δφ.")
@click.option(
    "--impact", type=click.Choice(["significance", "error"]), help="What follows their dz and dxy."
)
@click.option(
    "--trackless", type=click.Choice(["sentinel", "zero"]), help="Their value without a track."
)
@click.option("--scaler", metavar="FILE.npz|none", help="Their input scaler.")
@options.force
def export(
    checkpoints: tuple[str, ...],
    output: str | None,
    name: str | None,
    int8: bool,
    calibrate_on: tuple[str, ...],
    checkpoint: str | None,
    force: bool,
    **conventions: str | None,
) -> None:
    """Export a checkpoint, or one SingleParTau checkpoint a task, as one ONNX model."""
    require("train", *_TRAINING_MODULES)
    from taureco_export import Conventions, export

    given = Conventions(**conventions)
    # To choose among an event file's collections, --calibrate-on needs a prepared dataset.
    choosing = ("--particles", "--tracks", "--vertices", "--mc-particles")
    own = {flag: flag for flag in ("--force", "--name")}
    with advising(own | {flag: f"taureco prepare {flag}" for flag in choosing}):
        path = export(checkpoints, output, name, int8, calibrate_on, given, checkpoint, force)
    click.echo(f"{path}: {path.stat().st_size / 1e6:.2f} MB, agrees with torch")


@click.command()
@options.inputs
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FOLDER",
    help="Gets report.html, its figures and metrics.json.",
)
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    default=["default"],
    metavar="FILE|NAME",
    help="Repeat it to compare.",
)
@click.option(
    "--background",
    multiple=True,
    metavar="INPUT",
    help="Measure fake rates on this; repeat it, or quote a glob.  [default: the inputs]",
)
@click.option(
    "--other-signal", multiple=True, metavar="INPUT", help="A second signal sample, such as ZH."
)
@click.option(
    "--training", multiple=True, metavar="INPUT", help="Compare the scores with those on these."
)
@click.option(
    "--selection",
    type=click.Choice(["inclusive", "authors", "authors-2023"]),
    default="inclusive",
    show_default=True,
    help="Every true hadronic tau, the 2026 paper's lepton-free jets, or the 2023 paper's jets "
    "above 20 GeV in pT.",
)
@click.option(
    "--working-point",
    type=click.Choice(WORKING_POINTS),
    default=DEFAULT_WORKING_POINT,
    show_default=True,
    help="The one at which the figures show efficiencies and fakes.",
)
@click.option(
    "--label",
    metavar="TEXT",
    help="Above each figure, such as 'CLD, 91 GeV'.  [default: the input's name]",
)
@options.particles
@options.tracks
@options.vertices
@options.beam_spot
@options.jets
@options.exclude
@options.ignore_lifetime
@options.mc_particles
@options.device
@options.threads
@options.force
def evaluate(
    inputs: tuple[str, ...],
    output: str,
    models: tuple[str, ...],
    selection: str,
    device: str,
    threads: int | None,
    force: bool,
    background: tuple[str, ...],
    other_signal: tuple[str, ...],
    training: tuple[str, ...],
    working_point: str,
    label: str | None,
    ignore_lifetime: bool,
    **reading: object,
) -> None:
    """Measure models on event files or datasets, against their truth."""
    require("plot", "matplotlib", "mplhep", "hist", "jinja2", "pyarrow", "scipy")
    from taureco.evaluation.evaluate import evaluate
    from taureco.evaluation.report import headline

    samples = {
        "signal": inputs,
        "background": background,
        "other_signal": other_signal,
        "training": training,
    }
    results = evaluate(
        models,
        samples,
        output,
        selection,
        device,
        threads,
        force,
        working_point,
        label,
        ignore_lifetime,
        **reading,
    )
    click.echo(headline(results))


@click.command()
@click.argument("path", required=False, metavar="[MODEL|EVENTS.root]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(path: str | None, as_json: bool) -> None:
    """Describe a model or an event file; or, given neither, this installation."""
    from taureco.cli.describe import as_text, describe

    facts = describe(path)
    click.echo(json.dumps(facts, indent=1, ensure_ascii=False) if as_json else as_text(facts))
