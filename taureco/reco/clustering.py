"""Inclusive jets from fastjet."""

from functools import cache

import awkward as ak
import fastjet
import numpy as np

from taureco.core.ragged import Array

# Up to here, PseudoJets made in Python beat the fixed cost of the array interface.
_FEW_PARTICLES = 200

# The banner would land on stdout. ClusterSequence's wrapper hides this method.
fastjet.ClusterSequenceArea.set_fastjet_banner_stream(None)


@cache
def _algorithm(radius: float, power: float) -> fastjet.JetDefinition:
    return fastjet.JetDefinition(fastjet.ee_genkt_algorithm, radius, float(power))


def cluster(p4: Array, event: Array, radius: float, power: float) -> Array:
    """For each particle, the number of its jet. Jets are numbered event by event, without gaps."""
    if not len(event):
        return np.empty(0, np.int64)
    if len(event) <= _FEW_PARTICLES and event[0] == event[-1]:
        return _cluster_one_event(p4, _algorithm(radius, power))
    offsets = np.flatnonzero(np.diff(event, prepend=-1, append=-1))  # of the events with particles
    columns = [ak.contents.NumpyArray(np.ascontiguousarray(column)) for column in p4.T]
    records = ak.contents.RecordArray(
        columns, ["px", "py", "pz", "E"], parameters={"__record__": "Momentum4D"}
    )
    particles = ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets), records))
    jets = fastjet.ClusterSequence(particles, _algorithm(radius, power)).constituent_index()
    jets = ak.flatten(jets)
    sizes = ak.to_numpy(ak.num(jets))
    rows = ak.to_numpy(ak.flatten(jets)) + offsets[:-1].repeat(np.diff(offsets))
    jet = np.empty(len(event), np.int64)
    jet[rows] = np.arange(len(sizes)).repeat(sizes)
    return jet


def _cluster_one_event(p4: Array, algorithm: fastjet.JetDefinition) -> Array:
    particles = [fastjet.PseudoJet(*row) for row in p4.tolist()]
    sequence = fastjet.ClusterSequence(particles, algorithm)
    owner = [0] * len(particles)
    for number, jet in enumerate(sequence.inclusive_jets()):
        for particle in jet.constituents():
            owner[particle.cluster_hist_index()] = number
    return np.array(owner, np.int64)
