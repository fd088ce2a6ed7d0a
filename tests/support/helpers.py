"""Files to test on, and ways to make more."""

import os
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from click.testing import CliRunner

from taureco.cli.main import cli
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content, link_columns, memory_chunk
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.arrays import array_chunk
from taureco.edm4hep.source.file import CAN_READ_RNTUPLE, EventFile
from taureco.edm4hep.write.output import podio_output
from taureco.reco.candidates import build_jets
from taureco.reco.jet_definition import JetDefinition
from taureco.rootio.classes import Struct

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY / "tests/data"
EXAMPLE = REPOSITORY / "examples/events.edm4hep.root"  # 40 CLD tau pair events
ZH = REPOSITORY / "examples/zh.edm4hep.root"  # 30 IDEA events
MIXED = DATA / "cld_mixed.edm4hep.root"  # 24 tau pairs with the wide vertex, then 8 quark events
RNTUPLE = DATA / "cld_rntuple.edm4hep.root"  # the first 8 events of EXAMPLE
SAMPLES = Path(os.environ.get("TAURECO_SAMPLES", ""))
needs_samples = pytest.mark.skipif(
    "TAURECO_SAMPLES" not in os.environ, reason="TAURECO_SAMPLES names no folder of large samples"
)
needs_rntuple = pytest.mark.skipif(
    not CAN_READ_RNTUPLE, reason="this uproot is too old for RNTuple"
)


def invoke(*words):
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


def succeed(*words):
    result = invoke(*words)
    assert result.exit_code == 0, result.output
    return result.output


def refuse(*words):
    """Run a command that must fail with one line, and return that line."""
    result = invoke(*words)
    assert result.exit_code == 1, result.output
    (line,) = result.output.strip().splitlines()
    assert line.startswith("Error: ")
    return line


def python(*words, **options):
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def columns(taus, prefix=""):
    """Every leaf of a tau array, flattened."""
    if not taus.fields:
        return {prefix: ak.to_numpy(ak.ravel(taus)).astype(float)}
    return {
        k: v for name in taus.fields for k, v in columns(taus[name], f"{prefix}.{name}").items()
    }


def assert_same_taus(found, expected, tolerance=2e-4, ignore=()):
    assert ak.num(found).tolist() == ak.num(expected).tolist()
    assert found.fields == expected.fields
    wanted = columns(expected)
    for name, values in columns(found).items():
        if name.split(".")[1] not in ignore:
            np.testing.assert_allclose(values, wanted[name], tolerance, tolerance, err_msg=name)


def load_events(path, with_origins=False, **inputs):
    with EventFile(path) as file:
        names = CollectionNames(**inputs).resolved(file.catalog)
        return gather(file.chunk(0, file.size), names, with_origins)


def events_of(chunk, **inputs):
    return gather(chunk, CollectionNames(**inputs).resolved(chunk.catalog))


def particle(pt, theta=np.pi / 2, phi=0.0, pdg=22, **more):
    charge = {211: 1, 11: -1, 13: -1}.get(abs(pdg), 0) * np.sign(pdg)
    mass = {211: 0.13957, 13: 0.10566, 130: 0.4976}.get(abs(pdg), 0.0)
    return {
        "pt": float(pt),
        "theta": theta,
        "phi": phi,
        "mass": mass,
        "pdg": pdg,
        "charge": charge,
        **more,
    }


def jets_of(*events, **definition):
    return build_jets(events_of(array_chunk(ak.Array(events))), JetDefinition(**definition))


class Editable(dict):
    """A file's collections in memory, by name, to change and then to write or reconstruct."""

    def __init__(self, path=EXAMPLE, events=None):
        with EventFile(path) as file:
            self.events = file.size if events is None else events
            read = file.chunk(0, self.events).read
            for name, collection in file.catalog.items():
                if collection.type in schema.DATATYPES and not collection.is_subset:
                    layout = schema.DATATYPES[collection.type].parts()
                    parts = {
                        part: read(name, part, _members(item)) for part, item in layout.items()
                    }
                    self[name] = Content(Collection.new(name, collection.type), parts)

    def column(self, name, member, part=""):
        return self[name].parts[part][member]

    def ids(self, name):
        """The event and the object ID of each object."""
        offsets = self[name].parts[""].offsets
        event = np.repeat(np.arange(self.events), np.diff(offsets))
        index = np.arange(len(event)) - offsets[event]
        return event, np.column_stack([np.full(len(event), self[name].collection.id), index])

    def add_subset(self, name, parent, mask):
        event, ids = self.ids(parent)
        collection = Collection.new(name, schema.PARTICLE, is_subset=True)
        self[name] = Content.of(collection, self.events, event[mask], **link_columns(ids[mask]))

    def chunk(self):
        return memory_chunk(self.events, self.values())

    def write(self, path):
        with podio_output(path, path.name) as output:
            output.add(self.values())
            output.add_empty_parameters(self.events)
        return path


def _members(item):
    return [leaf.path for leaf in item.flattened] if isinstance(item, Struct) else [""]


def prepare_examples(folder, jobs):
    options = "--halo", 0.75, "--validation", 0.3, "--test", 0.2, "-j", jobs
    succeed("prepare", EXAMPLE, MIXED, ZH, "-o", folder, *options)
