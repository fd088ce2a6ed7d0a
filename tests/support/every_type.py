"""A small file with every type that taureco can write. Running this module rewrites it."""

import numpy as np
from current_files import ids_of, parameters_of
from helpers import DATA

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content, link_columns
from taureco.edm4hep.metadata import write_parameters
from taureco.edm4hep.write.output import podio_output
from taureco.rootio.classes import members_of

EVERY_TYPE = DATA / "every_type.root"
EVENT = np.array([0, 0, 2])  # of each collection's three objects


def numbered(item, count):
    """Member number m of object number i is 10 i + m."""
    leaves = list(item.flattened) if not isinstance(item, str) else [None]
    return {
        member: np.add.outer(10 * np.arange(count) + at, np.arange(leaf.member.length))
        if leaf and leaf.member.length
        else 10 * np.arange(count) + at
        for at, (member, leaf) in enumerate(zip(members_of(item), leaves))
        if not member.endswith(schema.span(""))
    }


def contents():
    """Each is named after its type."""
    made = {}
    for type_name in sorted(name for name in schema.DATATYPES if name.startswith("edm4hep::")):
        name, datatype = (
            type_name[len("edm4hep::") : -len("Collection")],
            schema.DATATYPES[type_name],
        )
        made[name] = Content.of(
            Collection.new(name, type_name), 3, EVENT, **numbered(datatype.data, 3)
        )
        for part, item in datatype.vectors.items():
            made[name].add_many(part, np.array([1, 1, 2]), numbered(item, 3))
    particles, tracks = ids_of(made["ReconstructedParticle"]), ids_of(made["Track"])
    made["ReconstructedParticle"].add_many("tracks", np.array([1, 1, 2]), link_columns(tracks))
    made["ParticleID"].add_one("particle", particles[[1, 0, 2]])
    made["RecDqdx"].add_one("track", tracks)
    made["RecoMCParticleLink"].add_one("from", particles).add_one("to", ids_of(made["MCParticle"]))
    subset = Collection.new("Subset", schema.PARTICLE, is_subset=True)
    numbers = Collection.new("Numbers", schema.USER_DATA["float"])
    return [
        *made.values(),
        Content.of(subset, 3, EVENT[1:], **link_columns(particles[1:])),
        Content.of(numbers, 3, EVENT, **numbered("float", 3)),
    ]


def write_every_type(path):
    with podio_output(path, EVERY_TYPE.name) as output:
        output.add(contents())
        named = [{"count": [1, 2], "weight": [0.5], "text": ["τ", "x" * 300]}, {}, {}]
        write_parameters(output.tree("events"), list(map(parameters_of, named)))
        output.frames = [parameters_of({"ParticleID__AlgoName": ["example"]})]
    return path


if __name__ == "__main__":
    write_every_type(EVERY_TYPE)
