"""An old generation's collections, as EDM4hep 0.99 has them.

What left a type becomes a collection of its own, named after the one that held it.
"""

from collections.abc import Callable, Iterable, Iterator

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.source.frames import Frames
from taureco.edm4hep.write.moved_relations import DEDX_MEMBERS, OldEvents
from taureco.rootio.classes import members_of

_Build = Callable[[OldEvents, Collection, Collection], Content]  # a new collection from an old one
_MOVED_PARTS = {
    schema.PARTICLE: ("particleIDs", "particleIDUsed", "startVertex"),
    schema.VERTEX: ("associatedParticle",),
    schema.TRACK: ("dxQuantities",),
    schema.CLUSTER: ("hitContributions",),
}


class Conversion:
    def __init__(self, frames: Frames) -> None:
        self._frames, self._columns = frames, frames.columns
        self._has_vertices = bool(frames.catalog.names(schema.VERTEX))
        self._builds: dict[str, _Build] = {}
        self.origins: dict[str, str] = {}  # the old collection that each new one comes out of
        collections = []
        for old in frames.catalog.values():
            if old.type in schema.DATATYPES or old.type in schema.USER_DATA.values():
                collections.append(old)
            if old.type in schema.DATATYPES and not old.is_subset:
                for suffix, type_name, build in self._split_off(old):
                    name = f"{old.name}_{suffix}"
                    while name in frames.catalog:
                        name += "_"
                    collections.append(Collection.new(name, type_name, type_name == old.type))
                    self._builds[name], self.origins[name] = build, old.name
        self.catalog = Catalog(collections)

    def contents(self, names: Iterable[str], start: int, stop: int) -> Iterator[Content]:
        events = OldEvents(self._frames.chunk(start, stop), self._columns)
        for name in names:
            if name in self.origins:
                origin = self.catalog[self.origins[name]]
                yield self._builds[name](events, self.catalog[name], origin)
            else:
                yield self._converted(events, self.catalog[name])

    def losses(self, names: Iterable[str], start: int, stop: int) -> Iterator[str]:
        """What these frames hold in those collections that has no place today."""
        store = self._frames.store
        for old in map(self.catalog.__getitem__, names):
            if old.name in self.origins or old.is_subset or old.type not in schema.DATATYPES:
                continue
            numbers = store.number_types(old.name)
            yield from (f"{old.name}.{m}" for m in self._spare_members(old) if m not in numbers)
            parts = (*schema.parts_of(old.type), *_MOVED_PARTS.get(old.type, ()))
            placed = {self._columns.branch(old.name, part) for part in parts}
            named = {
                branch: part for part, branch in self._columns.numbered_parts(old.name).items()
            }
            for branch in self._frames.branches[old.name]:
                if branch not in placed and store.read(branch, (), start, stop).offsets[-1]:
                    yield f"{old.name}.{named[branch]}" if branch in named else branch

    def _split_off(self, old: Collection) -> Iterator[tuple[str, str, _Build]]:
        """The suffix and the type of each new collection, and how to make it."""

        def has(part: str) -> bool:
            return self._columns.branch(old.name, part) is not None

        spare = self._spare_members(old)
        if old.type == schema.TRACK and has("dxQuantities"):
            yield "dNdx", schema.ENERGY_LOSS, OldEvents.dx_quantities
        if old.type == schema.TRACK and set(DEDX_MEMBERS.values()) <= set(spare):
            spare = [member for member in spare if member not in DEDX_MEMBERS.values()]
            yield "dQdx", schema.ENERGY_LOSS, OldEvents.dedx
        if old.type == schema.PARTICLE and has("startVertex") and self._has_vertices:
            yield "startVertices", schema.VERTEX_LINK, OldEvents.start_vertices
        if old.type == schema.PARTICLE_ID and not has("particle"):
            yield "used", schema.PARTICLE_ID, OldEvents.used_ids
        if old.type == schema.CLUSTER and has("hitContributions"):  # one for each link to a hit
            yield "hitContributions", schema.USER_DATA["float"], _user_data("hitContributions", "")
        numbers = self._frames.store.number_types(old.name)
        for member in spare:
            if type_name := schema.USER_DATA.get(numbers.get(member, "")):
                yield member.replace(".", "_"), type_name, _user_data("", member)

    def _spare_members(self, old: Collection) -> list[str]:
        """Those that today's type lacks, other than the ranges of side branches."""
        today = members_of(schema.parts_of(old.type)[""])
        placed = self._columns.stored_members(old.name, "", today).values()
        stored = self._frames.store.members(old.name)
        return [m for m in stored if m not in placed and not m.endswith(schema.span(""))]

    def _converted(self, events: OldEvents, old: Collection) -> Content:
        read = events.chunk.read
        if old.is_subset:
            return Content(old, {schema.SUBSET: read(old.name, schema.SUBSET, schema.LINK)})
        layout = schema.parts_of(old.type)
        absent = {part for part in layout if self._columns.branch(old.name, part) is None}
        empty_ranges = {member for part in absent for member in schema.span(part)}
        parts = {
            part: read(old.name, part, [m for m in members_of(item) if m not in empty_ranges])
            for part, item in layout.items()
            if part not in absent
        }
        content = Content(old, parts)
        if old.type == schema.PARTICLE_ID and "particle" in absent:
            return events.with_particles(content)
        if old.type == schema.PARTICLE and "decayVertex" in absent and self._has_vertices:
            return events.with_decay_vertices(content)
        if old.type == schema.VERTEX and "particles" in absent:
            return events.with_daughters(content)
        return content


def _user_data(part: str, member: str) -> _Build:
    def build(events: OldEvents, new: Collection, old: Collection) -> Content:
        rows = events.chunk.read(old.name, part, [member])
        return Content(new, {"": Rows(rows.offsets, {"": rows[member]})})

    return build
