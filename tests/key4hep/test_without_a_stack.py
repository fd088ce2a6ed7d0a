"""The parts of the plugin that need neither podio nor Gaudi."""

import json
from pathlib import Path

import pytest
from helpers import python, succeed
from taureco_key4hep.job_options import as_property, lost_parents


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


def test_properties_take_what_users_write():
    assert as_property("Exclude", "Muon") == as_property("Exclude", ("Muon",)) == ["Muon"]
    assert as_property("BeamSpot", [0.006, 0.00003, 0.4]) == "0.006,3e-05,0.4"
    assert as_property("Model", Path("my.onnx")) == "my.onnx"
    assert as_property("Jets", None) == ""


@pytest.mark.parametrize(
    ("commands", "lost"),
    [
        ([], []),
        (["drop *", "keep Tau*"], ["PFOs"]),
        (["drop *", "keep Tau*", "keep PFO?"], []),
        (["drop *", "keep Tau*", "drop TauRest"], []),
        (["drop type Particles", "keep TauRest"], ["PFOs"]),
    ],
)
def test_a_subset_needs_its_parents_in_every_output(commands, lost):
    assert lost_parents([["keep *"], commands], "TauRest", ["PFOs"], "Particles") == lost
