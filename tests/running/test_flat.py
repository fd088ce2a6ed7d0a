"""`--format flat`: the input as it is, and the taus as plain columns."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, MIXED, RNTUPLE, SAMPLES, needs_rntuple, needs_samples, refuse, succeed
from old_files import GENERATIONS, old_file

import taureco
from taureco.provenance.facts import read_facts, tau_names
from taureco.rootio.stored import StoredFile

pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
FAST = {"file_format": "flat", "model": "hps", "working_point": "none"}


def stored(path, events=None):
    """The type and the bytes of every branch of every tree; `events` is a range of entries."""
    file, found = StoredFile(str(path)), {}
    for name in (name for name, kind in file.classes.items() if kind == "TTree"):
        tree = file.tree(name)
        entries = events if events and name in ("events", "evt_metadata") else (0, tree.size)
        for branch in (b for top in tree.branches.values() for b in top.walk()):
            data = branch.entries(*entries) if len(branch.edges) > 1 else ()
            found[name, branch.name] = branch.class_name, [part.tobytes() for part in data]
    file.close()
    return found


def assert_only_adds_columns(source, output, events=None):
    before, after = stored(source, events), stored(output)
    added = {key: after.pop(key)[0] for key in after.keys() - before.keys()}
    assert after == before
    assert {"Tau_px", "TauProng_owner", "TauLepton_pdg"} <= {name for _, name in added}
    assert set(added.values()) == {"vector<float>", "vector<int>"}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_every_generation_is_carried_byte_for_byte(generation, tmp_path, out):
    old_file(source := tmp_path / "old.root", generation)
    taureco.run(source, out, **FAST)
    assert_only_adds_columns(source, out)
    taureco.run(source, out, entries=(1, 2), force=True, **FAST)
    assert_only_adds_columns(source, out, (1, 2))


@needs_samples
@pytest.mark.parametrize("prefix", ["delphes_winter", "delphes_spring", "clic", "ild"])
def test_public_files_are_carried_byte_for_byte(prefix, out):
    (source,) = SAMPLES.glob(f"formats/{prefix}*")
    taureco.run(source, out, **FAST)
    assert_only_adds_columns(source, out)


def test_the_columns_hold_the_taus_leptons_and_truth(tmp_path, out):
    taureco.run(MIXED, out, file_format="flat", truth=True, chunk_size=9)
    taureco.run(MIXED, podio := tmp_path / "podio.root", truth=True, chunk_size=9)
    assert_only_adds_columns(MIXED, out)
    flat = uproot.open(out)["events"].arrays(filter_name="Tau*")
    taus, leptons, truth = (taureco.read(podio, n) for n in ("Taus", "TauLeptons", "TauTruth"))
    owner = ak.local_index(taus.px)
    expected = {
        "Tau_px": taus.px,
        "Tau_energy": taus.energy,
        "Tau_decay_mode": taus.decay_mode,
        "Tau_passes_tight": taus.passes_tight,
        "Tau_decay_vertex_x": taus.decay_vertex.x,
        "TauProng_charge": taus.prongs.charge,
        "TauProng_owner": ak.broadcast_arrays(owner, taus.prongs.charge)[0],
        "TauPi0_pz": taus.pi0s.pz,
        "TauParticle_index": taus.particles,
        "TauParticle_owner": ak.broadcast_arrays(owner, taus.particles)[0],
        "TauLepton_pdg": leptons.pdg,
        "TauTruth_py": truth.py,
    }
    for name, values in expected.items():
        values = ak.flatten(values, axis=2) if values.ndim == 3 else values
        assert ak.count(values) > 0
        assert ak.num(flat[name]).tolist() == ak.num(values).tolist(), name
        np.testing.assert_allclose(ak.ravel(flat[name]), ak.ravel(values), 1e-5, err_msg=name)


def test_an_ntuple_joins_inputs_but_their_branches_do_not(out):
    words = ("run", EXAMPLE, MIXED, "-o", out, "--format", "flat", "-m", "hps")
    assert "--drop '*'" in refuse(*words)
    succeed(*words, "--drop", "*")
    file = uproot.open(out)
    assert file.keys(filter_classname="TTree", cycle=False) == ["events"]
    assert file["events"].num_entries == 72
    assert all(name.startswith("Tau") for name in file["events"].keys())  # noqa: SIM118
    assert json.loads(file["taureco_flat"].member("fTitle"))["Taus__model_name"] == ["hps"]
    assert "hps" in succeed("info", out)


def test_a_subset_that_is_kept_brings_its_parent(tmp_path, out):
    old_file(source := tmp_path / "old.root")
    taureco.run(source, out, keep="Muon", **FAST)
    branches = uproot.open(out)["events"].keys(recursive=False)
    assert {"Muon#0", "ReconstructedParticles"} <= set(branches)
    assert "Particle" not in branches


def test_a_second_run_adds_taus_of_another_name(tmp_path, out):
    taureco.run(EXAMPLE, out, **FAST)
    with pytest.raises(taureco.TaurecoError, match="already has a branch Tau"):
        taureco.run(out, tmp_path / "both.root", **FAST)
    taureco.run(out, tmp_path / "both.root", name="HpsTaus", **FAST)
    assert tau_names(read_facts(tmp_path / "both.root")) == ["Taus", "HpsTaus"]
    tree = uproot.open(tmp_path / "both.root")["events"]
    assert tree["HpsTau_px"].array().tolist() == tree["Tau_px"].array().tolist()


@pytest.mark.parametrize("drop", [(), "*"])
def test_a_folder_knows_its_flat_outputs(drop, tmp_path):
    assert taureco.run_many(EXAMPLE, tmp_path, drop=drop, **FAST).written
    assert taureco.run_many(EXAMPLE, tmp_path, drop=drop, **FAST).skipped
    assert taureco.run_many(EXAMPLE, tmp_path, drop=drop, **FAST | {"file_format": "root"}).failed


@needs_rntuple
def test_an_rntuple_gives_only_an_ntuple(out):
    assert "RNTuple" in refuse("run", RNTUPLE, "-o", out, "--format", "flat", "-m", "hps")
    assert taureco.run(RNTUPLE, out, drop="*", **FAST).events == 8
