"""An output is for the podio that wrote its input, and holds all that the input did."""

import numpy as np
import pytest
import uproot
from current_files import BASELINE, current_file
from helpers import EXAMPLE

import taureco
from taureco.edm4hep import schema
from taureco.edm4hep.metadata import PARAMETER_BRANCHES
from taureco.edm4hep.source.file import EventFile


@pytest.mark.parametrize(
    ("podio", "version", "link", "layout"),
    [
        ((1, 0, 1), 2, ("edm4hep::RecoMCParticleLinkCollection", 2), "events___idTable"),
        ((1, 2, 0), 2, ("edm4hep::RecoMCParticleLinkCollection", 2), "events___idTable"),
        ((1, 3, 0), 3, (schema.TRUTH_LINK, 1), "events___CollectionTypeInfo.dataType"),
        ((1, 7, 0), 6, (schema.TRUTH_LINK, 1), "events___CollectionTypeInfo.dataType"),
    ],
)
def test_new_collections_are_of_the_inputs_generation(podio, version, link, layout, tmp_path, out):
    source = current_file(tmp_path / "in.root", podio=podio, version=version)
    taureco.run(source, out, truth=True, **BASELINE)
    with EventFile(out) as file:
        assert (file.metadata.podio_version, file.catalog["Taus"].schema) == (podio, version)
        assert (file.catalog["TauMCLink"].type, file.catalog["TauMCLink"].schema) == link
        assert file.store.types["TauMCLink"] == file.store.types["RecoMCTruthLink"]
    assert layout in uproot.open(out)["podio_metadata"].keys(full_paths=False)
    assert taureco.read(out, "TauMCLink").true.tolist() == [[0], [0]]


def test_the_metadata_of_real_podio_is_written_back_as_it_was(out):
    taureco.run(EXAMPLE, out, entries=":1", **BASELINE)
    with EventFile(EXAMPLE) as old, EventFile(out) as new:
        assert new.metadata.definitions == old.metadata.definitions != []
        assert new.metadata.model_versions == old.metadata.model_versions != {}
    old, new = (uproot.open(path)["podio_metadata"] for path in (EXAMPLE, out))
    for member in old["events___CollectionTypeInfo"].branches:
        before, after = (tree[member.name].basket(0).data.tobytes() for tree in (old, new))
        is_text = member.member("fStreamerType") == 300  # whose frame gives its length
        assert after[6 * is_text :].startswith(before[6 * is_text :]), member.name


def test_a_file_slimmed_of_its_parameters_is_still_copied(tmp_path, out):
    source = current_file(tmp_path / "in.root", version=6, without=PARAMETER_BRANCHES[2:])
    assert taureco.run(source, out, **BASELINE).not_carried == []
    with EventFile(out) as file:
        assert file.catalog["MCParticles"].schema == 6
    events = uproot.open(out)["events"]
    assert events["GPIntValues"].array().tolist() == [[[1]], [[2]]]
    assert events["GPStringKeys"].array().tolist() == [[], []]


def test_a_column_that_podio_does_not_list_is_carried(tmp_path, out):
    taureco.run(current_file(tmp_path / "in.root", column="weights"), out, **BASELINE)
    assert uproot.open(out)["events/weights"].array().tolist() == [[3], [4]]


def test_frames_are_carried_without_podio_metadata(tmp_path, out):
    source = current_file(tmp_path / "in.root", frames={"runs": 5}, metadata=[{"a": [1]}])
    source.write_bytes(source.read_bytes().replace(b"\x0epodio_metadata", b"\x0eother_metadata"))
    assert taureco.run(source, out, **BASELINE).not_carried == ["the object other_metadata"]
    assert uproot.open(out)["runs/RunHeader.runNumber"].array().tolist() == [[5]]
    with EventFile(out) as file:
        assert list(file.metadata.categories["runs"]) == ["RunHeader"]
        assert file.metadata_parameters()["Int"]["a"] == [1]


def test_the_taus_take_no_branch_of_the_input(tmp_path, out):
    with pytest.raises(taureco.TaurecoError, match="already has a branch TauID; choose another"):
        taureco.run(current_file(tmp_path / "a.root", column="TauID"), out, **BASELINE)
    left_behind = current_file(tmp_path / "b.root", column="_TauID_parameters")
    assert taureco.run(left_behind, out, **BASELINE).not_carried == ["_TauID_parameters"]
    assert taureco.read(out).px.tolist() == [[20], [20]]


def test_beyond_2_gb_positions_are_wide_and_objects_keep_their_keys(tmp_path, out, monkeypatch):
    """Positions inside an object count the length of its key."""
    source = current_file(tmp_path / "in.root")
    with uproot.update(source) as file:
        file["cuts"] = np.histogram([1, 2, 2], 2)
    monkeypatch.setattr("taureco.rootio.file.SMALL_FILE_LIMIT", 5000)
    taureco.run(source, out, **BASELINE)
    old, new = uproot.open(source), uproot.open(out)
    assert (new.file.is_64bit, new.file.fUnits, new.file.fEND) == (True, 8, out.stat().st_size)
    assert new.key("cuts").fKeylen == old.key("cuts").fKeylen
    assert new["cuts"].values().tolist() == [1, 2]
    assert taureco.read(out).px.tolist() == [[20], [20]]
