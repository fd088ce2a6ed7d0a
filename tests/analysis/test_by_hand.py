"""Events whose answers can be worked out on paper."""

import doctest
import re
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import vector
from helpers import EXAMPLE, REPOSITORY
from perfect import momenta, pairs_of

import taureco
from taureco import analysis
from taureco.core.events import PI0_MASS, PION_MASS, TAU_MASS
from taureco.reco import geometry

AT_REST = analysis.collision(91.2, 0)


def row(p4):
    return np.array([p4.px, p4.py, p4.pz, p4.energy])


def decayed(parent, mass, cosine, azimuth, other_mass=0.0):
    """The daughter that flies in this direction in the parent's frame."""
    energy = (parent.mass**2 + mass**2 - other_mass**2) / (2 * parent.mass)
    pt = np.sqrt((energy**2 - mass**2) * (1 - cosine**2))
    return vector.obj(pt=pt, phi=azimuth, theta=np.arccos(cosine), mass=mass).boost_p4(parent)


def back_to_back():
    pz = np.sqrt(45.6**2 - TAU_MASS**2)
    return [vector.obj(px=0, py=0, pz=sign * pz, mass=TAU_MASS) for sign in (1, -1)]


def one_prongs(prongs, flights=((0, 0, 2), (0, 0, -1)), modes=(0, 0), pi0s=None):
    neutral = np.zeros((2, 4)) if pi0s is None else np.array([row(p4) for p4 in pi0s])
    prongs, charges = np.array([row(p4) for p4 in prongs]), np.array([-1, 1])
    return pairs_of(prongs, charges, np.arange(2), neutral, np.array(modes), np.array(flights))


def two_pions(azimuth=1.0, **more):
    minus, plus = back_to_back()
    pions = decayed(minus, PION_MASS, 0.5, azimuth), decayed(plus, PION_MASS, 0.2, 0)
    return one_prongs(pions, **more)


@pytest.fixture(scope="module")
def events():
    return taureco.Reconstructor().reconstruct_all(EXAMPLE)


def edited(objects, **lists):
    """Events of copies of one real tau or lepton, with these values."""
    first = ak.flatten(objects)[:1]
    counts = ak.num(next(iter(lists.values())))
    copies = first[np.zeros(ak.sum(counts), int)]
    for name, values in lists.items():
        copies[name] = ak.values_astype(ak.flatten(values), ak.to_numpy(first[name]).dtype)
    return ak.unflatten(copies, counts)


def test_the_best_pair_has_opposite_charges_and_a_hadronic_side(events):
    taus = edited(
        events.taus,
        charge=[[1, 1, -1, -1], [1, 1], [1], [], [-1, 1]],
        score=[[0.5, 0.9, 0.8, 0.7], [1, 1], [0.9], [], [0.9, 0.2]],
    )
    leptons = edited(
        events.leptons,
        charge=[[], [], [1, -1], [1, -1], [1]],
        pdg=[[], [], [-11, 13], [-11, 11], [-13]],
        probability=[[], [], [1, 0.6], [1, 1], [0.9]],
    )
    pairs = analysis.best_pair(taus, leptons)
    assert pairs.pdg.tolist() == [[15, -15], None, [13, -15], None, [15, -13]]
    assert pairs["index"].tolist() == [[2, 1], None, [1, 0], None, [0, 0]]
    assert pairs[2, 0].decay_mode == -1
    assert pairs[2, 0].prongs[0].pt == leptons[2, 1].bare.pt
    assert analysis.best_pair(taus)["index"].tolist() == [[2, 1], None, None, None, [0, 1]]


def test_the_z_is_of_one_flavour_and_leaves_the_other_leptons():
    px, pdg = [[45.0, -46, -40], [45, -45], [], [9]], [[13, -11, -13], [11, 11], [], [13]]
    z, others = analysis.z_to_leptons(
        vector.zip({"px": px, "py": 0.0, "pz": 0.0, "mass": 0.0, "pdg": pdg})
    )
    assert z.mass.tolist() == [pytest.approx(2 * np.sqrt(45 * 40)), None, None, None]
    assert others.px.tolist() == [[-46], [45, -45], [], [9]]


def test_the_recoil_mass_minds_the_crossing_angle():
    beams = analysis.collision(240)
    z = decayed(beams, 91.19, 0.1, 0, other_mass=125)
    assert analysis.recoil_mass(momenta(row(z)), beams)[0] == pytest.approx(125)
    assert abs(analysis.recoil_mass(momenta(row(z)), analysis.collision(240, 0))[0] - 125) > 1


