"""Which generator particle each reconstructed one comes from, by the input's own links."""

import numpy as np

from taureco.core.events import Particles
from taureco.core.ragged import Array, best_by, lookup, owners_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.relations import Links, Pool
from taureco.reco import geometry

# Marlin's weight is the permille of track hits, plus this times the permille of cluster energy.
_CLUSTER_WEIGHT = 10_000
_TYPES = (schema.TRUTH_LINK, "edm4hep::RecoMCParticleLinkCollection")


def load_origins(chunk: Chunk, generated: str, pool: Pool, particles: Particles) -> Array:
    """For each particle of the pool, its row among the generator particles; -1 without a link."""
    stored = chunk.read(generated, "", schema.xyz("momentum"))
    generated_pool = Pool({chunk.catalog[generated].id: stored.offsets})
    size = geometry.momentum(stored.stack(*schema.xyz("momentum")))
    origins = np.full(len(particles), -1)
    names = [name for type_name in _TYPES for name in chunk.catalog.names(type_name)]
    # Marlin also writes MCTruthRecoLink, whose weights are shares of the generator particle.
    for name in sorted(names, key=lambda name: not name.startswith("Reco")):
        particle = pool.rows(_ends(chunk, name, "from"))
        origin = generated_pool.rows(_ends(chunk, name, "to"))
        weight = chunk.read(name, "", ("weight",))["weight"].astype(np.float64)
        weight = np.where(lookup(particles.charge, particle, 0), weight % _CLUSTER_WEIGHT, weight)
        # Delphes gives one weight to all that hit a tower: the hardest wins.
        merit = weight + 1e-6 * lookup(size, origin, 0)
        valid = (particle >= 0) & (origin >= 0)
        best = best_by(particle[valid], origin[valid], merit[valid], len(particles))
        origins = np.where(origins < 0, best, origins)
    return origins


def _ends(chunk: Chunk, name: str, side: str) -> Links:
    rows = chunk.read(name, side, schema.LINK)
    event = owners_of(rows.offsets)
    return Links(np.arange(len(event)), event, rows["collectionID"], rows["index"])
