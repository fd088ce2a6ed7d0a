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
        if definition.is_authors and self.vertices is None:
            return replace(self, vertices=AUTOMATIC)
        return self

    def resolved(self, catalog: Catalog) -> "CollectionNames":
        def optional(name: str | None, type_name: str, option: str) -> str | None:
            return name and _choose(catalog, name, type_name, option)

        return replace(
            self,
            particles=_choose(catalog, self.particles, schema.PARTICLE, "--particles"),
            tracks=optional(self.tracks, schema.TRACK, "--tracks"),
            vertices=optional(self.vertices, schema.VERTEX, "--vertices"),
            jets=self.jets and _named(catalog, self.jets, schema.PARTICLE, "--jets"),
            exclude=tuple(_named(catalog, n, schema.PARTICLE, "--exclude") for n in self.exclude),
            generated=optional(self.generated, schema.MC_PARTICLE, "--mc-particles"),
        )


def usual(catalog: Catalog, type_name: str) -> str | None:
    """The collection of that type with a well-known name, or else the only one."""
    present = _candidates(catalog, type_name)
    known = [name for name in USUAL_NAMES[type_name] if name in present]
    owning = catalog.names(type_name)
    return known[0] if known else owning[0] if len(owning) == 1 else None


def _candidates(catalog: Catalog, type_name: str) -> list[str]:
    return catalog.names(type_name, subsets=type_name == schema.PARTICLE)


def _kind(type_name: str) -> str:
    """The class without its namespace, such as Track."""
    return type_name.rpartition("::")[2].removesuffix("Collection")


def _choose(catalog: Catalog, name: str, type_name: str, option: str) -> str:
    chosen = usual(catalog, type_name) if name == AUTOMATIC else name
    return _named(catalog, chosen, type_name, option)


def _named(catalog: Catalog, name: str | None, type_name: str, option: str) -> str:
    kind, candidates = _kind(type_name), _candidates(catalog, type_name)
    if name is not None and name in candidates:
        return name
    if not candidates:
        raise InputError(_explain_absence(catalog, type_name))
    cause = f"several {kind} collections" if name is None else f"no {kind} collection {name!r}"
    raise InputError(f"has {cause}; give {option} one of: {', '.join(candidates)}")


def _explain_absence(catalog: Catalog, type_name: str) -> str:
    kind, types = _kind(type_name), {collection.type for collection in catalog.values()}
    if foreign := sorted(other for other in types - {type_name} if _kind(other) == kind):
        cause = f"holds {foreign[0].removesuffix('Collection')}, which is not EDM4hep's {kind}"
        remedy = "convert it to EDM4hep"
        if type_name == schema.PARTICLE:
            remedy += ", or give the particles to Reconstructor.reconstruct as plain arrays"
        return f"{cause}; {remedy}"
    if type_name != schema.PARTICLE:
        remedy = "use an input that has one"
    elif types & {schema.TRACK, schema.CLUSTER}:
        remedy = "run particle flow on it, or keep its particles when slimming"
    elif schema.MC_PARTICLE in types:
        remedy = "run the reconstruction on it first"
    else:
        remedy = "give reconstructed EDM4hep events"
    return f"has no {kind} collection; {remedy}"
