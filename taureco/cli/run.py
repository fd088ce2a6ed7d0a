"""`taureco run`."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING

import click

from taureco.cli import options
from taureco.core.working_points import (
    DEFAULT_WORKING_POINT,
    WORKING_POINT_CHOICES,
    WORKING_POINT_HELP,
)

if TYPE_CHECKING:
    from taureco.running.output_folder import Campaign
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
    help="An ONNX file, or default, hps, baseline or qkappa.",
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
@click.option("--entries", metavar="A:B", help="Only events A to B - 1, across all inputs.")
@options.particles
@options.tracks
@options.vertices
@options.beam_spot
@options.jets
@options.exclude
@options.ignore_lifetime
@click.option("--truth", is_flag=True, help="Add the generator taus, and what each tau really was.")
@options.mc_particles
@click.option("-j", "--jobs", type=click.IntRange(1), help="Files at a time; implies a folder.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the files on Dask; implies a folder.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["root", "flat", "parquet"]),
    help="flat is for FCCAnalyses.  [default: by the output's name, or root]",
)
@click.option(
    "--chunk-size", type=click.IntRange(1), help="Events at a time.  [default: by their size]"
)
@options.force
@options.quiet
def run(
    inputs: tuple[str, ...],
    output: str,
    keep: tuple[str, ...],
    drop: tuple[str, ...],
    entries: str | None,
    jobs: int | None,
    scheduler: str | None,
    file_format: str | None,
    chunk_size: int | None,
    force: bool,
    quiet: bool,
    **reconstruction: object,
) -> None:
    """Reconstruct the taus in EDM4hep files.

    An input is a file, a root:// URL, a quoted glob, or a list of those (@FILE, *.txt or *.list).
    """
    gc.disable()  # modules are never garbage, so the collector is spared them now and later
    from taureco.running.file_options import FileOptions, check_name_fits
    from taureco.running.one_output import run_to_file
    from taureco.settings import Settings

    gc.freeze()
    gc.enable()
    settings = Settings.checked(reconstruction)
    file_options = FileOptions.of(keep, drop, entries, chunk_size, force, file_format)
    if jobs or scheduler or output.endswith("/") or Path(output).is_dir():
        from taureco.running.output_folder import run_to_folder

        campaign = run_to_folder(
            inputs,
            output,
            settings,
            file_options,
            file_format=file_format or "root",
            jobs=jobs or 1,
            scheduler=scheduler,
            progress=not quiet,
        )
        _report_campaign(campaign, output, quiet)
        return
    check_name_fits(output, file_format)
    _report(run_to_file(inputs, output, settings, file_options, progress=not quiet), quiet)


def _report_campaign(campaign: "Campaign", folder: str, quiet: bool) -> None:
    _report(campaign.summary, quiet or not campaign.written)
    counts = (
        f"{len(campaign.written)} written, {len(campaign.skipped)} up to date, "
        f"{len(campaign.failed)} failed"
    )
    for path, cause in campaign.failed.items():
        click.echo(f"Failed: {path}: {cause}", err=True)
    if campaign.failed:
        raise click.ClickException(f"{folder}: {counts}")
    if not quiet:
        click.echo(f"{folder}: {counts}")


def _report(summary: "Summary", quiet: bool) -> None:
    if not quiet:
        click.echo("\n".join(summary.report()))
    for note in summary.notes():
        click.echo(f"Note: {note}", err=True)