def test_the_collinear_mass_restores_what_the_neutrinos_took():
    one, other = (vector.obj(pt=50, phi=phi, pz=10, mass=0) for phi in (0, 2))
    pairs = one_prongs([one * 0.3, other * 0.8])
    assert analysis.collinear_mass(pairs, one + other)[0] == pytest.approx((one + other).mass)
    opposite = vector.obj(px=-(one + other).px, py=-(one + other).py, pz=0, mass=100)
    assert analysis.collinear_mass(pairs, opposite).tolist() == [None]


def test_the_impact_vectors_choose_between_the_two_solutions():
    pairs = two_pions()
    taus = analysis.tau_momenta(pairs, AT_REST)
    assert taus[0, 0].theta < 1e-6
    np.testing.assert_allclose((taus - pairs).mass2[0].tolist(), 0, atol=1e-4)

    normal = geometry.direction(np.cross(*(row(side)[:3] for side in pairs[0]))[None])[0]
    mirrored = np.array([0, 0, 1]) - 2 * normal[2] * normal  # in the plane of the two pions
    found = analysis.tau_momenta(two_pions(flights=[2 * mirrored, -mirrored]), AT_REST)[0, 0]
    assert np.arccos(mirrored[2]) > 0.01
    np.testing.assert_allclose(row(found)[:3] / found.p, mirrored, atol=1e-6)


def test_an_unknown_shift_of_the_primary_vertex_does_not_mislead():
    pairs = two_pions(flights=[(0.3, 0, 2), (0.3, 0, -1)])
    pairs["vertex_error", "x"] = 0.4
    assert analysis.tau_momenta(pairs, AT_REST)[0, 0].theta < 1e-6


def test_without_tracks_or_with_too_much_energy_there_still_are_taus():
    pairs = one_prongs([vector.obj(px=x, py=1, pz=0, mass=PION_MASS) for x in (50, -20)])
    pairs["impact_error"] = 0.0
    np.testing.assert_allclose(analysis.tau_momenta(pairs, AT_REST).mass[0].tolist(), TAU_MASS)
    assert analysis.polarisation_observables(pairs, AT_REST)[0, 0] == pytest.approx(1)
    assert analysis.tau_momenta(pairs, analysis.collision(3)).tolist() == [None]


def test_a_pions_omega_is_its_cosine_to_the_flight():
    omega = analysis.polarisation_observables(two_pions(), AT_REST)
    assert omega[0].tolist() == pytest.approx([0.5, -0.2], abs=1e-6)


def test_a_leptons_omega_follows_its_energy_and_other_modes_have_none():
    half = [vector.obj(px=x, py=0, pz=0, mass=0) for x in (22.8, -22.8)]
    omega = analysis.polarisation_observables(one_prongs(half, modes=(-1, 2)), AT_REST)
    assert omega.tolist() == [[pytest.approx(-1 / 13), None]]


def two_rhos(cosines, azimuth=1.0):
    rhos = [decayed(tau, 0.775, cosine, 0) for tau, cosine in zip(back_to_back(), (0.3, 0.6))]
    pions = [decayed(*r, PI0_MASS) for r in zip(rhos, [PION_MASS] * 2, cosines, (azimuth, 2))]
    pi0s = [rho - pion for rho, pion in zip(rhos, pions)]
    return one_prongs(pions, modes=(1, 1), pi0s=pi0s), pions, pi0s


def test_a_rhos_omega_is_the_textbooks():
    pairs, pions, pi0s = two_rhos((0.7, -0.4))
    omega = analysis.polarisation_observables(pairs, AT_REST)[0]
    for found, tau, pion, pi0 in zip(omega, back_to_back(), pions, pi0s):
        at_rest, pion, pi0 = (p4.to_xyzt().boostCM_of_p4(tau) for p4 in (tau, pion, pi0))
        q, neutrino = pion - pi0, at_rest - pion - pi0
        h = q * (2 * q.dot(neutrino)) - neutrino * q.dot(q)
        assert found == pytest.approx(np.sign(tau.pz) * h.pz / h.energy, abs=0.05)  # the grid's


