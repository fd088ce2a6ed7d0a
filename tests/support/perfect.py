"""Tau decays as a perfect detector would give them to `taureco.analysis`."""

import awkward as ak
import numpy as np

from taureco.core.ragged import sum_by
from taureco.core.vectors import behavior
from taureco.reco import geometry

MODES = {(1, 0): 0, (1, 1): 1, (3, 0): 10}  # by the numbers of charged and neutral pions
NO_RADIATION = ("PDF:lepton = off", "TimeShower:QEDshowerByL = off")
SIMPLE_DECAYS = (
    "15:onMode = off",
    *(f"15:onIfMatch = 16 {rest}" for rest in ("211", "211 111", "211 211 211", "13 14")),
)
ERROR = 1e-4  # mm


def momenta(p4, **more):
    p4 = np.reshape(p4, (-1, 4)).astype(float)
    fields = dict(zip(("px", "py", "pz"), p4.T.copy())) | {"mass": geometry.mass(p4)} | more
    return ak.zip(fields, depth_limit=1, with_name="Momentum4D", behavior=behavior)


def points(xyz):
    columns = np.reshape(xyz, (-1, 3)).astype(float).T.copy()
    return ak.zip(dict(zip("xyz", columns)), with_name="Vector3D", behavior=behavior)


def pairs_of(prongs, charges, owner, neutral, mode, flight, error=ERROR):
    """The negative and the positive side alternate; `owner` gives each prong's side."""
    count = len(mode)
    charged, charge = sum_by(owner, prongs, count), np.bincount(owner, charges).astype(int)
    leading = prongs[owner.searchsorted(np.arange(count))]
    along, has_vertex = geometry.direction(leading), mode == 10
    sides = momenta(
        charged + neutral,
        charge=charge,
        pdg=-charge * np.where(mode < 0, 13, 15),
        decay_mode=mode,
        charged=momenta(charged),
        neutral=momenta(neutral),
        leading=momenta(leading),
        prongs=ak.unflatten(momenta(prongs, charge=charges), np.bincount(owner)),
        impact=points(flight - along * geometry.dot(flight, along)[:, None]),
        impact_error=np.full(count, error),
        vertex=points(0 * flight),
        vertex_error=points(0 * flight),
        decay_vertex=points(flight * has_vertex[:, None]),
        flight_length_error=error * has_vertex,
    )
    return ak.unflatten(sides, np.full(count // 2, 2))


class Generated:
    """Pythia's tau pairs in the laboratory, with the crossing angle but without radiation."""

    def __init__(self, process, events, energy, **options):
        from taureco.simulation.beam import Beam, place
        from taureco.simulation.generator import generate
        from taureco.simulation.sample import Sample

        sample = Sample(
            process=process, events=events, pythia=NO_RADIATION + SIMPLE_DECAYS, **options
        )
        made = generate(sample.pythia_settings(sample.polarisation), energy, events, seed=1)
        made = place(made, events, Beam((0, 0, 0)), np.random.default_rng(1))
        neutrinos = np.flatnonzero(np.abs(made.pdg) == 16)
        neutrinos = neutrinos[np.lexsort((-made.pdg[neutrinos], made.event[neutrinos]))]
        taus = made.mother[neutrinos]
        side = np.full(len(made) + 1, -1)
        side[taus] = np.arange(len(taus))
        owner = side[made.mother]
        prongs = np.flatnonzero((owner >= 0) & (made.charge != 0))
        prongs, pi0s = (
            prongs[owner[prongs].argsort(kind="stable")],
            (owner >= 0) & (made.pdg == 111),
        )
        counts = zip(np.bincount(owner[prongs]), np.bincount(owner[pi0s], minlength=len(taus)))
        mode = np.array([MODES[count] for count in counts])
        mode[owner[prongs][np.abs(made.pdg[prongs]) == 13]] = -1
        self.pairs = pairs_of(
            made.p4[prongs],
            made.charge[prongs],
            owner[prongs],
            sum_by(owner[pi0s], made.p4[pi0s], len(taus)),
            mode,
            made.origin[neutrinos],
        )
        self.taus = ak.unflatten(momenta(made.p4[taus]), np.full(events, 2))
        self.total = self.taus[:, 0] + self.taus[:, 1]
