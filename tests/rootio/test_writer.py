import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import EXAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st

from taureco.core.ragged import Rows, offsets_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import collection_id
from taureco.edm4hep.source.stores import TreeStore
from taureco.rootio.file import RootFile
from taureco.rootio.stored import StoredFile
from taureco.rootio.tree import Tree

PARTICLE = schema.DATATYPES[schema.PARTICLE].data


def write(path, fill):
    with path.open("wb") as stream:
        file = RootFile(stream, path.name)
        tree = Tree(file, "tree")
        fill(tree)
        tree.close()
        file.close()
    return uproot.open(path)["tree"]


def store(tree):
    return TreeStore(StoredFile(tree.file.file_path)["tree"])


def rows(lists, name):
    values = np.array([value for entry in lists for value in entry], np.float32)
    return Rows(offsets_of(np.array([len(entry) for entry in lists], int)), {name: values})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.lists(st.floats(width=32, allow_nan=False), max_size=5), min_size=1, max_size=4
        ),
        min_size=1,
        max_size=3,
    )
)
def test_write_then_read_is_the_identity(tmp_path_factory, baskets):
    def fill(tree):
        for basket in baskets:
            tree.fill("split", PARTICLE, rows(basket, "momentum.y"))
            tree.fill("plain", "float", rows(basket, ""))

    tree = write(tmp_path_factory.mktemp("root") / "a.root", fill)
    expected = [entry for basket in baskets for entry in basket]
    assert tree["split.momentum.y"].array().tolist() == expected
    assert tree["plain"].array().tolist() == expected
    for branch, member in (("split", "momentum.y"), ("plain", "")):
        read = store(tree).read(branch, [member], 1, len(expected))
        assert ak.unflatten(read[member], np.diff(read.offsets)).tolist() == expected[1:]


def test_text_stays_text(tmp_path):
    entries = [[["τ → π ν", ""], ["x" * 300]], []]
    tree = write(
        tmp_path / "a.root", lambda t: t.fill_lists("t", "vector<vector<string> >", entries)
    )
    assert tree["t"].array().tolist() == entries == store(tree).lists("t")


def test_a_basket_may_span_several_compression_blocks(tmp_path):
    values = np.arange(5_000_000, dtype=np.float32) % 1000
    tree = write(
        tmp_path / "a.root",
        lambda t: t.fill("v", "float", Rows(np.array([0, len(values)]), {"": values})),
    )
    np.testing.assert_array_equal(tree["v"].array()[0], values)


@pytest.mark.parametrize(
    "type_name", [schema.PARTICLE, schema.TRACK, schema.VERTEX, schema.TRUTH_LINK]
)
def test_class_checksums_equal_real_podio(type_name):
    described = schema.DATATYPES[type_name].data
    (real,) = uproot.open(EXAMPLE).file.streamers[described.name].values()
    assert described.checksum == real.member("fCheckSum")


def test_streamer_infos_describe_the_classes(tmp_path):
    tree = write(tmp_path / "a.root", lambda t: t.fill("split", PARTICLE, rows([[1]], "mass")))
    (info,) = tree.file.streamers[PARTICLE.name].values()
    assert [element.name for element in info.elements] == [
        member.name for member in PARTICLE.members
    ]


def test_collection_ids_are_podios():
    assert [collection_id(name) for name in ("Taus", "TauID")] == [3291863979, 125298127]
