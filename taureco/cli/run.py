"""`taureco run`."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from taureco.cli import options
from taureco.core.working_points import (
    DEFAULT_WORKING_POINT,
    WORKING_POINT_CHOICES,
    WORKING_POINT_HELP,
)

if TYPE_CHECKING:
    from taureco.summary import Summary


@click.command()
@options.inputs
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE|FOLDER/",
    help="A .root or .parquet file, or a folder for one output per input.",
)
@click.option(
    "-m",
    "--model",
    default="default",
    metavar="FILE|NAME",
    help="An ONNX file, or default, hps or baseline.",
)
@click.option(
    "--working-point",
    type=click.Choice(WORKING_POINT_CHOICES),
    default=DEFAULT_WORKING_POINT,
    show_default=True,
    help=WORKING_POINT_HELP,
)
@options.device
@options.threads
@click.option("--keep", multiple=True, metavar="GLOB", help="Carry over only these collections.")
@click.option("--drop", multiple=True, metavar="GLOB", help="Do not carry over these collections.")
@click.option("--name", default="Taus", show_default=True, help="Of the tau collection.")
@click.option("--entries", metavar="A:B", help="Only the events from A up to, but without, B.")
@options.particles
@options.tracks
@options.vertices
@click.option("--beam-spot", metavar="SX,SY,SZ[,X,Y,Z]", help="The vertex fit's prior, in mm.")
@click.option("--jets", metavar="NAME", help="Use these jets instead of clustering.")
@click.option("--exclude", multiple=True, metavar="NAME", help="Remove these particles first.")
@click.option("--truth", is_flag=True, help="Add links to generator taus, and their mode and p4.")
@options.mc_particles
@click.option("-j", "--jobs", type=click.IntRange(1), help="Files at a time; implies a folder.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the files on Dask; implies a folder.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["root", "parquet"]),
    default="root",
    help="Of the outputs in a folder.",
)
@click.option(
    "--chunk-size", type=click.IntRange(1), help="Events at a time.  [default: by their size]"
)
@options.force
@options.quiet
def run(
    inputs: tuple[str, ...],
    output: str,
    jobs: int | None,
    scheduler: str | None,
    file_format: str,
    quiet: bool,
    **settings: Any,
) -> None:
    """Reconstruct the taus in EDM4hep files.

    An input is a file, a root:// URL, a quoted glob, or a list of those (@FILE, *.txt or *.list).
    """
    if not (jobs or scheduler or output.endswith("/") or Path(output).is_dir()):
        _report(_to_file(inputs, output, quiet, settings), quiet)
        return
    if Path(output).suffix in (".root", ".parquet") and not Path(output).is_dir():
        raise click.UsageError(
            "--jobs and --scheduler write one output per input; give -o a folder"
        )
    from taureco.running.output_folder import run_many

    campaign = run_many(
        inputs,
        output,
        jobs=jobs or 1,
        scheduler=scheduler,
        file_format=file_format,
        progress=not quiet,
        **settings,
    )
    _report(campaign.summary, quiet or not campaign.written)
    counts = (
        f"{len(campaign.written)} written, {len(campaign.skipped)} up to date, "
        f"{len(campaign.failed)} failed"
    )
    for path, cause in campaign.failed.items():
        click.echo(f"Failed: {path}: {cause}", err=True)
    if campaign.failed:
        raise click.ClickException(f"{output}: {counts}")
    if not quiet:
        click.echo(f"{output}: {counts}")


def _to_file(
    inputs: tuple[str, ...], output: str, quiet: bool, settings: dict[str, Any]
) -> "Summary":
    from taureco.running.one_output import run

    gc.freeze()  # spares the collector the imported modules, during the run and at exit
    return run(inputs, output, progress=not quiet, warn=False, **settings)


def _report(summary: "Summary", quiet: bool) -> None:
    if not quiet:
        click.echo("\n".join(summary.report()))
    for note in summary.notes():
        click.echo(f"Note: {note}", err=True)
