import json

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import (
    EXAMPLE,
    MIXED,
    RNTUPLE,
    ZH,
    Editable,
    assert_same_taus,
    needs_rntuple,
    python,
    refuse,
    succeed,
)

import taureco
from taureco.edm4hep.catalog import collection_id
from taureco.edm4hep.source.file import EventFile
from taureco.provenance.facts import read_facts

OURS = {
    *("Taus", "TauID", "TauPi0s", "TauProngs", "TauDecayVertices", "TauPrimaryVertex"),
    *("TauLeptons", "TauLeptonID"),
}


def collections(path):
    with EventFile(path) as file:
        return set(file.catalog)


def test_the_main_job_needs_no_torch_and_keeps_stdout_clean(out):
    script = (
        "import sys; from taureco.cli.main import cli; cli(sys.argv[1:], standalone_mode=False);"
        "assert not {'torch', 'ROOT', 'onnx', 'matplotlib'} & set(sys.modules)"
    )
    counts, rate = python("-c", script, "run", EXAMPLE, "-o", out, "--device", "cpu").splitlines()
    assert counts.startswith("40 events")
    assert f"{ak.count(taureco.read(out).score)} taus" in counts
    assert "on cpu" in rate


def test_the_output_holds_what_the_format_promises(out):
    taureco.run(EXAMPLE, out)
    tree = uproot.open(out)["events"]

    def column(name):
        return tree[name].array()

    charge, energy = column("Taus.charge"), column("Taus.energy")
    assert set(ak.flatten(charge).tolist()) == {-1, 1}
    assert ak.all(column("Taus.PDG") == -15 * charge)
    assert ak.all(energy[:, :-1] >= energy[:, 1:])
    assert ak.all(column("Taus.goodnessOfPID") == column("TauID.likelihood"))
    assert ak.all(column("_TauID_particle.index") == ak.local_index(charge))
    assert ak.all(column("_Taus_particles.collectionID") == collection_id("PandoraPFOs"))
    both = ak.concatenate([column("_Taus_particles.index"), column("TauRest_objIdx.index")], axis=1)
    assert ak.all(ak.sort(both) == ak.local_index(column("PandoraPFOs.energy")))
    metadata = uproot.open(out)["metadata"].arrays()[0]
    texts = dict(zip(metadata.GPStringKeys.tolist(), metadata.GPStringValues.tolist()))
    assert texts["TauID__AlgoName"] == ["taureco"]
    assert texts["Taus__taureco_version"] == [taureco.__version__]
    assert json.loads(texts["Taus__settings"][0])["working_point"] == "loose"
    assert "provenance" in texts  # the input's


@pytest.mark.parametrize("source", [MIXED, ZH])
@pytest.mark.parametrize("entries", [(0, 30), (3, 11)])
def test_the_inputs_collections_are_carried_unchanged(source, entries, out):
    taureco.run(source, out, entries=entries, chunk_size=7)
    old, new = uproot.open(source)["events"], uproot.open(out)["events"]
    for branch in old.itervalues(recursive=True):
        if not branch.branches:
            expected = branch.array(entry_start=entries[0], entry_stop=entries[1])
            assert str(new[branch.name].array().tolist()) == str(expected.tolist()), branch.name


@needs_rntuple
def test_rntuple_is_carried_whole(out):
    taureco.run(RNTUPLE, out, chunk_size=3)
    old, new = uproot.open(EXAMPLE)["events"], uproot.open(out)["events"]
    for branch in old.itervalues(recursive=True):
        if not branch.branches:
            assert str(new[branch.name].array().tolist()) == str(
                branch.array(entry_stop=8).tolist()
            )
    assert "provenance" in read_facts(out)


@pytest.mark.parametrize(("chunk_size", "threads"), [(1, 1), (5, 3), (1000, 2)])
def test_results_do_not_depend_on_chunks_or_threads(chunk_size, threads, out, every_jet):
    taureco.run(MIXED, out, working_point="none", chunk_size=chunk_size, threads=threads)
    assert_same_taus(taureco.read(out), every_jet.reconstruct(MIXED))


