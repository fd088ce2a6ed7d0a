"""The `taureco` command."""

import signal
import sys
import warnings
from typing import Any

import click

from taureco._version import __version__
from taureco.cli.data import prepare, simulate
from taureco.cli.models import evaluate, export, info, train
from taureco.cli.run import run
from taureco.errors import TaurecoError

_DEBUG = "taureco.debug"


def _note_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta[_DEBUG] = context.meta.get(_DEBUG) or value


debug_option = click.option(
    "--debug", is_flag=True, expose_value=False, callback=_note_debug, help="Show tracebacks."
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (TaurecoError, OSError) as error:
            if context.meta.get(_DEBUG) or isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="taureco")
@debug_option
def cli() -> None:
    """Reconstruct hadronic tau decays at e+e- colliders."""


for command in (run, info, export, simulate, prepare, train, evaluate):
    cli.add_command(debug_option(command))


def main() -> None:
    # Batch systems end jobs with SIGTERM; leaving by an exception removes the partial output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    cli(prog_name="taureco")
