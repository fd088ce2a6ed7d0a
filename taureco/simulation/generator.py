"""Events from Pythia, cut down to the particles that the response and the labels need."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from unittest import mock

import awkward as ak
import numpy as np
import pythia8mc

from taureco.core.ragged import Array, Table, offsets_of, owners_of, renumber
from taureco.errors import SettingsError

_MOST_BATCHES = 20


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


def _initialised(settings: Sequence[str], energy: float, seed: int) -> pythia8mc.Pythia:
    # ROOT and Key4hep point this at another Pythia version's data, which pythia8mc refuses.
    with mock.patch.dict(os.environ):  # which puts it back
        os.environ.pop("PYTHIA8DATA", None)
        pythia = pythia8mc.Pythia("", False)
    beams = "Beams:idA = 11", "Beams:idB = -11", f"Beams:eCM = {energy}"
    random = "Random:setSeed = on", f"Random:seed = {seed}"
    for line in ("Print:quiet = on", *beams, *random, *settings):
        if not pythia.readString(line, False) or not _is_as_written(pythia.settings, line):
            raise SettingsError(
                f"Pythia does not take '{line}'; look up the name and its values in its manual"
            )
    if not pythia.init():
        raise SettingsError(
            f"Pythia cannot make this process at {energy} GeV; change --energy or --pythia"
        )
    return pythia


def _is_as_written(settings: pythia8mc.Settings, line: str) -> bool:
    """Without a word, Pythia moves a number into its range, and takes any unknown word for off."""
    name, _, value = (part.strip().lower() for part in line.partition("="))
    if settings.isFlag(name):
        return settings.flag(name) or value in ("off", "no", "false", "0")
    if settings.isParm(name) or settings.isMode(name):
        stored = settings.parm(name) if settings.isParm(name) else settings.mode(name)
        with suppress(ValueError):
            return stored == float(value)
        return False
    return True


def generate(settings: Sequence[str], energy: float, events: int, seed: int) -> Primaries:
    pythia = _initialised(settings, energy, seed)
    batches: list[ak.Array] = []
    while missing := events - sum(map(len, batches)):  # Pythia skips the events that fail
        if len(batches) == _MOST_BATCHES:
            raise SettingsError("Pythia fails on most events; change --energy or --pythia")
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
