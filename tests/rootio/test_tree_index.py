"""Our reading of a tree's record agrees with uproot's."""

import numpy as np
import pytest
import uproot
from helpers import DATA, EXAMPLE, SAMPLES, needs_samples

from taureco.edm4hep.source.stores import TreeStore
from taureco.rootio.binary import u16
from taureco.rootio.damage import UnreadableError
from taureco.rootio.stored import TREE, StoredFile, StoredTree

MEMBERS = {
    "name": "fName",
    "title": "fTitle",
    "class_name": "fClassName",
    "checksum": "fCheckSum",
    "class_version": "fClassVersion",
    "parent_name": "fParentName",
    "clones_name": "fClonesName",
    "id": "fID",
    "type": "fType",
    "streamer_type": "fStreamerType",
    "offset": "fOffset",
    "split_level": "fSplitLevel",
    "entry_offset_length": "fEntryOffsetLen",
    "maximum": "fMaximum",
}
LEAF_MEMBERS = {
    "leaf_name": "fName",
    "leaf_length": "fLen",
    "leaf_item_size": "fLenType",
    "leaf_unsigned": "fIsUnsigned",
}


def assert_agree(ours, theirs):
    for branch, other in zip(ours, theirs, strict=True):
        members, found = other.all_members, vars(branch.description)
        if other.classname == "TBranchElement":
            assert [found[name] for name in MEMBERS] == [members[m] for m in MEMBERS.values()]
            assert found["bits"] == members["@fBits"] & 0xFFFFFF
            for leaf in members["fLeaves"][:1]:
                assert all(found[name] == leaf.member(m) for name, m in LEAF_MEMBERS.items())
        else:
            assert (branch.name, branch.class_name) == (other.name, "")
        baskets = members["fWriteBasket"]
        assert branch.basket_positions.tolist() == members["fBasketSeek"][:baskets].tolist()
        assert branch.basket_sizes.tolist() == members["fBasketBytes"][:baskets].tolist()
        assert len(branch.edges) - 1 == other.num_baskets
        assert (
            branch.edges[: baskets + 1].tolist() == members["fBasketEntry"][: baskets + 1].tolist()
        )
        assert_agree(branch.children, other.branches)


def assert_trees_agree(path):
    file = StoredFile(str(path))
    for name in (name for name, class_name in file.classes.items() if class_name == TREE):
        tree, other = file.tree(name), file.by_uproot(name)
        assert tree.size == other.num_entries
        assert_agree(tree.branches.values(), other.branches)
    file.close()


@pytest.mark.parametrize("path", [EXAMPLE, DATA / "format1.taus.root"])
def test_trees_from_root_and_from_taureco(path):
    assert_trees_agree(path)


def test_plain_branches_and_long_names(tmp_path):
    columns = {"x" * 300: np.arange(5), "y": np.ones(5)}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("tree", {name: values.dtype for name, values in columns.items()})
        for _ in range(3):
            file["tree"].extend(columns)
    assert_trees_agree(tmp_path / "a.root")


@needs_samples
def test_the_public_formats():
    paths = sorted((SAMPLES / "formats").glob("*.root"))
    assert paths
    for path in paths:
        assert_trees_agree(path)


def test_a_cut_or_unknown_record_is_refused():
    file = StoredFile(str(EXAMPLE))
    stored = file.object("events")
    whole = stored.payload
    for payload, cause in (
        (whole[: len(whole) // 2], "it is damaged"),
        (whole[:4] + u16(21) + whole[6:], "TTree of version 21.*upgrade taureco"),
    ):
        with pytest.raises(UnreadableError, match=cause):
            StoredTree(file, stored._replace(payload=payload))
    file.close()


def test_a_basket_inside_the_record():
    """Entry i holds i copies of i. ROOT flushed two entries, and ended with WriteTObject."""
    assert_trees_agree(DATA / "unflushed.root")
    file = StoredFile(str(DATA / "unflushed.root"))
    tree = file.tree("tree")
    assert len(tree.branches["v"].basket_positions) == 1
    rows = TreeStore(tree).read("v", [""], 1, 4)
    assert (rows.offsets.tolist(), rows[""].tolist()) == ([0, 1, 3, 6], [1, 2, 2, 3, 3, 3])
    file.close()
