"""Real coffea's events give the taus of their file."""

import awkward as ak
import numpy as np
import pytest
from helpers import EXAMPLE, SAMPLES, ZH, assert_same_taus, needs_samples
from old_files import collections, old_file

import taureco
from taureco.edm4hep.source.arrays import array_chunk
from taureco.edm4hep.source.file import EventFile

nanoevents = pytest.importorskip("coffea.nanoevents")
pytestmark = pytest.mark.filterwarnings("ignore")
CURRENT, OLD = nanoevents.EDM4HEPSchema, nanoevents.FCC.get_schema("pre-edm4hep1")


def load(path, schema, mode="virtual", left_out=("PARAMETERS", "Map")):
    options = {"filter_name": lambda name: not any(word in name for word in left_out)}
    return nanoevents.NanoEventsFactory.from_root(
        {str(path): "events"}, schemaclass=schema, mode=mode, iteritems_options=options
    ).events()


def assert_gives_the_taus_of(path, events, **options):
    reconstructor = taureco.Reconstructor(working_point="none", truth=True, **options)
    expected = reconstructor.reconstruct(path)
    assert_same_taus(reconstructor.reconstruct(events), expected)
    chosen = np.arange(len(events)) % 3 == 1
    assert_same_taus(reconstructor.reconstruct(events[chosen]), expected[chosen])
    assert len(reconstructor.reconstruct(events[:0])) == 0


@pytest.mark.parametrize(
    ("path", "mode", "options"),
    [(EXAMPLE, "virtual", {"vertices": "auto"}), (ZH, "eager", {"exclude": "Muon", "jets": "Jet"})],
)
def test_todays_files(path, mode, options):
    assert_gives_the_taus_of(path, load(path, CURRENT, mode), **options)


def test_neutral_particles_get_back_their_stored_energy():
    with EventFile(EXAMPLE) as file:
        stored = file.chunk(0, file.size).read("PandoraPFOs", "", ("energy",))["energy"]
    found = array_chunk(load(EXAMPLE, CURRENT)).read("PandoraPFOs", "", ("energy",))["energy"]
    np.testing.assert_allclose(found, stored, rtol=1e-3)


def test_a_file_without_clusters():
    events = load(EXAMPLE, CURRENT, left_out=["PandoraClusters"])
    assert ak.count(taureco.Reconstructor().reconstruct(events).score) > 30


def test_the_fcc_schema_for_todays_files():
    events = load(ZH, nanoevents.FCC.get_schema("latest"), left_out=["Link"])
    assert_gives_the_taus_of(ZH, events, exclude="Muon")


@pytest.mark.parametrize("generation", ["winter2023", "spring2021"])
def test_the_fcc_schema_for_old_files(generation, tmp_path):
    content = collections()
    content["Electron"] = content["Muon"]  # coffea insists on both
    del content["AtVertex"]
    old_file(path := tmp_path / "old.root", generation, content)
    assert_gives_the_taus_of(path, load(path, OLD), exclude="Muon")


@needs_samples
@pytest.mark.parametrize("name", ["winter2023", "spring2021"])
def test_fccs_own_samples(name):
    path = SAMPLES / f"formats/delphes_{name}.root"
    assert_gives_the_taus_of(path, load(path, OLD), exclude="Muon")
