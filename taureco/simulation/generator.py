"""Events from Pythia, cut down to the particles that the response and the labels need."""

import os
from dataclasses import dataclass
from unittest import mock

import awkward as ak
import numpy as np
import pythia8mc

from taureco.core.ragged import Array, Table, offsets_of, owners_of, renumber
from taureco.errors import SettingsError
from taureco.simulation.processes import Process


@dataclass
class Primaries(Table):
    """Final-state particles, and taus with their mothers and whole decays; sorted by event."""

    event: Array
    pdg: Array
    is_final: Array
    charge: Array
    mass: Array
    p4: Array
    origin: Array
    mother: Array  # row, or -1


def generate(
    process: Process, energy: float, events: int, seed: int, polarisation: float | None
) -> Primaries:
    """Without a `polarisation`, taus have the physical one; they then decay seven times slower."""
    # ROOT and Key4hep point this at another Pythia version's data, which pythia8mc refuses.
    with mock.patch.dict(os.environ):  # which puts it back
        os.environ.pop("PYTHIA8DATA", None)
        pythia = pythia8mc.Pythia("", False)
    settings = ["Print:quiet = on", "Beams:idA = 11", "Beams:idB = -11", f"Beams:eCM = {energy}"]
    settings += ["Random:setSeed = on", f"Random:seed = {seed}", *process.settings]
    if polarisation is not None:
        settings += ["TauDecays:mode = 3", f"TauDecays:tauPolarization = {polarisation}"]
    if not all(map(pythia.readString, settings)) or not pythia.init():
        raise SettingsError(f"Pythia cannot make this process at {energy} GeV; change --energy")
    batches: list[ak.Array] = []
    while missing := events - sum(map(len, batches)):  # Pythia skips the events that fail
        batches.append(pythia.nextBatch(missing)["prt"])
    record = ak.concatenate(batches)
    offsets, flat = offsets_of(ak.to_numpy(ak.num(record))), ak.flatten(record)

    def column(*path: str) -> Array:
        return ak.to_numpy(ak.fill_none(flat[path], 0))

    event, pdg, is_final = owners_of(offsets), column("id"), column("status") > 0
    mother = offsets[event] + column("mother1")
    is_tau = np.abs(pdg) == 15
    in_decay = is_tau.copy()
    while (found := in_decay[mother] & ~in_decay).any():
        in_decay |= found
    wanted = is_final | in_decay
    wanted[mother[is_tau]] = True
    rows = np.flatnonzero(wanted)
    codes, place = np.unique(pdg[rows], return_inverse=True)
    return Primaries(
        event=event[rows],
        pdg=pdg[rows],
        is_final=is_final[rows],
        charge=np.array([pythia.particleData.charge(code) for code in codes.tolist()])[place],
        mass=column("m")[rows],
        p4=np.column_stack([column("p", name)[rows] for name in ("px", "py", "pz", "e")]),
        origin=np.column_stack([column("vProd", name)[rows] for name in ("px", "py", "pz")]),
        mother=renumber(np.where(in_decay, mother, -1)[rows], rows, len(pdg)),
    )
