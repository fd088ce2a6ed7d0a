"""The parts of the plugin that need neither podio nor Gaudi."""

import json
from pathlib import Path

from helpers import python, succeed


def test_the_options_file_is_found_from_anywhere(tmp_path):
    path = Path(python("-m", "taureco_key4hep", cwd=tmp_path).strip())
    assert "ApplicationMgr(" in path.read_text()


def test_info_shows_the_stack_and_the_fastjet_in_use(tmp_path, monkeypatch):
    (tmp_path / "k4FWCore").mkdir()
    (tmp_path / "k4FWCore/__init__.py").write_text("raise ImportError('too slow to import')")
    monkeypatch.syspath_prepend(tmp_path)
    facts = json.loads(succeed("info", "--json"))
    assert facts["key4hep"]["k4FWCore"] == str(tmp_path / "k4FWCore")
    assert facts["fastjet library"].startswith("FastJet version 3.")
