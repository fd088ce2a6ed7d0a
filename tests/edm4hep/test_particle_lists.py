"""Which fields of a plain array count, and as what."""

import awkward as ak
import pytest
import vector

import taureco
from taureco.edm4hep.source.arrays import array_chunk

BARE = {"px": 3.0, "py": 0.0, "pz": 0.0, "charge": 1, "pdg": 211}
UNRELATED = dict.fromkeys(("x", "y", "z", "t", "tau", "rho", "m", "e"), 1.0)


def handed_over(array):
    members = ("momentum.x", "mass", "energy")
    rows = array_chunk(ak.Array(array)).read("ReconstructedParticles", "", members)
    return rows.stack(*members).ravel().tolist()


@pytest.mark.parametrize(
    ("fields", "mass", "energy"),
    [
        ({"mass": 4}, 4, 5),
        ({"energy": 5}, 4, 5),
        ({"mass": 0.94, "energy": 3}, 0.94, 3),
        ({"M": 0.94, "E": 3}, 0.94, 3),
        ({"m": 4}, 4, 5),
        ({"energy": 5} | UNRELATED, 4, 5),
        ({"mass": 4} | UNRELATED, 4, 5),
        ({"mass": 4, "pt": 3, "eta": 0, "phi": 0, "theta": 1.57}, 4, 5),
    ],
)
def test_mass_and_energy(fields, mass, energy):
    assert handed_over([[BARE | fields]]) == pytest.approx([3, mass, energy])


@pytest.mark.parametrize("fourth", [{"mass": 4.0}, {"energy": 5.0}])
def test_vectors_own_arrays(fourth):
    fields = {"pt": 3.0, "eta": 0.0, "phi": 0.0, "charge": 1, "pdg": 211} | fourth
    particles = vector.zip({name: ak.Array([[value]]) for name, value in fields.items()})
    assert handed_over(particles) == pytest.approx([3, 4, 5])


def test_a_list_in_each_field_and_masked_events():
    particles = ak.Array([[BARE | {"mass": 4.0}]] * 2)
    assert handed_over({name: particles[name] for name in particles.fields}) == [3, 4, 5] * 2
    assert handed_over(particles.mask[[False, True]]) == [3, 4, 5]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ([[BARE | {"tau": 1.0, "t": 9.0}]], "no field mass or energy"),
        ([[{"x": 1.0, "y": 1.0, "z": 1.0, "mass": 0.0, "charge": 0, "pdg": 22}]], "no momentum"),
        ([[BARE | {"mass": 4, "omega": 1e-4}]], "add d0"),
        ([[BARE | {"mass": 4, "ecal_share": 1.0}]], "add cluster_energy"),
        ([[BARE | {"mass": 4, "shower_z": 1.0}]], "add shower_x"),
        ([[BARE | {"mass": 4, "z0": 1.0}]], "no field d0"),
        ([BARE | {"mass": 4}], "one list of particles for each event"),
        ([[[BARE | {"mass": 4}]]], "one list of particles for each event"),
    ],
)
def test_nothing_is_guessed_or_ignored(array, cause):
    with pytest.raises(taureco.InputError, match=cause):
        handed_over(array)
