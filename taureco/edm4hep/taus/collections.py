"""Taus as EDM4hep collections. Files, podio frames and arrays are all filled from these."""

from dataclasses import dataclass

import mmh3
import numpy as np

from taureco.core.events import ENERGY, INDEX, PI0_MASS, Events
from taureco.core.ragged import mask_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.content import Content, link_columns, vector_columns
from taureco.edm4hep.metadata import Parameters, no_parameters
from taureco.edm4hep.relations import object_ids
from taureco.errors import InputError
from taureco.reco import geometry
from taureco.reco.taus import Taus


@dataclass(frozen=True)
class OutputNames:
    """Taus gives TauID, TauPi0s, TauRest and TauMCLink; HpsTaus gives HpsTauID and so on."""

    taus: str = "Taus"
    with_truth: bool = False

    def _related(self, suffix: str) -> str:
        return (self.taus[:-1] if self.taus.endswith("Taus") else self.taus) + suffix

    ids = property(lambda self: self._related("ID"))
    pi0s = property(lambda self: self._related("Pi0s"))
    rest = property(lambda self: self._related("Rest"))
    links = property(lambda self: self._related("MCLink"))

    @property
    def all(self) -> list[str]:
        return [self.taus, self.ids, self.pi0s, self.rest, *[self.links] * self.with_truth]

    @property
    def algorithm(self) -> str:
        """Each output has its own, since PIDHandler refuses two of one name."""
        return "taureco" if self.taus == "Taus" else f"taureco_{self.taus}"

    @property
    def algorithm_type(self) -> int:
        return mmh3.hash(self.algorithm)

    def check_free(self, catalog: Catalog) -> None:
        for name in self.all:
            if taken := catalog.get(name) or catalog.by_id.get(Collection.new(name, "").id):
                raise InputError(f"already has a collection {taken.name}; choose another --name")

    def particle_id_meta(self, parameter_names: list[str]) -> Parameters:
        parameters = no_parameters()
        parameters["Int"][f"{self.ids}__AlgoType"] = [self.algorithm_type]
        parameters["String"][f"{self.ids}__AlgoName"] = [self.algorithm]
        parameters["String"][f"{self.ids}__ParameterNames"] = parameter_names
        return parameters


def tau_collections(events: Events, taus: Taus, names: OutputNames, stamp: int) -> list[Content]:
    """`stamp` is the schema version of the input's particles."""

    def new(name: str, type_name: str, is_subset: bool = False) -> Collection:
        return Collection.new(name, type_name, is_subset, stamp)

    jets, found, particle_ids = taus.jets, taus.predictions, events.particles.object_id
    charge, count = found.charge, len(jets)
    constituents = jets.tokens.particle[jets.is_constituent]
    tracked = np.flatnonzero(taus.leading_track >= 0)
    particles = Content.of(
        new(names.taus, schema.PARTICLE),
        events.size,
        jets.event,
        PDG=-15 * charge,
        energy=found.p4[:, ENERGY],
        charge=charge,
        mass=geometry.mass(found.p4),
        goodnessOfPID=found.score,
        **vector_columns("momentum", found.p4),
    )
    particles.add_many(
        "particles", jets.owner[jets.is_constituent], link_columns(particle_ids[constituents])
    )
    particles.add_many(
        "tracks", tracked, link_columns(events.tracks.object_id[taus.leading_track[tracked]])
    )
    tau_ids = object_ids(particles.collection, particles.parts[""].offsets)

    identified = Content.of(
        new(names.ids, schema.PARTICLE_ID),
        events.size,
        jets.event,
        type=found.decay_mode,
        PDG=-15 * charge,
        algorithmType=names.algorithm_type,
        likelihood=found.score,
    )
    identified.add_one("particle", tau_ids)
    owner = np.arange(count).repeat(len(taus.parameters))
    identified.add_many(
        "parameters", owner, {"": np.array([*taus.parameters.values()], np.float32).T.ravel()}
    )

    pi0s = Content.of(
        new(names.pi0s, schema.PARTICLE),
        events.size,
        jets.event[taus.pi0s.tau],
        PDG=111,
        energy=taus.pi0s.p4[:, ENERGY],
        mass=PI0_MASS,
        **vector_columns("momentum", taus.pi0s.p4),
    )
    pi0, slot = np.nonzero(taus.pi0s.photons >= 0)
    photons = jets.tokens.particle[taus.pi0s.photons[pi0, slot]]
    pi0s.add_many("particles", pi0, link_columns(particle_ids[photons]))

    free = ~mask_of(constituents, len(particle_ids))
    rest = Content.of(
        new(names.rest, schema.PARTICLE, is_subset=True),
        events.size,
        events.particles.event[free],
        **link_columns(particle_ids[free]),
    )
    contents = [particles, identified, pi0s, rest]
    if taus.true_tau is not None:
        matched = taus.true_tau[:, INDEX] >= 0
        links = Content.of(
            new(names.links, schema.TRUTH_LINK), events.size, jets.event[matched], weight=1
        )
        contents.append(
            links.add_one("from", tau_ids[matched]).add_one("to", taus.true_tau[matched])
        )
    return contents
