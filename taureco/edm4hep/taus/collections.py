"""Findings as EDM4hep collections. Files, podio frames and arrays are all filled from these."""

import numpy as np

from taureco.core.events import ENERGY, PI0_MASS, PION_MASS, Events, Vertices
from taureco.core.ragged import Array, lookup, mask_of, renumber
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content, link_columns, vector_columns
from taureco.edm4hep.relations import object_ids
from taureco.edm4hep.source.generations import PRIMARY_VERTEX_BIT
from taureco.edm4hep.taus.names import OutputNames, ParameterNames
from taureco.reco import geometry
from taureco.reco.findings import Findings
from taureco.reco.leptons import Leptons
from taureco.reco.lifetime import DecayVertices
from taureco.reco.parameters import Columns
from taureco.reco.taus import Taus
from taureco.reco.truth import TAU
from taureco.reco.truth_record import TruthRecord

_PION, _PI0 = 211, 111
_SECONDARY_VERTEX_BIT = 1 << 2
_LOWER_TRIANGLE = np.tril_indices(3)
_NULL_LINK = (0, schema.NULL_INDEX)


def parameter_names(found: Findings, names: OutputNames) -> ParameterNames:
    assert found.leptons
    true = {names.truth_ids: list(found.truth.parameters)} if found.truth else {}
    taus, leptons = list(found.taus.parameters), list(found.leptons.parameters)
    return {names.ids: taus, names.lepton_ids: leptons, **true}


def tau_collections(
    events: Events, found: Findings, names: OutputNames, stamp: int
) -> list[Content]:
    """Each comes after those that it points to. `stamp` is the schema version of the input."""
    writer = _Writer(events, names, stamp)
    prongs = writer.prongs(found.taus)
    decays = writer.decay_vertices(found.taus, prongs)
    taus, ids = writer.taus(found.taus, decays)
    contents = [prongs, decays, taus, ids, writer.pi0s(found.taus)]
    if not found.leptons:
        return contents
    leptons, lepton_ids = writer.leptons(found.leptons)
    contents += [writer.rest(found.taus), writer.primary_vertex(found.primary_vertices)]
    contents += [leptons, lepton_ids]
    if found.truth:
        contents += writer.truth(found.truth, taus, leptons)
    return contents


def _ids(content: Content) -> Array:
    return object_ids(content.collection, content.parts[""].offsets)


def _relate(content: Content, part: str, owner: Array, targets: Array, rows: Array) -> None:
    """Give each `owner` the object `targets[rows]`, unless that row is -1."""
    exists = rows >= 0
    content.add_many(part, owner[exists], link_columns(targets[rows[exists]]))


