"""The RDataFrame part of the FCCAnalyses example, with real ROOT."""

import runpy

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import REPOSITORY, SAMPLES, needs_samples
from old_files import old_file

import taureco

ROOT = pytest.importorskip("ROOT", reason="ROOT is not set up")
pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")


@pytest.mark.parametrize("is_public", [False, pytest.param(True, marks=needs_samples)])
def test_the_example_sees_the_taus_and_the_old_branches(is_public, tmp_path, out):
    source = SAMPLES / "formats/delphes_winter2023.root"
    if not is_public:
        old_file(source := tmp_path / "old.root", "before frames")
    taureco.run(source, out, file_format="flat", model="hps")
    analysis = runpy.run_path(REPOSITORY / "examples/fccanalyses_stage1.py")["RDFanalysis"]
    frame = analysis.analysers(ROOT.RDataFrame("events", str(out)))
    frame.Snapshot("events", str(tmp_path / "stage1.root"), analysis.output())

    found = uproot.open(tmp_path / "stage1.root")["events"].arrays()
    taus = taureco.Reconstructor("hps", working_point="medium").reconstruct(source)
    muons, has_taus = uproot.open(source)["events/Muon#0/Muon#0.index"].array(), ak.num(taus) > 0
    assert ak.any(has_taus)
    assert found.n_muons.tolist() == ak.num(muons[has_taus]).tolist()
    assert found.tau_mode.tolist() == taus[has_taus].decay_mode.tolist()
    np.testing.assert_allclose(ak.ravel(found.tau_pt), ak.ravel(taus.pt), 1e-5)
    np.testing.assert_allclose(ak.ravel(found.prong_energy), ak.ravel(taus.prongs.energy), 1e-5)
