"""`taureco simulate` and `taureco prepare`."""

import click

from taureco.cli import options
from taureco.errors import OutputError, require
from taureco.reco.jet_definition import CONVENTIONS_BY_OPTION, JetDefinition
from taureco.simulation.processes import PROCESSES, Z_DECAYS


def _energy_range(
    _: click.Context, __: click.Parameter, text: str | None
) -> tuple[float, float] | None:
    if text is None:
        return None
    lowest, colon, highest = text.partition(":")
    try:
        return float(lowest), float(highest if colon else lowest)
    except ValueError:
        raise click.BadParameter("write one energy in GeV, or a range such as 88:95") from None


@click.command()
@click.argument("process", type=click.Choice(list(PROCESSES)))
@click.option("-o", "--output", required=True, metavar="FILE.root")
@click.option("-n", "--events", type=int, default=1000, show_default=True)
@click.option(
    "--energy",
    metavar="GEV[:GEV]",
    callback=_energy_range,
    help="Collision energy, or a range.  [default: 91.2 for pairs, else 240]",
)
@click.option("--detector", type=click.Choice(["cld", "idea"]), default="cld", show_default=True)
@click.option(
    "--vertex", type=click.Choice(["narrow", "wide", "both"]), default="narrow", show_default=True
)
@click.option(
    "--polarisation", type=float, help="Of the tau-, from -1 to 1.  [default: the physical one]"
)
@click.option("--z-decay", type=click.Choice(list(Z_DECAYS)), help="In ZH.  [default: all]")
@click.option(
    "--cp-angle", type=float, metavar="DEGREES", help="Of H to taus: 0 is CP-even, 90 CP-odd."
)
@click.option("--pythia", multiple=True, metavar="'NAME = VALUE'", help="A setting; repeatable.")
@click.option("--vary", is_flag=True, help="Vary response, beam and polarisation, for training.")
@click.option("--reuse", default=1, show_default=True, help="Responses per generated event.")
@click.option("--seed", default=1, show_default=True)
@options.processes
@options.force
@options.quiet
def simulate(output: str, jobs: int | None, force: bool, quiet: bool, **sample: object) -> None:
    """Generate EDM4hep events with Pythia 8 and a fast particle-flow response."""
    if not output.endswith(".root"):
        raise OutputError(f"{output}: the events are written with ROOT; end the name in .root")
    require("simulate", "pythia8mc")
    from taureco.simulation.sample import Sample
    from taureco.simulation.simulate import simulate

    simulate(Sample.checked(sample), output, jobs, force, progress=not quiet)


@click.command()
@options.inputs
@click.option("-o", "--output", required=True, metavar="FOLDER")
@click.option("--validation", default=0.18, show_default=True, help="Fraction of the events.")
@click.option("--test", default=0.1, show_default=True, help="Fraction of the events.")
@click.option(
    "--conventions",
    type=click.Choice(list(CONVENTIONS_BY_OPTION)),
    default="taureco",
    show_default=True,
    help="Whose vertex, impact parameters and constituent order to use; "
    "taureco@1 is for models that were trained with it.",
)
@click.option("--radius", default=0.4, show_default=True, help="Of the jets.")
@click.option("--halo", default=0.0, help="Keep other particles within this angle (DeepTau: 0.75).")
@options.particles
@options.tracks
@options.vertices
@options.mc_particles
@options.processes
@options.force
@options.quiet
def prepare(
    inputs: tuple[str, ...],
    output: str,
    conventions: str,
    radius: float,
    halo: float,
    particles: str,
    tracks: str | None,
    vertices: str | None,
    mc_particles: str,
    validation: float,
    test: float,
    jobs: int | None,
    force: bool,
    quiet: bool,
) -> None:
    """Turn EDM4hep files into a jet dataset in Parquet, split by event."""
    require("parquet", "pyarrow")
    from taureco.datasets.prepare import prepare
    from taureco.edm4hep.events.collection_names import CollectionNames

    jets = JetDefinition.checked(
        {"conventions": CONVENTIONS_BY_OPTION[conventions], "radius": radius, "halo": halo}
    )
    names = CollectionNames(particles, tracks, vertices, generated=mc_particles)
    counts = prepare(inputs, output, jets, names, validation, test, jobs, force, progress=not quiet)
    if not quiet:
        click.echo(f"{output}: " + ", ".join(f"{n} {split} jets" for split, n in counts.items()))
