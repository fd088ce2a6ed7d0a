"""How the working points move when the same events are written as another production might."""

from copy import deepcopy

import awkward as ak
import numpy as np
from common import (
    accepted,
    arguments,
    files,
    load_events,
    passes,
    percent,
    print_table,
    with_candidates,
)

import taureco
from taureco import TrueKind
from taureco.core.events import ENERGY, Helix, Kind, Tracks
from taureco.reco import geometry
from taureco.reco.helices import refer_to_origin

SAMPLES = {
    "CLD": ("CLD Z, narrow", "CLD quarks, narrow", "CLD leptons"),
    "IDEA": ("IDEA Z", "IDEA quarks", "IDEA leptons"),
}
ERRORS = [f"{name}_error" for name in Helix._fields]


def scale(table, *names, by, where=slice(None)):
    for name in names:
        getattr(table, name)[where] *= by


def move_tracks(tracks, offset):
    """`offset` has a row for each track."""
    moved, _ = refer_to_origin(tracks.helix, offset)
    vars(tracks).update(moved._asdict())


def large_muon_clusters(events, _):
    particles, is_muon = events.particles, events.particles.kind == Kind.MUON
    particles.cluster_energy[is_muon] = 0.75 * particles.p4[is_muon, ENERGY]


def background_tracks(count):
    def add(events, rng):
        total = count * events.size
        omega = rng.choice((-1, 1), total) * 6e-4 / rng.uniform(0.1, 1, total)
        phi, slope = rng.uniform(-np.pi, np.pi, total), np.sinh(rng.uniform(-2, 2, total))
        helix = Helix(rng.normal(0, 2, total), phi, omega, rng.normal(0, 20, total), slope)
        errors = Helix(*np.outer((0.05, 3e-3, 1e-5, 0.07, 3e-3), np.ones(total)))
        unused = np.zeros((total, 21), np.float32), np.zeros(total), np.zeros(total, bool)
        event = np.arange(events.size).repeat(count)
        extra = Tracks(event, *helix, *errors, *unused, np.zeros((total, 2), np.int64))
        both = Tracks.concatenate([events.tracks, extra])
        order = both.event.argsort(kind="stable")
        events.tracks, place = both.take(order), np.append(order.argsort(), -1)
        events.particles.track = place[events.particles.track]
        events.particles.first_track = place[events.particles.first_track]

    return add


def no_types(events, _):
    particles, is_neutral = events.particles, events.particles.charge == 0
    particles.kind = np.where(is_neutral, Kind.PHOTON, Kind.CHARGED_HADRON).astype(np.int8)
    particles.is_identified, particles.p4 = is_neutral, geometry.with_mass(particles.p4, 0)


def photon_energies(factor):
    return lambda e, _: scale(e.particles, "p4", by=factor, where=e.particles.kind == Kind.PHOTON)


def photon_threshold(events, _):
    is_soft = (events.particles.kind == Kind.PHOTON) & (events.particles.p4[:, ENERGY] < 0.3)
    events.particles = events.particles.take(~is_soft)


def beam_offset(x):
    return lambda e, _: move_tracks(e.tracks, np.tile([x, 0, 0], (len(e.tracks), 1)))


CHANGES = {
    "none": lambda *_: None,
    "no `subdetectorEnergies`": lambda e, _: scale(e.particles, "ecal_share", by=np.nan),
    "2% of the ECAL energy in the HCAL": lambda e, _: scale(e.particles, "ecal_share", by=0.98),
    "5% of it": lambda e, _: scale(e.particles, "ecal_share", by=0.95),
    "muon clusters of 0.75 p": large_muon_clusters,
    "cluster energies times 1.1": lambda e, _: scale(e.particles, "cluster_energy", by=1.1),
    "no clusters": lambda e, _: scale(e.particles, "cluster_energy", "ecal_share", by=np.nan),
    "no shower positions": lambda e, _: scale(e.particles, "position", by=0),
    "photon energies times 1.05": photon_energies(1.05),
    "no photons below 0.3 GeV": photon_threshold,
    "10 soft background tracks an event": background_tracks(10),
    "30 of them": background_tracks(30),
    "the beam 50 µm off in x": beam_offset(0.05),
    "200 µm off": beam_offset(0.2),
    "track errors times 1.5": lambda e, _: scale(e.tracks, *ERRORS, by=1.5),
    "track errors times 0.5": lambda e, _: scale(e.tracks, *ERRORS, by=0.5),
    "no track errors": lambda e, _: scale(e.tracks, *ERRORS, by=np.nan),
    "a field of 3.5 T": lambda e, _: scale(e.tracks, "omega", "omega_error", by=1.75),
    "no PDG codes and no masses": no_types,
}


def measured(events):
    true, found = with_candidates(events)
    is_pion, taus = ak.to_numpy(true.decay_mode == 0), events.taus
    is_fake = (taus.true_kind != TrueKind.TAU) & (taus.true_kind != TrueKind.TAU_FRAGMENT)
    figures = passes(found, "loose"), passes(found, "tight"), passes(found, "tight")[is_pion]
    fakes = ak.count_nonzero(taus.passes_loose & is_fake & accepted(taus))
    return dict(zip(("loose", "tight", "tight h"), map(percent, figures))) | {"fakes": str(fakes)}


def changed(finder, sample, change):
    results = []
    for events in map(deepcopy, sample):
        change(events, np.random.default_rng(0))
        results.append(finder.reconstruct_all(events))
    return ak.concatenate(results)


if __name__ == "__main__":
    options, table = arguments(__doc__), {}
    common = {"working_point": "none", "truth": True}
    finder = taureco.Reconstructor(options.model, **common)
    for detector, names in SAMPLES.items():
        sample = [load_events(path) for path in files(options, *names)]
        for title, change in CHANGES.items():
            for figure, cell in measured(changed(finder, sample, change)).items():
                table.setdefault(f"{detector} {figure}", {})[title] = cell
    print_table("Change", table)
    busy = files(options, "IDEA ZH")
    with_jets = taureco.Reconstructor(options.model, jets="Jet", **common)
    columns = {"IDEA ZH": finder, "with `--jets Jet`": with_jets}
    print_table("", {name: measured(f.reconstruct_all(busy)) for name, f in columns.items()})
