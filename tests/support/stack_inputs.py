"""Inputs that the podio in use can read. No podio reads the files of a later one."""

import tempfile
from functools import cache
from pathlib import Path

from packaging.version import Version

from taureco.core.key4hep_stack import stack_version
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.output import podio_output
from taureco.rootio.classes import members_of

IS_RECENT_PODIO = Version(stack_version("podio") or "0") >= Version("1.7")
_TYPES = (schema.PARTICLE, schema.TRACK, schema.CLUSTER, schema.VERTEX, schema.MC_PARTICLE)
_folder = tempfile.TemporaryDirectory()


@cache
def readable(path):
    """For an old podio, what taureco reads of the file, as EDM4hep 0.99.1 stores it."""
    if IS_RECENT_PODIO:
        return path
    target = Path(_folder.name) / path.name
    with EventFile(path) as file, podio_output(target, target.name) as output:
        chunk = file.chunk(0, file.size)
        for found in (c for c in file.catalog.values() if c.type in _TYPES):
            layout = schema.parts_of(found.type)
            layout = {schema.SUBSET: schema.OBJECT_ID} if found.is_subset else layout
            parts = {p: chunk.read(found.name, p, members_of(item)) for p, item in layout.items()}
            output.add([Content(Collection.new(found.name, found.type, found.is_subset), parts)])
        output.add_empty_parameters(file.size)
    return target
