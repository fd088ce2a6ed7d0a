"""The parts of the plugin that need neither podio nor Gaudi."""

import json
from pathlib import Path

import pytest
from helpers import python, succeed
from taureco_key4hep.glue import check_stack
from taureco_key4hep.job_options import as_property, lost_parents

import taureco


@pytest.mark.parametrize(
    ("podio", "edm4hep", "cause"),
    [("0.99.0", "0.10.5", "podio 0.99.0 is older"), ("1.1.0", "0.10.5", "edm4hep 0.10.5 is older")],
)
def test_a_stack_that_is_too_old_is_refused_by_name(podio, edm4hep, cause, tmp_path, monkeypatch):
    for package, version in {"podio": podio, "edm4hep": edm4hep}.items():
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise ImportError('too slow to import')")
        (tmp_path / package / "__version__.py").write_text(f"__version__ = '{version}'")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(taureco.TaurecoError, match=f"{cause}.*release 2024-10-03"):
        check_stack()
    assert json.loads(succeed("info", "--json"))["key4hep"]["edm4hep"].startswith(edm4hep)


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
