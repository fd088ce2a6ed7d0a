"""What the selection does to the lifetime, with and without --ignore-lifetime.

The bias needs more taus than the full simulation has, so it is measured on `taureco simulate`.
"""

import tempfile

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
from robustness import SAMPLES, changed, move_tracks

import taureco
from taureco.core.events import XYZ
from taureco.reco import geometry
from taureco.simulation.simulate import Sample, simulate


def bias(true, kept):
    """The change in the mean proper time, with the error that the selection's chance gives."""
    time = ak.to_numpy((true.decay_vertex - true.vertex).mag / true.full.p).astype(float)
    error = time.std() / time.mean() * np.sqrt(1 / kept.sum() - 1 / len(kept))
    return f"{100 * (time[kept].mean() / time.mean() - 1):+.2f} ± {100 * error:.2f}"


def displaced(distance):
    """Move each event that far from the beam, in a direction of its own."""

    def change(events, rng):
        turn = rng.uniform(0, 2 * np.pi, events.size)
        offset = distance * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        move_tracks(events.tracks, offset[events.tracks.event])
        particles, is_shower = events.particles, events.particles.charge == 0
        p4, unit = particles.p4[is_shower], geometry.direction(particles.p4[is_shower])
        shower = unit * geometry.distance_to_calorimeter(unit)[:, None]
        shower += offset[particles.event[is_shower]]
        particles.p4[is_shower, XYZ] = geometry.direction(shower) * geometry.momentum(p4)[:, None]
        particles.position[is_shower] = shower * particles.position[is_shower].any(axis=1)[:, None]

    return change


def column(options, detector, pairs, ignore_lifetime):
    finder = taureco.Reconstructor(
        options.model, working_point="none", truth=True, ignore_lifetime=ignore_lifetime
    )
    true, found = with_candidates(finder.reconstruct_all(pairs))
    true, found = true[true.decay_mode < 10], found[true.decay_mode < 10]
    cells = {
        f"`{p}`: bias of one-prongs, %": bias(true, passes(found, p)) for p in ("loose", "tight")
    }
    signal, quarks, _ = SAMPLES[detector]
    sample = [load_events(path) for path in files(options, signal)]
    for distance in (0, 10, 30):
        _, found = with_candidates(changed(finder, sample, displaced(distance)))
        cells[f"`loose` efficiency {distance} mm from the beam, %"] = percent(
            passes(found, "loose")
        )
    jets = finder.reconstruct(files(options, quarks))
    is_fake = jets.passes_loose & accepted(jets) & (jets.true_decay_mode < 0)
    cells["`loose` fakes in one quark event"] = f"{ak.count_nonzero(is_fake) / len(jets):.3f}"
    return cells


if __name__ == "__main__":
    options, table = arguments(__doc__), {}
    with tempfile.TemporaryDirectory() as folder:
        for detector in SAMPLES:
            pairs = f"{folder}/{detector}.root"
            settings = {"detector": detector.lower(), "vary": True, "seed": 1001}
            simulate(Sample(process="tautau", events=100_000, **settings), pairs)
            table[detector] = column(options, detector, pairs, False)
            table[f"{detector}, ignoring it"] = column(options, detector, pairs, True)
    print_table("", table)
