"""The names of the collections that one run writes, and their ParticleID metadata."""

from collections.abc import Mapping
from dataclasses import dataclass

import mmh3

from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.metadata import Parameters, no_parameters
from taureco.errors import InputError

ParameterNames = Mapping[str, list[str]]  # by the name of a ParticleID collection


@dataclass(frozen=True)
class OutputNames:
    """Taus gives TauID, TauPi0s, TauRest and so on; HpsTaus gives HpsTauID and so on."""

    taus: str = "Taus"
    with_truth: bool = False

    def related(self, suffix: str) -> str:
        return (self.taus[:-1] if self.taus.endswith("Taus") else self.taus) + suffix

    ids = property(lambda self: self.related("ID"))
    prongs = property(lambda self: self.related("Prongs"))
    pi0s = property(lambda self: self.related("Pi0s"))
    decay_vertices = property(lambda self: self.related("DecayVertices"))
    primary_vertex = property(lambda self: self.related("PrimaryVertex"))
    leptons = property(lambda self: self.related("Leptons"))
    lepton_ids = property(lambda self: self.related("LeptonID"))
    rest = property(lambda self: self.related("Rest"))
    links = property(lambda self: self.related("MCLink"))
    truth = property(lambda self: self.related("Truth"))
    truth_ids = property(lambda self: self.related("TruthID"))

    @property
    def all(self) -> list[str]:
        parts = self.prongs, self.pi0s, self.decay_vertices, self.primary_vertex
        true = (self.links, self.truth, self.truth_ids) * self.with_truth
        return [self.taus, self.ids, *parts, self.leptons, self.lepton_ids, self.rest, *true]

    @property
    def fields(self) -> dict[str, str]:
        """By collection, its field in an array of events and its column in Parquet."""
        true = {self.truth: "true_taus"} if self.with_truth else {}
        return {self.taus: "taus", self.leptons: "leptons", **true}

    @property
    def ids_of(self) -> dict[str, str]:
        """By collection, the one with its parameters."""
        return {self.taus: self.ids, self.leptons: self.lepton_ids, self.truth: self.truth_ids}

    def algorithm(self, ids: str) -> str:
        """Each ParticleID collection has its own, since PIDHandler refuses two of one name."""
        name = self.taus if ids == self.ids else ids
        return "taureco" if name == "Taus" else f"taureco_{name}"

    def algorithm_type(self, ids: str) -> int:
        return mmh3.hash(self.algorithm(ids))

    def check_free(self, catalog: Catalog) -> None:
        for name in self.all:
            if taken := catalog.get(name) or catalog.by_id.get(Collection.new(name, "").id):
                raise InputError(f"already has a collection {taken.name}; choose another --name")

    def particle_id_meta(self, parameter_names: ParameterNames) -> Parameters:
        parameters = no_parameters()
        for ids, names in parameter_names.items():
            parameters["Int"][f"{ids}__AlgoType"] = [self.algorithm_type(ids)]
            parameters["String"][f"{ids}__AlgoName"] = [self.algorithm(ids)]
            parameters["String"][f"{ids}__ParameterNames"] = names
        return parameters
