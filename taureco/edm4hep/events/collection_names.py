"""Decide which collections to read."""

from dataclasses import dataclass, replace

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog
from taureco.errors import InputError
from taureco.reco.jet_definition import JetDefinition

AUTOMATIC = "auto"
USUAL_NAMES = {
    schema.PARTICLE: ("PandoraPFOs", "ReconstructedParticles"),
    schema.TRACK: ("SiTracks_Refitted", "EFlowTrack", "MarlinTrkTracks"),
    schema.VERTEX: ("PrimaryVertices", "PrimaryVertex"),
    schema.MC_PARTICLE: ("MCParticles", "Particle", "MCParticle"),
}


@dataclass(frozen=True)
class CollectionNames:
    """Collection names: `AUTOMATIC` to find one, None to do without."""

    particles: str = AUTOMATIC
    tracks: str | None = None  # in place of the collections that the particles point to
    vertices: str | None = None
    jets: str | None = None
    exclude: tuple[str, ...] = ()
    generated: str | None = None

    def for_jets(self, definition: JetDefinition) -> "CollectionNames":
        """The authors' conventions measure from the input's own vertex."""
        if definition.conventions == "authors@1" and self.vertices is None:
            return replace(self, vertices=AUTOMATIC)
        return self

    def resolved(self, catalog: Catalog) -> "CollectionNames":
        def optional(name: str | None, type_name: str, option: str) -> str | None:
            return name and _choose(catalog, name, type_name, option)

        return replace(
            self,
            particles=_choose(catalog, self.particles, schema.PARTICLE, "particles"),
            tracks=optional(self.tracks, schema.TRACK, "tracks"),
            vertices=optional(self.vertices, schema.VERTEX, "vertices"),
            jets=optional(self.jets, schema.PARTICLE, "jets"),
            exclude=tuple(_choose(catalog, n, schema.PARTICLE, "exclude") for n in self.exclude),
            generated=optional(self.generated, schema.MC_PARTICLE, "mc-particles"),
        )


def usual(catalog: Catalog, type_name: str) -> str | None:
    """The collection of that type with a well-known name, or else the only one."""
    present = catalog.names(type_name, subsets=type_name == schema.PARTICLE)
    known = [name for name in USUAL_NAMES[type_name] if name in present]
    owning = catalog.names(type_name)
    return known[0] if known else owning[0] if len(owning) == 1 else None


def _choose(catalog: Catalog, name: str, type_name: str, option: str) -> str:
    kind = type_name.removeprefix("edm4hep::").removesuffix("Collection")
    candidates = catalog.names(type_name, subsets=type_name == schema.PARTICLE)
    chosen = usual(catalog, type_name) if name == AUTOMATIC else name
    if chosen is not None and chosen in candidates:
        return chosen
    if not candidates:
        remedy = (
            "run the reconstruction on it first"
            if option == "particles"
            else "use a file that has one"
        )
        raise InputError(f"has no {kind} collection for --{option}; {remedy}")
    cause = f"several {kind} collections" if chosen is None else f"no {kind} collection {name!r}"
    raise InputError(f"has {cause}; give --{option} one of: {', '.join(candidates)}")