@pytest.mark.parametrize("point", ["loose", "medium", "tight"])
def test_a_working_point_is_a_cut_on_the_score(point, example_taus):
    passing = example_taus[example_taus[f"passes_{point}"]]
    assert 0 < ak.count(passing.score) < ak.count(example_taus.score)
    assert_same_taus(taureco.Reconstructor(working_point=point).reconstruct(EXAMPLE), passing)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--drop", "*"], set()),
        (["--keep", "Event*", "--keep", "Particle"], {"EventHeader", "Particle"}),
        (["--drop", "*", "--keep", "Particle"], {"Particle"}),
        (["--keep", "EFlow*n", "--drop", "EFlowPhoton"], {"EFlowNeutralHadron"}),
        (["--keep", "Muon"], {"Muon", "ReconstructedParticles", "TauRest"}),
    ],
)
def test_keep_and_drop(options, kept, out):
    succeed("run", ZH, "-o", out, *options)
    assert collections(out) == kept | OURS
    assert len(taureco.read(out)) == 30


def test_two_models_share_a_file_but_not_a_name(tmp_path):
    first, second = tmp_path / "1.root", tmp_path / "2.root"
    succeed("run", EXAMPLE, "-o", first)
    assert "--name" in refuse("run", first, "-o", second, "--model", "hps")
    succeed("run", first, "-o", second, "--model", "hps", "--name", "HpsTaus")
    assert_same_taus(taureco.read(second), taureco.read(first), 0)
    assert_same_taus(
        taureco.read(second, "HpsTaus"), taureco.Reconstructor("hps").reconstruct(EXAMPLE)
    )
    assert json.loads(read_facts(second)["HpsTaus__sources"][0])["charge"] == "HPS"


def test_several_inputs_are_joined_and_entries_count_across_them(out, every_jet, example_taus):
    taureco.run([EXAMPLE, MIXED, ZH], out, entries="35:45", working_point="none")
    assert_same_taus(
        taureco.read(out), ak.concatenate([example_taus[35:], every_jet.reconstruct(MIXED)[:5]])
    )
    assert_same_taus(every_jet.reconstruct(out), taureco.read(out))


def test_unlike_inputs_are_not_joined(out):
    assert "other collections" in refuse("run", EXAMPLE, ZH, "-o", out)


def test_parquet_holds_the_same_taus(tmp_path, example_taus):
    pytest.importorskip("pyarrow")
    path = tmp_path / "taus.parquet"
    succeed("run", EXAMPLE, "-o", path, "--working-point", "none", "--chunk-size", 16)
    assert_same_taus(taureco.read(path), example_taus)
    assert ak.almost_equal(taureco.read(path).jet.pt, example_taus.jet.pt)


@pytest.mark.parametrize(
    "text", ["{0}\n{2}\n", '\ufeff{2}\r\n\r\n# more\r\n  "{0}"  ', "{1}/*.edm4hep.root\n{2}"]
)
def test_file_lists_work_as_people_save_them(text, tmp_path, out):
    source = tmp_path / "é v:1.edm4hep.root"
    source.write_bytes(EXAMPLE.read_bytes())
    (tmp_path / "files.txt").write_bytes(text.format(source, tmp_path, MIXED).encode())
    assert succeed("run", tmp_path / "files.txt", "-o", out).startswith("72 events")


@pytest.mark.parametrize("cache", ["", "simplecache::"])
def test_urls_are_read_through_fsspec(cache, out, example_taus):
    import fsspec

    fsspec.filesystem("memory").pipe("/events.root", EXAMPLE.read_bytes())
    taureco.run(f"{cache}memory://events.root", out, working_point="none")
    assert_same_taus(taureco.read(out), example_taus)


def test_a_file_without_podio_metadata_keeps_everything(tmp_path, out, example_taus):
    stripped = tmp_path / "stripped.root"
    stripped.write_bytes(EXAMPLE.read_bytes().replace(b"\x0epodio_metadata", b"\x0eother_metadata"))
    with pytest.warns(taureco.TaurecoWarning, match="other_metadata"):
        taureco.run(stripped, out, working_point="none")
    assert_same_taus(taureco.read(out), example_taus)
    with EventFile(EXAMPLE) as old, EventFile(out) as new:
        assert old.catalog.items() <= new.catalog.items()


def test_other_objects_in_the_input_are_carried(tmp_path, out):
    source = Editable().write(tmp_path / "in.root")
    with uproot.update(source) as file:
        file["counts"] = np.histogram([1, 2, 2], 2)
    taureco.run(source, out)
    assert uproot.open(out)["counts"].values().tolist() == [1, 2]


def test_info(out):
    succeed("run", EXAMPLE, "-o", out)
    assert json.loads(succeed("info", out, "--json"))["particles"] == "PandoraPFOs"
    assert "threshold" in succeed("info", "default")
    assert "onnxruntime" in succeed("info")
