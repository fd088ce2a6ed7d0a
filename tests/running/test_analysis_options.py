import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import DATA, EXAMPLE, ZH, Editable, assert_same_taus, load_events, particle, refuse

import taureco
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content
from taureco.reco import geometry
from taureco.reco.truth import true_taus


def everything(source, **options):
    return taureco.Reconstructor(working_point="none", **options).reconstruct(source)


def used(taus):
    return [set(event) for event in ak.flatten(taus.particles, axis=2).tolist()]


def test_own_jets_are_split_into_candidates():
    tree, taus = uproot.open(ZH)["events"], everything(ZH, jets="Jet", model="baseline")
    assert ak.all(ak.num(taus) >= ak.num(tree["Jet.energy"].array()))
    assert ak.max(taus.mass) < 0.5 * ak.max(tree["Jet.mass"].array())
    assert used(taus) == [set(event) for event in tree["_Jet_particles.index"].array().tolist()]


def test_for_a_released_model_own_jets_are_the_candidates():
    tree, taus = uproot.open(ZH)["events"], everything(ZH, jets="Jet", model=DATA / "format1.onnx")
    assert ak.num(taus).tolist() == ak.num(tree["Jet.energy"].array()).tolist()
    assert used(taus) == [set(event) for event in tree["_Jet_particles.index"].array().tolist()]


def test_jets_of_other_particles_are_refused(out):
    assert "no constituents" in refuse("run", EXAMPLE, "-o", out, "--jets", "PandoraPFOs")


def test_excluded_particles_are_in_no_tau_and_not_in_the_rest(out):
    taureco.run(ZH, out, exclude="Muon", working_point="none", model="baseline")
    tree = uproot.open(out)["events"]
    muons, count = (
        tree["Muon_objIdx.index"].array().tolist(),
        ak.num(tree["ReconstructedParticles.mass"].array()),
    )
    assert any(muons)
    assert used(taureco.read(out)) == [set(range(n)) - set(m) for n, m in zip(count, muons)]
    assert ak.count(tree["TauRest_objIdx.index"].array()) == 0


def test_copies_and_composites_can_be_excluded_too(tmp_path):
    edit = Editable(ZH)
    is_muon = np.abs(edit.column("ReconstructedParticles", "mass") - 0.1057) < 0.01
    momenta = {
        name: edit.column("ReconstructedParticles", name)[is_muon]
        for name in schema.xyz("momentum")
    }
    event = edit.ids("ReconstructedParticles")[0][is_muon]
    edit["Copies"] = Content.of(Collection.new("Copies", schema.PARTICLE), 30, event, **momenta)
    path = edit.write(tmp_path / "in.root")
    assert used(everything(path, exclude="Copies")) == used(everything(ZH, exclude="Muon"))
    in_jets = used(everything(path, jets="Jet"))
    assert used(everything(path, exclude="Jet")) == [
        a - b for a, b in zip(used(everything(ZH)), in_jets)
    ]

    momenta["momentum.x"][0] += 1
    with pytest.raises(taureco.TaurecoError, match="nor copies"):
        everything(edit.write(path), exclude="Copies")


def test_truth_links_point_to_generator_taus(out):
    taureco.run(EXAMPLE, out, truth=True, working_point="none")
    tree, taus = uproot.open(out)["events"], taureco.read(out)
    linked = taus[tree["_TauMCLink_from.index"].array()]
    assert ak.count(linked.score) == ak.sum(taus.true_decay_mode >= 0) > 50
    assert ak.all(
        tree["MCParticles.PDG"].array()[tree["_TauMCLink_to.index"].array()]
        == -15 * linked.true_charge
    )
    assert ak.mean(linked.decay_mode == linked.true_decay_mode) > 0.8
    assert np.median(ak.flatten(linked.pt / linked.true.pt)) == pytest.approx(1, abs=0.01)


def test_the_charged_and_neutral_parts_follow_the_truth():
    taus = taureco.Reconstructor(truth=True).reconstruct(EXAMPLE)
    truth = true_taus(load_events(EXAMPLE, generated="auto").generated)
    rho = ak.flatten(taus[(taus.decay_mode == 1) & (taus.true_decay_mode == 1)])
    truth = truth.take(np.abs(truth.p4[:, 0] - ak.to_numpy(rho.true.px)[:, None]).argmin(axis=1))
    assert len(rho) > 10
    assert np.median(np.abs(rho.charged.pt / geometry.pt(truth.charged_p4) - 1)) < 0.01
    assert np.median(np.abs(rho.neutral.pt / geometry.pt(truth.p4 - truth.charged_p4) - 1)) < 0.1
    assert ak.mean(ak.num(rho.pi0s) == 1) > 0.7
    assert ak.max(np.abs(rho.impact.dot(rho.leading.to_Vector3D().unit()))) < 1e-3
    assert 0.01 < np.median(rho.impact.mag) < 0.3


def test_photons_are_paired_by_mass():
    one = [particle(4, phi=0.0), particle(4, phi=0.034)]
    other = [particle(2, phi=0.15), particle(1, phi=0.245)]
    (tau,) = everything(
        ak.Array([[particle(9, pdg=211), *other, *one, particle(3, 1.3), particle(0.3, 1.8)]]),
        model="baseline",
    )[0]
    assert ak.to_numpy(tau.pi0s.p) == pytest.approx([8, 3.11, 3], abs=0.02)


def test_the_beam_spot_can_be_overridden():
    taus = everything(EXAMPLE, beam_spot="1e-6,1e-6,1e-6,0.1,0.2,0.3")
    np.testing.assert_allclose(ak.flatten(taus.vertex.z), 0.3, atol=1e-4)


@pytest.mark.parametrize("filter_name", [None, "/.*[.].*|_Pandora.*Energies/"])
def test_uproots_arrays_are_accepted(filter_name, example_taus):
    arrays = uproot.open(EXAMPLE)["events"].arrays(
        **{"filter_name": filter_name} if filter_name else {}
    )
    assert_same_taus(everything(arrays), example_taus)


def test_plain_particles_give_the_taus_of_their_file():
    events = load_events(ZH)
    particles, counts = events.particles, np.bincount(events.particles.event)
    helix, error = (
        np.where(particles.track[:, None] < 0, np.nan, np.transpose(x)[particles.track])
        for x in (events.tracks.helix, (events.tracks.d0_error, events.tracks.z0_error))
    )
    fields = dict(zip(("px", "py", "pz", "energy"), particles.p4.T))
    fields |= {"charge": particles.charge, "pdg": np.array([211, 130, 22, 11, 13])[particles.kind]}
    fields |= {
        "d0": helix[:, 0],
        "z0": helix[:, 3],
        "d0_error": error[:, 0],
        "z0_error": error[:, 1],
    }
    found, expected = (
        ak.flatten(taureco.Reconstructor().reconstruct(x))
        for x in (ak.unflatten(ak.zip(fields), counts), ZH)
    )
    assert abs(len(found) - len(expected)) <= 1 < len(found)
    nearest = np.abs(ak.to_numpy(found.jet.px)[:, None] - ak.to_numpy(expected.jet.px)).argmin(
        axis=1
    )
    assert ak.mean(np.abs(found.pt / expected.pt[nearest] - 1) < 0.01) > 0.9


def test_a_missing_field_is_named():
    with pytest.raises(taureco.TaurecoError, match="no field charge"):
        everything(ak.Array([[{"px": 1.0, "py": 0.0, "pz": 0.0, "mass": 0.0, "pdg": 22}]]))
