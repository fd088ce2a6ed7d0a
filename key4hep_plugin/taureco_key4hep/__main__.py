"""Prints the path of the ready options file: k4run $(python -m taureco_key4hep) --help"""

from pathlib import Path

print(Path(__file__).with_name("options.py"))
