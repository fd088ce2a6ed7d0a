"""Run the walk-through's code, and put what it prints and plots into the page.

python docs/tools/update_walkthrough.py [FOLDER]

The page and its plot are written to FOLDER, by default docs/ itself.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
PAGE, PLOT = "walkthrough.md", "visible_mass.png"
# A block of code, and the block of text after it that shows its output.
STEP = re.compile(r"```(sh|python)\n([^`]*)```\n\n```text\n[^`]*```")
variables: dict[str, object] = {}  # the Python blocks are one script


def output_of(language: str, code: str) -> str:
    if language == "sh":
        command = [sys.executable, "-m", *shlex.split(code)]
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, variables)
    return printed.getvalue()


def updated(step: re.Match[str]) -> str:
    language, code = step.groups()
    return f"```{language}\n{code}```\n\n```text\n{output_of(language, code)}```"


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("examples").symlink_to(DOCS.parent / "examples")
        page = STEP.sub(updated, (DOCS / PAGE).read_text("utf-8"))
        (target / PAGE).write_text(page, "utf-8")
        shutil.copy(PLOT, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else DOCS)
