"""Single records and plans, worked by hand."""

import numpy as np
import pytest
from helpers import EXAMPLE

from taureco.core.ragged import Rows
from taureco.rootio import baskets
from taureco.rootio.binary import frame, i16, i32, string
from taureco.rootio.copying import plan_copy
from taureco.rootio.damage import UnreadableError
from taureco.rootio.file import RootFile
from taureco.rootio.keys import key, key_length
from taureco.rootio.stored import StoredFile
from taureco.rootio.tree import Tree
from taureco.rootio.values import decode_maps


@pytest.fixture
def file(tmp_path):
    with (tmp_path / "a.root").open("wb") as stream:
        yield RootFile(stream, "a.root")


def test_branches_of_two_lengths_are_never_written(file):
    tree = Tree(file, "tree")
    for name, entries in (("a", 1), ("b", 2)):
        tree.fill(name, "int", Rows(np.arange(entries + 1), {"": np.arange(entries)}))
    with pytest.raises(AssertionError, match="differ in length"):
        tree.close()


def test_a_basket_must_count_the_entries_that_its_branch_does():
    names = ("TBasket", "branch", "tree")
    length = key_length(*names) + baskets.HEADER_BYTES
    header, payload = baskets.encode_basket(b"abc", np.array([0, 1, 3]), length, has_table=True)
    record = key(names, 200, 0, len(payload), len(payload), header) + payload
    basket = baskets.decode_basket(np.frombuffer(record, np.uint8), 2)
    data, edges = basket.data, basket.starts()
    assert (data.tobytes(), edges.tolist()) == (b"abc", [0, 1, 3])
    entries_at = length - 9  # fNevBuf, before fLast and the flag
    miscounted = record[:entries_at] + i32(3) + record[entries_at + 4 :]
    with pytest.raises(UnreadableError, match="does not hold the entries"):
        baskets.decode_basket(np.frombuffer(miscounted, np.uint8), 2)


BY_MEMBER = i32(2) + frame(9, string("a"), string("b")) + frame(9, i32(1), i32(2))


@pytest.mark.parametrize(
    "stored",
    [
        frame(9, i32(2), string("a"), i32(1), string("b"), i32(2), i32(0)),
        frame(0x4009, i16(0), b"hash", BY_MEMBER, i32(0)),
        frame(0x4009, i16(1), BY_MEMBER, i32(0)),
    ],
    ids=["by pair", "by member, with the pair's checksum", "by member, with the pair's version"],
)
def test_maps_in_each_of_roots_layouts(stored):
    assert decode_maps("int", stored) == [{"a": 1, "b": 2}, {}]


@pytest.mark.parametrize("step", [1, 2])
def test_neighbouring_baskets_move_together_and_no_others(step, file):
    sources = list(StoredFile(str(EXAMPLE)).tree("events").branches.values())[::step]
    everything = [branch for top in sources for branch in top.walk()]
    starts = np.concatenate([branch.basket_positions for branch in everything])
    ends = starts + np.concatenate([branch.basket_sizes for branch in everything])
    for name in ("first", "second"):  # one copy leaves nothing behind for the next
        tree = Tree(file, name)
        runs = plan_copy(tree, sources, 0, 40)
        assert [run.origin for run in runs] == np.setdiff1d(starts, ends).tolist()
        assert {branch.basket_entries[-1] for branch in tree.branches.values()} == {40}
