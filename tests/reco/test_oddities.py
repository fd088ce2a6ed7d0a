"""Odd but legal input: every event gets an entry, and nothing written is NaN."""

from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pytest
from helpers import (
    EXAMPLE,
    MIXED,
    Editable,
    assert_same_taus,
    columns,
    events_of,
    load_events,
    particle,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import taureco
from taureco.core.ragged import renumber
from taureco.edm4hep import schema
from taureco.model.domain_flags import Flag

pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning", "error::RuntimeWarning")
PFOS, TRACKS, CLUSTERS = "PandoraPFOs", "SiTracks_Refitted", "PandoraClusters"
STRANGE = [np.nan, np.inf, -np.inf, 0, -1, 1e-30, 3e38]


def assert_finite(taus):
    assert [name for name, values in columns(taus).items() if not np.isfinite(values).all()] == []


def run(edit, tmp_path, **options):
    output = tmp_path / "out.root"
    summary = taureco.run(
        edit.write(tmp_path / "in.root"), output, working_point="none", force=True, **options
    )
    taus = taureco.read(output)
    assert len(taus) == edit.events
    assert_finite(taus)
    return taus, summary


@pytest.mark.parametrize("model", ["default", "hps", "baseline"])
def test_no_events_and_empty_events(model, tmp_path):
    assert run(Editable(events=0), tmp_path, model=model, truth=True)[1].events == 0
    edit = Editable(events=0)
    edit.events = 3
    for content in edit.values():
        for rows in content.parts.values():
            rows.offsets = np.zeros(4, int)
    assert run(edit, tmp_path, model=model, truth=True)[0].tolist() == [[], [], []]


def test_without_tracks_charged_jets_are_flagged(tmp_path):
    edit = Editable()
    del edit[TRACKS]
    taus, summary = run(edit, tmp_path)
    assert ak.all((taus.flags & Flag.NO_TRACK.value > 0) == (taus.leading.p > 0))
    assert summary.outside_domain[Flag.NO_TRACK] > 70
    assert summary.is_suspicious


def test_without_clusters_the_taus_are_nearly_the_same(tmp_path, example_taus):
    edit = Editable()
    del edit[CLUSTERS]
    taus, summary = run(edit, tmp_path)
    assert "links to clusters" in summary.notes()[-1]
    assert abs(ak.sum(taus.passes_loose) - ak.sum(example_taus.passes_loose)) <= 4


@pytest.mark.parametrize(
    ("name", "part", "members", "factor", "flag"),
    [
        (PFOS, "", schema.xyz("momentum"), 1000, Flag.HIGH_ENERGY),
        (TRACKS, "trackStates", ["omega"], 10, Flag.IMPLAUSIBLE_TRACK),
        (TRACKS, "trackStates", ["covMatrix.values"], 1e6, Flag.IMPLAUSIBLE_TRACK),
        (TRACKS, "trackStates", ["covMatrix.values"], 1e-6, Flag.NO_TRACK),
        (TRACKS, "trackStates", ["D0"], 3000, Flag.DISPLACED),
    ],
)
def test_input_outside_the_domain_is_flagged_and_warned_of(
    name, part, members, factor, flag, tmp_path
):
    edit = Editable()
    for member in members:
        edit.column(name, member, part)[:] *= factor
    with pytest.warns(taureco.TaurecoWarning, match="outside the training domain"):
        taus, summary = run(edit, tmp_path)
    assert summary.outside_domain[flag] == ak.sum(taus.flags & flag.value > 0) > 20


def test_a_missing_energy_does_no_harm_and_a_negative_mass_is_zero(tmp_path, example_taus):
    edit = Editable()
    edit.column(PFOS, "energy")[:] = 0
    edit.column(PFOS, "mass")[edit.column(PFOS, "PDG") == 22] = -0.002
    assert_same_taus(run(edit, tmp_path)[0], example_taus)


def test_a_nan_momentum_and_a_bad_covariance_cost_only_their_particle(tmp_path, example_taus):
    edit = Editable()
    last = edit[PFOS].parts[""].offsets[1] - 1
    edit.column(PFOS, "momentum.x")[last] = np.nan
    edit.column(TRACKS, "covMatrix.values", "trackStates")[0, 0] = -1
    taus, summary = run(edit, tmp_path)
    assert sorted(ak.ravel(taus[0].particles).tolist()) == list(range(last))
    assert_same_taus(taus[1:], example_taus[1:])
    assert summary.oddities == {
        "particles without a usable momentum (left out)": 1,
        "tracks without usable errors": 1,
    }


@settings(max_examples=60, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), model=st.sampled_from(["default", "hps"]))
def test_any_strange_numbers_in_one_event_leave_the_others_alone(seed, model):
    rng, edit = np.random.default_rng(seed), Editable(events=3)
    reconstructor = taureco.Reconstructor(model, working_point="none")
    expected = reconstructor.reconstruct(events_of(edit.chunk()))
    for name in (PFOS, TRACKS, CLUSTERS):
        for rows in edit[name].parts.values():
            for values in rows.columns.values():
                own = values[rows.offsets[1] : rows.offsets[2]]
                hit = rng.random(own.shape) < 0.1
                own[hit] = rng.choice(
                    STRANGE if values.dtype.kind == "f" else [0, 1, 99, 2**31 - 1], hit.sum()
                )
    taus = reconstructor.reconstruct(events_of(edit.chunk()))
    assert_finite(taus)
    assert_same_taus(taus[[0, 2]], expected[[0, 2]])


