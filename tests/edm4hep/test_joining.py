"""Inputs are joined rightly, or refused with the difference named."""

import re

import numpy as np
import pytest
import uproot
from current_files import BASELINE, counter, current_file
from helpers import EXAMPLE, RNTUPLE, needs_rntuple
from old_files import old_file

import taureco
from taureco.edm4hep.source.file import EventFile


@pytest.fixture
def join(tmp_path, out):
    """Runs on one file for each dictionary of `current_file`'s options."""

    def run(*files, **options):
        paths = [current_file(tmp_path / f"{at}.root", **file) for at, file in enumerate(files)]
        return taureco.run(paths, out, **BASELINE | options)

    return run


@pytest.fixture
def refused(join, out):
    def run(*files, **options):
        with pytest.raises(taureco.TaurecoError) as raised:
            join(*files, **options)
        assert not out.exists()
        assert "1.root: " in str(raised.value)
        return str(raised.value)

    return run


def having(**parameters):
    return {"metadata": [parameters]}


def parameters(path):
    with EventFile(path) as file:
        return {k: v for named in file.metadata_parameters().values() for k, v in named.items()}


def value(path, name):
    with EventFile(path) as file:
        return file.directory.object(name).payload


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ([], ["_RecoMCTruthLink_to"], "lacks _RecoMCTruthLink_to"),
        (["_RecoMCTruthLink_to"], [], "adds _RecoMCTruthLink_to"),
        (
            ["MCParticles.time"],
            ["MCParticles.charge"],
            "lacks MCParticles.charge and adds MCParticles.time",
        ),
        ([], ["Chosen_objIdx"], "other collections than the earlier inputs: it lacks Chosen"),
    ],
)
def test_other_branches_are_refused_and_the_remedy_works(first, second, named, join, refused, out):
    files = {"without": first}, {"without": second}
    message = refused(*files)
    assert named in message
    join(*files, drop=message.rpartition(" ")[2])
    assert uproot.open(out)["events/PandoraPFOs.PDG"].array().tolist() == [[211]] * 4


def test_a_collection_that_only_a_later_input_has_can_be_dropped(join, refused, out):
    assert "adds extra" in refused({}, {"column": "extra"})
    assert join({}, {"column": "extra"}, drop="extra").events == 4


def test_other_schemas_are_refused(refused):
    message = refused({}, {"version": 3})
    assert re.search(r"MCParticles is edm4hep::MCP\w+ \(schema 3, .*, not \S+ \(schema 2", message)
    assert "particles of schema 3, not 2" in refused({}, {"version": 3}, drop="*")


@pytest.mark.parametrize("other", [None, pytest.param(RNTUPLE, marks=needs_rntuple)])
def test_other_formats_are_refused(other, tmp_path, out):
    with pytest.raises(taureco.TaurecoError, match="but the earlier inputs are a current TTree"):
        taureco.run([EXAMPLE, other or old_file(tmp_path / "old.root")], out, **BASELINE)


def test_the_output_is_for_the_oldest_podio(join, out):
    join({"podio": (1, 3, 0)}, {"podio": (1, 1, 0)}, {"podio": (1, 2, 0)})
    with EventFile(out) as file:
        assert file.metadata.podio_version == (1, 1, 0)


def test_each_events_parameters_stay_with_it(join, out):
    join({"without": ["GPIntKeys"]}, {}, {"without": ["GPIntValues"]})
    assert uproot.open(out)["events/GPIntValues"].array().tolist() == [[], [], [[1]], [[2]], [], []]


def test_other_frames_are_appended(join, out):
    join({}, {"frames": {"runs": 5}}, {"frames": {"runs": 6}})
    assert uproot.open(out)["runs/RunHeader.runNumber"].array().tolist() == [[5], [6]]
    assert uproot.open(out)["runs/GPStringValues"].array().tolist() == [[["1.root"]], [["2.root"]]]
    assert "edm4hep::EventHeaderData" in uproot.open(out).file.streamers


@pytest.mark.parametrize("category", ["runs", "metadata"])
@pytest.mark.parametrize("runs", [(None, 5), (5, None)])
def test_frames_with_other_collections_are_refused(category, runs, join, refused, out):
    files = [{"frames": {category: run}} for run in runs]
    message = refused(*files)
    assert f"in its {category} frames" in message
    assert "RunHeader" in message
    join(*files, drop=category)
    with EventFile(out) as file:
        assert not file.metadata.categories.get(category)


def test_collections_in_the_metadata_frame_must_agree(join, refused, out):
    assert "another RunHeader" in refused({"frames": {"metadata": 5}}, {"frames": {"metadata": 6}})
    join({"frames": {"metadata": 5}}, {"frames": {"metadata": 5}})
    assert uproot.open(out)["metadata/RunHeader.runNumber"].array().tolist() == [[5]]


@pytest.mark.parametrize(
    ("name", "first", "second", "total"),
    [
        ("sumOfWeights", [5.0], [700.0], [705]),
        ("sumOfWeights", [5.0], [5.0], [10]),
        ("sum_of_weights_squared", [1.5], [2.0], [3.5]),
        ("eventsProcessed", [1000], [1000], [2000]),
        ("NEvents", [2], [2], [4]),
        ("Filter__EventFilterStats", [2, 10], [2, 30], [4, 40]),
        ("sqrtS", [91.2], [91.2], [91.2]),
        ("provenance", ["seed 1"], ["seed 2"], ["seed 1", "seed 2"]),
        ("provenance", ["same"], ["same"], ["same"]),
        ("taureco_simulate", ["1.0", "a"], ["1.0", "b"], ["1.0", "a", "1.0", "b"]),
    ],
)
def test_parameters_are_joined(name, first, second, total, join, out):
    assert join(having(**{name: first}), having(**{name: second})).not_carried == []
    assert parameters(out)[name] == total


