"""Made-up but plausible jets, on which an exported graph is checked."""

import numpy as np

from taureco.core.events import ENERGY, GEV_PER_TESLA_MM, PION_MASS, Kind
from taureco.core.ragged import Array, offsets_of, owners_of, ranks_of, sum_by
from taureco.model.definitions import GridInput, ListInput
from taureco.model.model import network_input
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.tokens import IMPACT_COLUMNS, Tokens


def probe_jets(lengths: Array, seed: int) -> Jets:
    """Each is a hard pion with softer particles around it."""
    rng, offsets = np.random.default_rng(seed), offsets_of(lengths)
    owner, is_first = owners_of(offsets), ranks_of(offsets) == 0
    count = len(owner)
    kind = np.where(
        is_first, Kind.CHARGED_HADRON, rng.choice(len(Kind), count, p=(0.3, 0.1, 0.5, 0.05, 0.05))
    )
    is_charged = ~np.isin(kind, (Kind.PHOTON, Kind.NEUTRAL_HADRON))
    charge = rng.choice((-1.0, 1.0), count) * is_charged
    eta, phi = rng.uniform(-1.5, 1.5, (2, len(lengths)))[:, owner] + rng.normal(0, 0.04, (2, count))
    pt = np.where(is_first, rng.uniform(5, 15, count), rng.uniform(0.2, 1.5, count))
    p4 = geometry.with_mass(geometry.from_pt_eta_phi(pt, eta, 2 * phi), PION_MASS)
    impact = rng.lognormal((-3, -3, -4.5, -4.5), 0.5, (count, 4))
    tokens = Tokens.of(
        p4,
        charge=charge,
        kind=kind,
        **dict(zip(IMPACT_COLUMNS, np.where(is_charged, impact.T, np.nan))),
        curvature=2 * GEV_PER_TESLA_MM * charge / pt,
        curvature_error=0.002 * is_charged,
        cluster_energy=p4[:, ENERGY] * rng.lognormal(0, 0.2, count),
        ecal_share=rng.random(count),
        track_count=1 * is_charged,
        located=~is_charged,
        particle=np.arange(count),
    )
    surroundings = rng.exponential(0.3, (len(lengths), len(SURROUNDINGS)))
    return Jets(
        np.arange(len(lengths)), sum_by(owner, p4, len(lengths)), surroundings, tokens, owner
    )


def probe_batch(
    definition: ListInput | GridInput, lengths: list[int], seed: int = 0
) -> dict[str, Array]:
    jets = probe_jets(np.array(lengths), seed)
    inputs = network_input(jets, JetFrame.of(jets), definition)
    return inputs.padded(np.arange(len(inputs)), int(inputs.lengths.max(initial=1)))
