"""Public files of every generation."""

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import (
    SAMPLES,
    assert_same_taus,
    load_events,
    needs_rntuple,
    needs_samples,
    refuse,
    succeed,
)

import taureco
from taureco.edm4hep.source.file import EventFile
from taureco.reco.truth import true_taus

pytestmark = needs_samples
RUNS = [
    "cld_fullsim_Hbb_jettags",
    "delphes_winter2023",
    "delphes_spring2021",
    "clic_fullsim",
    "ild_fullsim",
    "example_podio-1.1",
    "example_podio-1.2.99",
    "example_podio-1.7.root",
    pytest.param("example_podio-1.7_rntuple", marks=needs_rntuple),
    "reference_ttree",
    pytest.param("reference_rntuple", marks=needs_rntuple),
]


def sample(prefix):
    (path,) = (SAMPLES / "formats").glob(f"{prefix}*")
    return path


@pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
@pytest.mark.parametrize("prefix", RUNS)
def test_it_runs_and_its_output_gives_the_same_taus_again(prefix, out, every_jet):
    succeed("run", sample(prefix), "-o", out, "--working-point", "none", "--name", "NewTaus")
    taus = taureco.read(out, "NewTaus")
    with EventFile(sample(prefix)) as source, EventFile(out) as written:
        assert len(taus) == source.size
        assert written.is_current
        particles = every_jet.settings.inputs.resolved(source.catalog).particles
    assert ak.count(taus.score) > 0
    again = taureco.Reconstructor(working_point="none", particles=particles).reconstruct(out)
    assert_same_taus(again, taus)


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        ("example_prerelease", "pre-release RNTuple"),
        ("colliderml", "no ReconstructedParticle"),
        ("genonly", "native Delphes"),
        ("reference_ttree", "choose another --name"),
        pytest.param("reference_rntuple", "choose another --name", marks=needs_rntuple),
    ],
)
def test_it_is_refused(prefix, cause, out):
    line = refuse("run", sample(prefix), "-o", out)
    assert cause in line
    assert sample(prefix).name in line
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize(
    ("prefix", "count"), [("delphes_winter2023", 3), ("delphes_spring2021", 22)]
)
def test_conversion_keeps_truth_and_tracks_and_loses_nothing(prefix, count, out):
    assert "could not be carried over" not in succeed("run", sample(prefix), "-o", out)
    old, new = (load_events(path, generated="auto") for path in (sample(prefix), out))
    assert len(true_taus(old.generated)) == len(true_taus(new.generated)) == count
    assert (old.particles.track[old.particles.charge != 0] >= 0).all()
    assert 1e-3 < np.median(new.tracks.d0_error) < 0.05
    stored = uproot.open(sample(prefix))["events/EFlowTrack_1.D0"].array()
    assert uproot.open(out)["events/_EFlowTrack_trackStates.D0"].array().tolist() == stored.tolist()


def test_missing_tracks_are_flagged(out):
    assert "without a usable track" in succeed("run", sample("ild"), "-o", out)


def test_an_official_file_keeps_all_its_bytes(out):
    succeed("run", sample("cld_fullsim_Hbb"), "-o", out)
    old, new = (uproot.open(path)["events"] for path in (sample("cld_fullsim_Hbb"), out))
    for branch in old.itervalues(recursive=True):
        assert new[branch.name].basket(0).data.tobytes() == branch.basket(0).data.tobytes()


def test_dropping_a_parent_drops_its_subsets_and_says_so(out):
    assert "MCPhysicsParticles" in succeed(
        "run", sample("cld_fullsim_Hbb"), "-o", out, "--drop", "MCParticles"
    )
    with EventFile(out) as file:
        assert "MCPhysicsParticles" not in file.catalog


@needs_samples
def test_a_rho_that_pythia_6_writes_out_is_one_prong_and_a_pi0():
    path = SAMPLES / "formats/delphes_winter2023.root"
    taus = true_taus(load_events(path, generated="auto").generated)
    assert taus.decay_mode[taus.event == 7].tolist() == [1]