def test_a_missing_value_equals_itself(join, out):
    join(having(error=[np.nan]), having(error=[np.nan]))
    assert np.isnan(parameters(out)["error"]).all()


@pytest.mark.parametrize(
    ("name", "first", "second", "cause"),
    [
        ("Chosen__ParameterNames", ["a", "b"], ["b", "a"], "is ['b', 'a'], but ['a', 'b']"),
        ("crossSection", [1.5], [2.5], "is [2.5], but [1.5]"),
        ("settings", ["x" * 99 + "loose"], ["x" * 99 + "tight"], "xtight'], but [...x"),
        ("luminosity", [1.5], [1.5], "may be a count"),
        ("sumOfWeights", [1.0], [1.0, 2.0], "may be a count"),
        ("sumOfWeights", [1.0], None, "is missing"),
        ("EventWeightNames", None, ["nominal"], "is not in the earlier inputs"),
        ("nEvents", [2**30], [2**30], "adds up to more"),
    ],
)
def test_other_parameters_are_refused_by_name(name, first, second, cause, join, refused, out):
    files = [having(**{name: values} if values else {}) for values in (first, second)]
    assert f"{name} " in (message := refused(*files))
    assert cause in message
    assert join(*files, drop=name).not_carried == []
    assert name not in parameters(out)


def test_a_difference_in_what_is_not_kept_does_not_matter(join, refused, out):
    files = [having(Chosen__Cut=[cut], crossSection=[cut]) for cut in (1.0, 2.0, 1.0)]
    assert "Chosen__Cut" in refused(*files, keep="Chosen")
    summary = join(*files, keep="MCParticles", drop="Chosen")
    assert summary.not_carried == ["the metadata parameter crossSection"]
    assert not {"Chosen__Cut", "crossSection"} & parameters(out).keys()


def test_earlier_taus_are_joined_only_if_one_model_made_them(tmp_path, out):
    earlier = []
    for at, model in enumerate(["baseline", "baseline", "hps"]):
        earlier.append(tmp_path / f"{at}.taus.root")
        source = current_file(tmp_path / f"{at}.root")
        taureco.run(source, earlier[-1], **BASELINE | {"model": model})
    with pytest.raises(taureco.TaurecoError, match=r"Taus__model_name is \['hps'\]"):
        taureco.run(earlier, out, name="NewTaus", **BASELINE)
    taureco.run(earlier[:2], out, name="NewTaus", **BASELINE)
    assert len(parameters(out)["Taus__inputs"]) == 2
    assert len(taureco.read(out)) == 4


def test_every_frame_that_hadd_left_is_counted(join, out):
    merged = {"metadata": [{"sumOfWeights": [1.0]}, {"sumOfWeights": [20.0]}]}
    join(merged)
    assert uproot.open(out)["metadata/GPDoubleValues"].array().tolist() == [[[1]], [[20]]]
    join(merged, merged, force=True)
    assert uproot.open(out)["metadata/GPDoubleValues"].array().tolist() == [[[42]]]


def test_a_count_is_not_kept_for_a_part_of_a_file(join, out):
    files = [
        having(sumOfWeights=[total], sqrtS=[91.0]) | {"objects": [counter("nEvents", "int", 2)]}
        for total in (5.0, 700.0)
    ]
    summary = join(*files, entries="0:3")
    assert summary.not_carried == ["the metadata parameter sumOfWeights", "the object nEvents"]
    assert parameters(out)["sqrtS"] == [91]
    assert "sumOfWeights" not in parameters(out)
    assert "nEvents" not in uproot.open(out)
    assert join(*files, entries="2:", force=True).not_carried == []
    assert parameters(out)["sumOfWeights"] == [700]


@pytest.mark.parametrize("number", ["int", "float", "double", "Long64_t"])
def test_counting_objects_are_added(number, join, out):
    join(*({"objects": [counter("sumOfWeights", number, total)]} for total in (5, 700)))
    assert value(out, "sumOfWeights") == counter("sumOfWeights", number, 705).payload


def test_other_objects_are_kept_if_they_cannot_be_wrong(tmp_path, out):
    def source(name, **objects):
        path = current_file(tmp_path / name)
        with uproot.update(path) as file:
            file.update(objects)
        return path

    cuts = np.histogram([1, 2, 2], 2)
    sources = [source(name, label="Z", cuts=cuts) for name in ("a.root", "b.root")]
    with pytest.raises(taureco.TaurecoError, match="object cuts is a TH1D"):
        taureco.run(sources, out, **BASELINE)
    with pytest.raises(taureco.TaurecoError, match="object label is not that of the earlier"):
        taureco.run([sources[0], source("c.root", label="H")], out, drop="cuts", **BASELINE)
    taureco.run(sources, out, drop="cuts", **BASELINE)
    assert (uproot.open(out)["label"], "cuts" in uproot.open(out)) == ("Z", False)


def test_an_old_files_objects_are_carried_with_their_descriptions(tmp_path, out):
    source = old_file(tmp_path / "old.root")
    with uproot.update(source) as file:
        file["cuts"] = np.histogram([1, 2, 2], 2)
    assert taureco.run(source, out, **BASELINE).not_carried == []
    assert uproot.open(out)["cuts"].values().tolist() == [1, 2]
    assert {"TH1D", "TAxis"} <= uproot.open(out).file.streamers.keys()
