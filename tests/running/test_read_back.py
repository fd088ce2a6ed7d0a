import json
import pickle

import awkward as ak
import pytest
import uproot
from helpers import EXAMPLE, MIXED, assert_same_taus, python, succeed

import taureco

OPTIONS = {"truth": True, "name": "MyTaus", "chunk_size": 16}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("read") / "taus.root"
    taureco.run(EXAMPLE, path, **OPTIONS)
    return path


@pytest.fixture(scope="module")
def parquet(written):
    pytest.importorskip("pyarrow")
    taureco.run(EXAMPLE, path := written.with_suffix(".parquet"), **OPTIONS)
    return path


@pytest.fixture(scope="module")
def taus(written):
    return taureco.read(written, "MyTaus")


def stored(path, branch):
    return uproot.open(path)["events"][branch].array()


def test_the_rest_is_the_input_particles_that_are_in_no_tau(written, taus):
    rest = taureco.read(written, "MyTauRest")
    both = ak.concatenate([rest["index"], ak.flatten(taus.particles, axis=2)], axis=1)
    assert ak.sort(both).tolist() == ak.local_index(stored(EXAMPLE, "PandoraPFOs.PDG")).tolist()
    assert ak.count(rest.pt) > 10
    for field, member in (("pz", "momentum.z"), ("energy", "energy"), ("pdg", "PDG")):
        expected = stored(EXAMPLE, f"PandoraPFOs.{member}")[rest["index"]]
        assert rest[field].tolist() == expected.tolist()


def test_the_other_collections_agree_with_the_taus(written, taus):
    ids, pi0s, links = (taureco.read(written, f"MyTau{end}") for end in ("ID", "Pi0s", "MCLink"))
    assert ids["type"].tolist() == taus.decay_mode.tolist()
    assert ids.jet_pz.tolist() == taus.jet.pz.tolist()
    assert taus[ids.particle].score.tolist() == ids.likelihood.tolist()
    assert pi0s.pt.tolist() == ak.flatten(taus.pi0s.pt, axis=2).tolist()
    assert set(ak.ravel(ak.num(pi0s.particles, axis=2)).tolist()) == {1, 2}
    photons = ak.flatten(pi0s.particles, axis=2)
    assert ak.all(stored(EXAMPLE, "PandoraPFOs.PDG")[photons] == 22)
    codes = stored(EXAMPLE, "MCParticles.PDG")[links.true]
    assert ak.count(codes) > 30
    assert codes.tolist() == (-15 * taus[links["tau"]].true_charge).tolist()


@pytest.mark.parametrize("entries", [(0, 0), (16, 16), (15, 33), (16, 32), (39, 99), (None, 3)])
def test_a_range_of_entries(entries, written, parquet, taus):
    for path in (written, parquet):
        assert_same_taus(taureco.read(path, "MyTaus", entries=entries), taus[slice(*entries)], 0)
    for name in ("MyTauID", "MyTauPi0s", "MyTauRest", "MyTauMCLink"):
        whole = taureco.read(written, name)[slice(*entries)]
        assert taureco.read(written, name, entries=entries).tolist() == whole.tolist()


def test_entries_count_across_files(written, taus, out):
    taureco.run(MIXED, out, **OPTIONS)
    expected = ak.concatenate([taus[38:], taureco.read(out, "MyTaus")[:3]])
    assert_same_taus(taureco.read([written, out], "MyTaus", entries="38:43"), expected, 0)
    with pytest.raises(taureco.SettingsError, match="`entries` starts at 72, but the input has 72"):
        taureco.read([written, out], "MyTaus", entries="72:")


def test_a_wrong_name_lists_the_right_ones(written, parquet):
    with pytest.raises(taureco.InputError, match=r"it has MyTaus, MyTauID, .*MyTauRest"):
        taureco.read(written)
    with pytest.raises(taureco.InputError, match=r"it has MyTaus, MyTauLeptons, MyTauTruth$"):
        taureco.read(parquet, "MyTauRest")
    with pytest.raises(taureco.InputError, match="give an output of taureco run"):
        taureco.read(EXAMPLE)


def test_info_reads_parquet(written, parquet):
    of_root, of_parquet = (json.loads(succeed("info", p, "--json")) for p in (written, parquet))
    assert (of_parquet["events"], of_parquet["storage"]) == (40, "Parquet")
    assert of_parquet["MyTaus"]["model_sha256"] == of_root["MyTaus"]["model_sha256"]


def test_arrays_stay_vectors_in_a_process_that_unpickles_them(written, parquet, taus, tmp_path):
    pairs = taus[ak.num(taus) == 2]
    arrays = [
        taus,
        pairs[:, 0] + pairs[:, 1],
        taureco.read(parquet, "MyTaus").jet,
        taureco.Reconstructor("baseline").reconstruct([EXAMPLE, MIXED]),
        taureco.read(written, "MyTauRest"),
    ]
    (tmp_path / "arrays").write_bytes(pickle.dumps(arrays))
    script = (
        "import pickle, sys; print([a.pt.tolist() for a in pickle.load(open(sys.argv[1], 'rb'))])"
    )
    assert json.loads(python("-c", script, tmp_path / "arrays")) == [a.pt.tolist() for a in arrays]
