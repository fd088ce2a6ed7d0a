"""Taus for podio frames or collections, in your own event loop or algorithm."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from taureco.core.advice import advising
from taureco.edm4hep import schema
from taureco_key4hep.finder import Finder, PodioCollection
from taureco_key4hep.glue import check_stack

check_stack()

import edm4hep  # noqa: E402 (check_stack explains a missing stack)
import podio  # noqa: E402
import ROOT  # noqa: E402

_CLASSES = {
    schema.PARTICLE: edm4hep.ReconstructedParticleCollection,
    schema.PARTICLE_ID: edm4hep.ParticleIDCollection,
    schema.VERTEX: edm4hep.VertexCollection,
    schema.TRUTH_LINK: edm4hep.RecoMCParticleLinkCollection,
}


class Frame(Protocol):
    """The methods of a `podio.Frame` that are used here. Gaudi's event store gets them too."""

    def getAvailableCollections(self) -> Sequence[str]: ...

    def get(self, name: str) -> PodioCollection: ...

    def put(self, collection: PodioCollection, name: str) -> object: ...


class TauFinder(Finder):
    """Finds the taus of one podio event at a time.

    Args:
        model: As for [`Reconstructor`][taureco.Reconstructor].
        allow_missing: Go on, with worse taus, if the event lacks the tracks or clusters that its
            particles point to.
        **options: The other options of [`Reconstructor`][taureco.Reconstructor].

    Attributes:
        summary: The [counts][taureco.Summary] of all the events so far.
    """

    def find(self, event: Frame | Mapping[str, PodioCollection]) -> dict[str, PodioCollection]:
        """New EDM4hep collections by name, for a `podio.Frame` or a dict of collections.

        Each keeps the event, and the collections that it points to, in memory.
        """
        names = tuple(event if isinstance(event, Mapping) else event.getAvailableCollections())
        with advising(self._spellings):
            addresses = self.make(names, event.get)
        made: dict[str, PodioCollection] = {}
        given = dict(event) if isinstance(event, Mapping) else event
        for collection, address in addresses:
            target = ROOT.bind_object(address, _CLASSES[collection.type])
            ROOT.SetOwnership(target, True)
            # podio's relations are bare pointers, which dangle once their owner is freed.
            vars(target)["points_to"] = (given, *made.values())
            made[collection.name] = target
        return made

    def add_to(self, frame: Frame) -> None:
        """Put the taus into the frame."""
        for name, collection in self.find(frame).items():
            frame.put(collection, name)

    def add_metadata_to(self, frame: podio.Frame) -> None:
        """Put the ParticleID metadata and the provenance into a `metadata` frame."""
        for parameters in self.pipeline.metadata().values():
            for name, values in parameters.items():
                frame.put_parameter(name, values)
