"""What the three analysis examples share: their options, and events that are simulated once."""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path


def options(description: str, events: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the plot, and to keep the events")
    parser.add_argument("--events", type=int, default=events, help="in a sample of pseudo-data")
    return parser


def simulated(folder: Path, command: str) -> Path:
    """The events of `taureco simulate COMMAND`, which runs unless they are in the folder."""
    path = folder / (re.sub(r"(--|[\s'=:])+", "_", command) + ".root")
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        words = ["taureco", "simulate", *shlex.split(command), "-o", str(path)]
        subprocess.run([sys.executable, "-m", *words], check=True)
    return path
