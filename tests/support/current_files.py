"""Two made-up events, written as podio 1.0 and later store them, and ways to spoil them."""

import numpy as np

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content, link_columns
from taureco.edm4hep.metadata import no_parameters, write_parameters
from taureco.edm4hep.relations import object_ids
from taureco.edm4hep.write.output import podio_output
from taureco.rootio.binary import frame, string, tobject
from taureco.rootio.classes import NUMBERS
from taureco.rootio.stored import StoredObject

KINDS = {int: "Int", float: "Double", str: "String"}
BASELINE = {"model": "baseline", "working_point": "none", "warn": False}


def parameters_of(named):
    parameters = no_parameters()
    for name, values in named.items():
        parameters[KINDS[type(values[0])]][name] = values
    return parameters


def ids_of(content):
    return object_ids(content.collection, content.parts[""].offsets)


def contents(version):
    """In each event a generated tau, its neutrino and pion, and the reconstructed pion."""

    def new(name, type_name, event, is_subset=False, **columns):
        collection = Collection.new(name, type_name, is_subset, version)
        return Content.of(collection, 2, np.array(event), **columns)

    generated = new(
        "MCParticles",
        schema.MC_PARTICLE,
        [0, 0, 0, 1, 1, 1],
        PDG=np.tile([-15, 211, -16], 2),
        generatorStatus=np.tile([2, 1, 1], 2),
        charge=np.tile([1, 1, 0], 2),
        mass=np.tile([1.777, 0.14, 0], 2),
        time=7,
        **{"momentum.x": np.tile([30, 20, 10], 2)},
    )
    daughters = link_columns(ids_of(generated)[[1, 2, 4, 5]])
    generated.add_many("daughters", np.array([0, 0, 3, 3]), daughters)
    pions = new(
        "PandoraPFOs", schema.PARTICLE, [0, 1], PDG=211, charge=1, energy=20, **{"momentum.x": 20}
    )
    links = new("RecoMCTruthLink", schema.TRUTH_LINK, [0, 1], weight=1)
    links.add_one("from", ids_of(pions)).add_one("to", ids_of(generated)[1::3])
    chosen = new("Chosen", schema.PARTICLE, [0, 1], True, **link_columns(ids_of(pions)))
    return [generated, pions, links, chosen]


def header(version, run):
    collection = Collection.new("RunHeader", schema.EVENT_HEADER, schema=version)
    return Content.of(collection, 1, np.array([0]), runNumber=run)


def counter(name, number, value):
    """A TParameter."""
    payload = frame(2, tobject(), string(name), np.array(value, NUMBERS[number].dtype).tobytes())
    return StoredObject(f"TParameter<{number}>", name, "", 0, payload)


def current_file(
    path,
    *,
    version=2,
    podio=(1, 1, 0),
    metadata=({},),
    frames=None,
    objects=(),
    without=(),
    column=None,
):
    """`frames` gives a run's number, or None, by category. `without` are branches to slim away.

    `column` names a vector of floats that podio does not list.
    """
    with podio_output(path, path.name) as output:
        output.schema, output.metadata.podio_version = version, podio
        output.frames = list(map(parameters_of, metadata))
        output.add(contents(version))
        write_parameters(output.tree("events"), [parameters_of({"seed": [s]}) for s in (1, 2)])
        for category, run in (frames or {}).items():
            output.register(category, [])
            output.add([] if run is None else [header(version, run)], category)
            if category != "metadata":
                write_parameters(output.tree(category), [parameters_of({"file": [path.name]})])
        for stored in objects:
            output.file.add_object(stored)
        if column:
            output.tree("events").fill(column, "float", Rows(np.arange(3), {"": np.array([3, 4])}))
        branches = output.tree("events").branches
        for name in without:
            top = branches[name.partition(".")[0]]
            top.children = [child for child in top.children if child.name != name]
            branches.pop(name, None)
    return path