def test_a_v0_is_a_neutral_hadron_that_uses_both_its_tracks():
    edit = Editable(events=1)
    rows = edit[PFOS].parts[""]
    first, second = np.flatnonzero(rows["charge"])[:2]
    rows["tracks_end"][first], rows["tracks_begin"][second] = (
        rows["tracks_end"][second],
        rows["tracks_end"][second],
    )
    rows["charge"][first], rows["PDG"][first] = 0, 310
    events = events_of(edit.chunk())
    assert (events.particles.kind[first], events.particles.track_count[first]) == (1, 2)
    assert (
        events.tracks.used.tolist()
        == load_events(EXAMPLE).tracks.used[: len(events.tracks)].tolist()
    )
    assert_finite(taureco.Reconstructor(working_point="none").reconstruct(events))


@pytest.mark.parametrize("model", ["default", "hps", "baseline"])
def test_along_the_beam_and_5000_particles(model):
    rng = np.random.default_rng(0)
    beam = [
        {"px": 0.0, "py": 0.0, "pz": pz, "mass": 0.0, "pdg": 211 * q, "charge": q}
        for pz, q in ((9.0, 1), (-9.0, 0))
    ]
    crowd = [
        {**dict(zip(("px", "py", "pz"), p)), "mass": 0.0, "pdg": 22, "charge": 0}
        for p in rng.normal(size=(5000, 3))
    ]
    taus = taureco.Reconstructor(model, working_point="none").reconstruct(
        ak.Array([beam, [], crowd])
    )
    assert_finite(taus)
    assert ak.sum(taus.jet.energy[2]) == pytest.approx(5000 * 2 * (2 / np.pi) ** 0.5, rel=0.02)
    if model != "default":  # which gives back what is not the tau's
        assert ak.sum(ak.num(taus.particles, axis=2), axis=1).tolist() == [2, 0, 5000]


def test_an_event_past_the_size_limit_is_refused(every_jet):
    with pytest.raises(taureco.TaurecoError, match="the limit is 20000"):
        every_jet.reconstruct(ak.Array([[particle(1)] * 20_001]))


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_particles_and_tracks_does_not_matter(seed, every_jet):
    rng, events = np.random.default_rng(seed), load_events(MIXED)
    expected = every_jet.reconstruct(events)
    particles, tracks = (
        np.lexsort((rng.random(len(t)), t.event)) for t in (events.particles, events.tracks)
    )
    events.particles, events.tracks = events.particles.take(particles), events.tracks.take(tracks)
    events.particles.track = renumber(events.particles.track, tracks, len(tracks))
    events.particles.first_track = renumber(events.particles.first_track, tracks, len(tracks))
    assert_same_taus(every_jet.reconstruct(events), expected)


@pytest.mark.parametrize("symmetry", ["mirror in z", "conjugate and mirror in y"])
def test_the_default_model_has_the_detectors_symmetries(symmetry, every_jet):
    events = load_events(MIXED)
    expected, axis = every_jet.reconstruct(events), 2 if symmetry == "mirror in z" else 1
    events.particles.p4[:, axis] *= -1
    events.particles.position[:, axis] *= -1
    for name in ("z0", "tan_lambda") if axis == 2 else ("d0", "phi", "omega"):
        getattr(events.tracks, name)[:] *= -1
    events.particles.charge *= 1 if axis == 2 else -1
    found = every_jet.reconstruct(events)
    found, expected = (
        ak.flatten(taus[(taus.leading.p > 0) & (taus.score > 0)]) for taus in (found, expected)
    )
    np.testing.assert_allclose(found.score, expected.score, atol=1e-4)
    np.testing.assert_allclose(found.pt, expected.pt, rtol=1e-4)
    assert ak.all(found.charge == expected.charge * (1 if axis == 2 else -1))


def test_concurrent_callers_get_the_same(every_jet, example_taus):
    with ThreadPoolExecutor(4) as pool:
        for taus in pool.map(every_jet.reconstruct, [EXAMPLE] * 8):
            assert_same_taus(taus, example_taus, 0)
