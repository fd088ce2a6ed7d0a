"""Options that several commands share."""

import click

from taureco.core.advice import USE_A_FOLDER, Spellings

inputs = click.argument("inputs", nargs=-1, required=True)
force = click.option("--force", is_flag=True, help="Replace an existing output.")
quiet = click.option("-q", "--quiet", is_flag=True, help="No progress bar and no summary.")
particles = click.option(
    "--particles", default="auto", metavar="NAME", help="Particle collection.  [default: found]"
)
tracks = click.option(
    "--tracks", metavar="NAME", help="Take the particles' tracks, by index, from this collection."
)
vertices = click.option(
    "--vertices", metavar="NAME|auto", help="Use the input's primary vertex instead of fitting one."
)
beam_spot = click.option(
    "--beam-spot", metavar="SX,SY,SZ[,X,Y,Z]", help="The vertex fit's prior, in mm."
)
jets = click.option("--jets", metavar="NAME", help="Use these jets instead of clustering.")
exclude = click.option(
    "--exclude", multiple=True, metavar="NAME", help="Remove these particles first."
)
ignore_lifetime = click.option(
    "--ignore-lifetime", is_flag=True, help="Select without the impact parameters."
)
mc_particles = click.option(
    "--mc-particles", default="auto", metavar="NAME", help="Generator collection.  [default: found]"
)
processes = click.option(
    "-j", "--jobs", type=click.IntRange(1), help="Processes to use.  [default: all cores]"
)
device = click.option("--device", default="auto", show_default=True, metavar="auto|cpu|cuda[:N]")
threads = click.option(
    "--threads", type=click.IntRange(1), help="[default: OMP_NUM_THREADS, else the usable cores]"
)


def spellings_of(command: click.Command) -> Spellings:
    """The options that an error of this command may advise."""
    flags = [flag for parameter in command.params for flag in parameter.opts]
    return {flag: flag for flag in [*flags, *[USE_A_FOLDER] * (command.name == "run")]}