@pytest.mark.parametrize(("modes", "turn", "weight"), [((0, 0), 0, 1), ((-1, 0), np.pi, 1 / 3)])
def test_the_angle_between_impact_vectors(modes, turn, weight):
    tracks = [vector.obj(px=0, py=0, pz=z, mass=PION_MASS) for z in (30, -10)]
    pairs = one_prongs(tracks, [(0, 0.1, 2), (0.05, 0, -1)], modes)
    assert analysis.acoplanarity_by_impact(pairs)[0].tolist() == pytest.approx(
        {"angle": np.pi / 2 + turn, "weight": weight}
    )
    assert analysis.acoplanarity_by_planes(pairs).tolist() == [None]


@pytest.mark.parametrize(("pi0_energy", "turn"), [(10, 0), (90, np.pi)])
def test_the_angle_between_decay_planes(pi0_energy, turn):
    tracks = [vector.obj(px=0, py=0, pz=z, mass=0.01) for z in (30, -30)]
    pi0s = [vector.obj(pt=0.3, phi=1, pz=pi0_energy, mass=0), vector.obj(px=0.2, py=0, pz=-10, m=0)]
    pairs = one_prongs(tracks, modes=(1, 1), pi0s=pi0s)
    assert analysis.acoplanarity_by_planes(pairs)[0].tolist() == pytest.approx(
        {"angle": 1 + turn, "weight": 0.25}, abs=1e-3
    )
    assert analysis.acoplanarity_by_impact(pairs).tolist() == [None]


def test_the_angle_between_two_pions_polarimeters():
    found = analysis.acoplanarity_by_polarimeters(two_pions(2.5), AT_REST)[0].tolist()
    assert found == pytest.approx({"angle": 2.5, "weight": np.sqrt(0.75 * 0.96)}, abs=0.07)


def everything(events):
    pairs = analysis.best_pair(events.taus, events.leptons)
    total = analysis.collision(91.2)
    taus = analysis.tau_momenta(pairs, total)
    results = [
        taus.px,
        analysis.z_to_leptons(events.leptons)[0].px,
        analysis.collinear_mass(pairs, total),
        analysis.polarisation_observables(pairs, total),
        analysis.proper_lengths(pairs, 45),
        analysis.acoplanarity_by_impact(pairs).angle,
        analysis.acoplanarity_by_planes(pairs).angle,
        analysis.acoplanarity_by_polarimeters(pairs, total).angle,
    ]
    assert all(len(result) == len(events) for result in results)
    return results


@pytest.mark.filterwarnings("error")
def test_an_events_results_do_not_depend_on_the_others(events):
    whole, has_none = everything(events), ak.to_numpy(ak.num(events.taus) == 0)
    for chosen in (np.arange(5, 40, 3), np.flatnonzero(has_none), np.arange(0)):
        for part, expected in zip(everything(events[chosen]), whole):
            values = [ak.flatten(a, axis=None).tolist() for a in (part, expected[chosen])]
            assert values[0] == pytest.approx(values[1], abs=1e-6)


def test_wrong_arrays_are_refused(events):
    with pytest.raises(taureco.InputError, match="best_pair"):
        analysis.tau_momenta(events.taus, AT_REST)
    with pytest.raises(taureco.InputError, match="list of taus"):
        analysis.best_pair(events)
    with pytest.raises(taureco.InputError, match="one total momentum for each event"):
        analysis.tau_momenta(analysis.best_pair(events.taus), momenta(row(AT_REST)))


@pytest.mark.parametrize("name", sorted(set(analysis.__all__) - {"Measurement"}))
def test_the_docstrings_example(name, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    (example,) = doctest.DocTestFinder().find(getattr(analysis, name), globs={})
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted > failed == 0


def test_the_manuals_code_runs(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    (code,) = re.findall(r"```python\n([^`]*)```", Path("docs/analysis.md").read_text("utf-8"))
    exec(code, {})
    assert "0." in capsys.readouterr().out


@pytest.mark.parametrize("suffix", ["root", "parquet"])
def test_a_stored_output_gives_the_same(events, suffix, tmp_path):
    path = tmp_path / f"taus.{suffix}"
    taureco.run(EXAMPLE, path)
    lists = {"taus": taureco.read(path), "leptons": taureco.read(path, "TauLeptons")}
    for found, expected in zip(everything(ak.zip(lists, depth_limit=1)), everything(events)):
        assert found.tolist() == expected.tolist()