class _Writer:
    def __init__(self, events: Events, names: OutputNames, stamp: int) -> None:
        self._events, self._names, self._stamp = events, names, stamp
        self._particle_ids, self._track_ids = events.particles.object_id, events.tracks.object_id

    def _new(self, name: str, type_name: str, event: Array, **columns: Array | float) -> Content:
        collection = Collection.new(name, type_name, name == self._names.rest, self._stamp)
        return Content.of(collection, self._events.size, event, **columns)

    def _particles(self, name: str, event: Array, p4: Array, **more: Array | float) -> Content:
        columns = {"energy": p4[:, ENERGY], **vector_columns("momentum", p4), **more}
        columns.setdefault("mass", geometry.mass(p4))
        return self._new(name, schema.PARTICLE, event, **columns)

    def _identified(
        self, name: str, particles: Content, event: Array, values: Columns, **more: Array | float
    ) -> Content:
        more |= {
            "PDG": particles.parts[""]["PDG"],
            "algorithmType": self._names.algorithm_type(name),
        }
        content = self._new(name, schema.PARTICLE_ID, event, **more)
        table = np.array([*values.values()], np.float32).T
        owner = np.arange(len(event)).repeat(len(values))
        return content.add_one("particle", _ids(particles)).add_many(
            "parameters", owner, {"": table.ravel()}
        )

    def _vertices(
        self, name: str, event: Array, vertices: Vertices | DecayVertices, **more: Array | float
    ) -> Content:
        more |= vector_columns("position", vertices.position)
        more["covMatrix.values"] = vertices.covariance[(slice(None), *_LOWER_TRIANGLE)]
        return self._new(name, schema.VERTEX, event, **more)

    def prongs(self, taus: Taus) -> Content:
        jets, rows, each = taus.jets, taus.prongs, np.arange(len(taus.prongs))
        p4, charge = geometry.with_mass(jets.tokens.p4[rows], PION_MASS), jets.tokens.charge[rows]
        event = jets.event[jets.owner[rows]]
        content = self._particles(
            self._names.prongs, event, p4, PDG=_PION * charge, charge=charge, mass=PION_MASS
        )
        _relate(content, "particles", each, self._particle_ids, jets.tokens.particle[rows])
        _relate(content, "tracks", each, self._track_ids, jets.tokens.track[rows])
        return content

    def decay_vertices(self, taus: Taus, prongs: Content) -> Content:
        fits = taus.decay_vertices
        content = self._vertices(
            self._names.decay_vertices,
            taus.jets.event[fits.tau],
            fits,
            type=_SECONDARY_VERTEX_BIT,
            chi2=fits.chi2,
            ndf=fits.ndf,
        )
        vertex = renumber(taus.jets.owner[taus.prongs], fits.tau, len(taus.jets))
        rows = np.flatnonzero(vertex >= 0)
        _relate(content, "particles", vertex[rows], _ids(prongs), rows)
        return content

    def primary_vertex(self, vertices: Vertices) -> Content:
        each = np.arange(len(vertices))
        return self._vertices(self._names.primary_vertex, each, vertices, type=PRIMARY_VERTEX_BIT)

    def taus(self, taus: Taus, decays: Content) -> tuple[Content, Content]:
        jets, found, names = taus.jets, taus.predictions, self._names
        charge, own = found.charge, jets.is_constituent
        content = self._particles(
            names.taus,
            jets.event,
            found.p4,
            PDG=-TAU * charge,
            charge=charge,
            goodnessOfPID=found.score,
        )
        _relate(
            content, "particles", jets.owner[own], self._particle_ids, jets.tokens.particle[own]
        )
        _relate(content, "tracks", np.arange(len(jets)), self._track_ids, taus.leading_track)
        vertex = np.tile(_NULL_LINK, (len(jets), 1))
        vertex[taus.decay_vertices.tau] = _ids(decays)
        content.add_one("decayVertex", vertex)
        more = {"type": found.decay_mode, "likelihood": found.score}
        return content, self._identified(names.ids, content, jets.event, taus.parameters, **more)

    def pi0s(self, taus: Taus) -> Content:
        pi0s, jets = taus.pi0s, taus.jets
        event = jets.event[pi0s.tau]
        content = self._particles(self._names.pi0s, event, pi0s.p4, PDG=_PI0, mass=PI0_MASS)
        photons = lookup(jets.tokens.particle, pi0s.photons.ravel(), -1)
        _relate(content, "particles", np.arange(len(event)).repeat(2), self._particle_ids, photons)
        return content

    def rest(self, taus: Taus) -> Content:
        used = taus.jets.tokens.particle[taus.jets.is_constituent]
        free = ~mask_of(used, len(self._particle_ids))
        event, links = self._events.particles.event[free], link_columns(self._particle_ids[free])
        return self._new(self._names.rest, schema.PARTICLE, event, **links)

    def leptons(self, leptons: Leptons) -> tuple[Content, Content]:
        names, event, probability = self._names, leptons.event, leptons.probability
        content = self._particles(
            names.leptons,
            event,
            leptons.p4,
            PDG=leptons.pdg,
            charge=leptons.charge,
            goodnessOfPID=probability,
        )
        _relate(content, "particles", leptons.owner, self._particle_ids, leptons.particles)
        _relate(content, "tracks", np.arange(len(event)), self._track_ids, leptons.track)
        values = leptons.parameters
        return content, self._identified(
            names.lepton_ids, content, event, values, likelihood=probability
        )

    def truth(self, record: TruthRecord, taus: Content, leptons: Content) -> list[Content]:
        assert self._events.generated is not None
        true, names, tau_ids = record.taus, self._names, _ids(taus)
        content = self._particles(
            names.truth, true.event, true.p4, PDG=-TAU * true.charge, charge=true.charge
        )
        candidate = np.where(record.lepton >= 0, len(tau_ids) + record.lepton, record.tau)
        candidates = np.concatenate([tau_ids, _ids(leptons)])
        _relate(content, "particles", np.arange(len(true)), candidates, candidate)
        ids = self._identified(
            names.truth_ids,
            content,
            true.event,
            record.parameters,
            type=true.decay_mode,
            likelihood=1,
        )
        linked = np.flatnonzero(record.tau >= 0)
        linked = linked[record.tau[linked].argsort()]
        links = self._new(names.links, schema.TRUTH_LINK, true.event[linked], weight=1)
        links.add_one("from", tau_ids[record.tau[linked]])
        return [
            links.add_one("to", self._events.generated.object_id[true.row[linked]]),
            content,
            ids,
        ]
