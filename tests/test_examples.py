import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import awkward as ak
import pytest
from helpers import EXAMPLE, REPOSITORY, ZH, python

import taureco

EXAMPLES = REPOSITORY / "examples"


def test_visible_mass(tmp_path, out):
    pytest.importorskip("matplotlib")
    taureco.run(EXAMPLE, out)
    printed = python(EXAMPLES / "visible_mass.py", out, tmp_path / "mass.png")
    assert 30 < float(re.search(r"([\d.]+) GeV", printed)[1]) < 91
    assert (tmp_path / "mass.png").stat().st_size > 0


def test_the_walkthrough_can_be_made_again(tmp_path):
    pytest.importorskip("matplotlib")
    python(REPOSITORY / "docs/tools/update_walkthrough.py", tmp_path)
    outputs = re.findall(r"```text\n([^`]*)```", (tmp_path / "walkthrough.md").read_text("utf-8"))
    assert all(outputs)
    assert outputs[1].startswith("40 events")
    assert (tmp_path / "visible_mass.png").stat().st_size > 0


def test_the_python_page_runs(tmp_path):
    page = (REPOSITORY / "docs/python.md").read_text("utf-8")
    blocks = re.findall(r"```python\n([^`]*)```", page)
    has_coffea = importlib.util.find_spec("coffea")
    script = "".join(block for block in blocks if has_coffea or "coffea" not in block)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    assert python("-c", script + "print(len(taus))", cwd=tmp_path).endswith("\n1\n")


def test_zh_with_the_zs_leptons_excluded():
    assert int(python(EXAMPLES / "zh_exclude_leptons.py", ZH).split()[0]) > 3


def test_from_events_to_a_trained_model_to_taus(tmp_path):
    for module in ("lightning", "pythia8mc"):
        pytest.importorskip(module)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "EVENTS": "1500",
    }
    subprocess.run(
        ["bash", EXAMPLES / "train_your_own.sh", tmp_path],
        env=environment,
        check=True,
        capture_output=True,
    )
    taus = ak.flatten(taureco.read(tmp_path / "taus.root"))
    assert len(taus) > 25
    assert ak.mean(taus.true_decay_mode >= 0) > 0.8
