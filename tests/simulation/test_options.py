"""Each option of `simulate` does what it says, by the generator's record alone."""

import awkward as ak
import numpy as np
import pytest
from helpers import load_events, refuse, succeed

pytest.importorskip("pythia8mc")

from perfect import NO_RADIATION

import taureco

PIONS = "15:onMode = off", "15:onIfMatch = 16 211"


def simulated(out, *words, pythia=()):
    settings = [word for setting in pythia for word in ("--pythia", setting)]
    succeed("simulate", *words, *settings, "-o", out, "-j", 1)
    return out


def true_taus(path):
    return taureco.Reconstructor("baseline", truth=True).reconstruct_all(path).true_taus


@pytest.mark.parametrize("polarisation", [-1, 0, 0.6])
def test_the_pions_energy_follows_the_polarisation(polarisation, out):
    options = "-n", 1000, "--polarisation", polarisation
    taus = ak.flatten(true_taus(simulated(out, "tautau", *options, pythia=PIONS)))
    for charge in (-1, 1):  # a right-handed tau- throws its pion forward: 1 + P (2x - 1)
        x = (taus.energy / taus.full.energy)[taus.charge == charge]
        assert 3 * ak.mean(2 * x - 1) == pytest.approx(polarisation, abs=0.17)


@pytest.mark.parametrize("degrees", [0, 45, -30, 90])
def test_the_pions_azimuths_follow_the_cp_angle(degrees, out):
    options = "-n", 400, "--cp-angle", degrees, "--z-decay", "nunu"
    taus = true_taus(simulated(out, "zh-tautau", *options, pythia=PIONS + NO_RADIATION))
    minus, plus = (taus[taus.charge == charge][:, 0] for charge in (-1, 1))
    higgs = minus.full + plus.full
    axis, one, other = (p4.boostCM_of_p4(higgs).to_3D() for p4 in (minus.full, minus, plus))
    one, other = axis.unit().cross(one), axis.unit().cross(other)
    phi = ak.to_numpy(np.arctan2(axis.unit().dot(other.cross(one)), one.dot(other)))
    # The distribution is 1 - (π²/16) cos(φ - 2α).
    expected = -(np.pi**2) / 32 * np.exp(2j * np.radians(degrees))
    assert abs(np.exp(1j * phi).mean() - expected) < 0.12


@pytest.mark.parametrize(
    ("decay", "codes"), [("ee", {11}), ("mumu", {13}), ("ll", {11, 13}), ("nunu", {12, 14, 16})]
)
def test_the_z_decays_as_asked(decay, codes, out):
    quiet = *NO_RADIATION, "25:mayDecay = off"
    simulated(out, "zh-gg", "-n", 40, "--z-decay", decay, pythia=quiet)
    generated = load_events(out, generated="auto").generated
    assert set(np.abs(generated.pdg[generated.status == 1])) == {25, *codes}


def test_a_pythia_setting_changes_the_lifetime(out):
    options = "-n", 200, "--polarisation", 0
    taus = true_taus(simulated(out, "tautau", *options, pythia=("15:tau0 = 0.3", *PIONS)))
    lengths = (taus.decay_vertex - taus.vertex).mag * taus.full.mass / taus.full.p
    assert ak.mean(lengths) == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("qq", "--polarisation", 0), "--polarisation is only for"),
        (("tautau", "--polarisation", 1.5), "less than or equal to 1"),
        (("tautau", "--polarisation", "nan"), "polarisation"),
        (("tautau", "--z-decay", "mumu"), "--z-decay is only for"),
        (("zh-gg", "--cp-angle", 0), "--cp-angle is only for"),
        (("tautau", "--polarisation", 0, "--vary"), "give only one"),
        (("zh-tautau", "--cp-angle", 0, "--vary"), "give only one"),
        (("zh-tautau", "--cp-angle", 0, "--polarisation", 1), "give only one"),
        (("tautau", "--pythia", "Random:seed = 4"), "--seed decides"),
        (("tautau", "--pythia", "beams:ECM=100"), "--energy decides"),
        (("tautau", "--vary", "--pythia", "TauDecays:mode = 0"), "--vary decides"),
        (("zh-tautau", "--cp-angle", 9, "--pythia", "HiggsH1:parity = 2"), "--cp-angle decides"),
        (("zh-gg", "--z-decay", "ee", "--pythia", "23:onMode = on"), "--z-decay decides"),
        (("tautau", "--pythia", "!15:tau0 = 1"), "write one setting"),
        (("tautau", "--pythia", "No:such = 1"), "does not take 'No:such = 1'"),
        (("tautau", "--pythia", "TauDecays:tauPolarization = 2"), "does not take"),
        (("tautau", "--pythia", "PDF:lepton = onn"), "does not take"),
        (("tautau", "--pythia", "23:onMode = off"), "Pythia cannot make"),
    ],
)
def test_what_would_be_ignored_is_refused(words, cause, out):
    assert cause in refuse("simulate", *words, "-n", 2, "-j", 1, "-o", out)
    assert not out.exists()
