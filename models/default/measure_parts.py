"""Resolutions of the charged and neutral parts, for taus with the right decay mode.

python models/default/measure_parts.py EVENTS.root...
"""

import sys

import awkward as ak
import numpy as np

from taureco import Reconstructor
from taureco.core.ragged import best_by, first_by
from taureco.edm4hep import schema
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile
from taureco.evaluation.metrics import resolution
from taureco.reco import geometry
from taureco.reco.truth import true_taus


def rows(vectors):
    return np.column_stack([ak.to_numpy(getattr(vectors, axis)) for axis in "xyz"]).astype(float)


def true_impacts(chunk, inputs, generated, taus):
    """From the true vertex to the line of each tau's hardest charged daughter."""
    origins = chunk.read(inputs.generated, "", schema.xyz("vertex")).stack(*schema.xyz("vertex"))
    tau = generated.event.searchsorted(taus.event) + taus.object_id[:, 1]
    charged = generated.charge[generated.daughter] != 0
    parent, daughter = generated.parent[charged], generated.daughter[charged]
    prong = best_by(
        parent, daughter, generated.p4[daughter, 3] * (generated.status[daughter] > 0), len(origins)
    )[tau]
    stable = np.flatnonzero(generated.status == 1)  # the first is beam radiation
    flight = (
        origins[prong] - origins[first_by(generated.event[stable], stable, chunk.size)[taus.event]]
    )
    along = geometry.direction(generated.p4[prong])
    return flight - along * geometry.dot(flight, along)[:, None]


reconstructor, pairs, impacts, pi0_counts = Reconstructor(truth=True), {}, [], []
for path in sys.argv[1:]:
    with EventFile(path) as file:
        chunk, inputs = (
            file.chunk(0, file.size),
            reconstructor.settings.inputs.resolved(file.catalog),
        )
        events = gather(chunk, inputs)
        truth = true_taus(events.generated)
        true_impact = true_impacts(chunk, inputs, events.generated, truth)
    taus = ak.flatten(reconstructor.reconstruct(events))
    taus = taus[taus.decay_mode == taus.true_decay_mode]
    row = np.abs(truth.p4[:, 0] - ak.to_numpy(taus.true.px)[:, None]).argmin(axis=1)
    charged, neutral = truth.charged_p4[row], (truth.p4 - truth.charged_p4)[row]
    has_neutral, is_rho = np.isin(truth.decay_mode[row], (1, 2, 11)), truth.decay_mode[row] == 1
    has_pi0 = is_rho & ak.to_numpy(ak.num(taus.pi0s) > 0)
    for name, found, true in (
        ("charged", taus.charged, charged),
        ("neutral", taus.neutral[has_neutral], neutral[has_neutral]),
        ("hardest pi0, mode 1", taus.pi0s[has_pi0][:, 0], neutral[has_pi0]),
    ):
        pairs.setdefault(name, []).append((rows(found), true[:, :3]))
    impacts.append(geometry.momentum(rows(taus.impact) - true_impact[row]))
    pi0_counts.append(ak.to_numpy(ak.num(taus.pi0s))[is_rho])

for name, parts in pairs.items():
    found, true = (np.concatenate(side) for side in zip(*parts))
    ratio, miss = geometry.pt(found) / geometry.pt(true), np.median(geometry.delta_r(found, true))
    print(
        f"{name}: response {np.median(ratio):.3f}, resolution {resolution(ratio):.2%}, "
        f"ΔR {1e3 * miss:.2f} mrad"
    )
print(f"impact vector: median error {1e3 * np.median(np.concatenate(impacts)):.0f} µm")
print(f"mode 1 with exactly one pi0 candidate: {np.mean(np.concatenate(pi0_counts) == 1):.0%}")
