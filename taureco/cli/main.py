"""The `taureco` command."""

import signal
import sys
import warnings
from types import FrameType

import click

from taureco._version import __version__
from taureco.cli.data import prepare, simulate
from taureco.cli.models import evaluate, export, info, train
from taureco.cli.options import spellings_of
from taureco.cli.run import run
from taureco.core.advice import reworded
from taureco.errors import TaurecoError
from taureco.paths.partial_files import KILLED_BY_SIGNAL, remove_partial_files

_DEBUG = "taureco.debug"


def _note_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta[_DEBUG] = context.meta.get(_DEBUG) or value


debug_option = click.option(
    "--debug", is_flag=True, expose_value=False, callback=_note_debug, help="Show tracebacks."
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except (TaurecoError, OSError) as error:
            if context.meta.get(_DEBUG) or isinstance(error, BrokenPipeError):
                raise
            command = self.commands[str(context.invoked_subcommand)]
            raise click.ClickException(reworded(str(error), spellings_of(command))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="taureco")
@debug_option
def cli() -> None:
    """Reconstruct hadronic tau decays at e+e- colliders."""


for command in (run, info, export, simulate, prepare, train, evaluate):
    cli.add_command(debug_option(command))


def _leave_in_order(number: int, _: FrameType | None) -> None:
    remove_partial_files()  # at once, since a SIGKILL may soon follow
    sys.exit(KILLED_BY_SIGNAL + number)


def main() -> None:
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _leave_in_order)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    cli(prog_name="taureco")
