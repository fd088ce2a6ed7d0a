"""RNTuple pages as taureco reads them, against uproot and by hand."""

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import RNTUPLE, needs_rntuple

from taureco.edm4hep.source.stores import NTupleStore
from taureco.rootio.classes import NUMBERS, Struct
from taureco.rootio.damage import UnreadableError
from taureco.rootio.pages import ENCODINGS, Page, decode_page
from taureco.rootio.stored import StoredFile


def assert_reads_as_uproot_does(path, ranges):
    store, ntuple = NTupleStore(StoredFile(str(path))["events"]), uproot.open(path)["events"]
    plain = [
        b for b in store.types if isinstance(store.item(b), Struct) or store.item(b) in NUMBERS
    ]
    assert plain
    for branch in plain:
        whole = ntuple[branch].array()
        for start, stop in ranges:
            rows, lists = store.read(branch, store.members(branch), start, stop), whole[start:stop]
            assert np.diff(rows.offsets).tolist() == ak.num(lists).tolist()
            for member, values in rows.columns.items():
                expected = ak.flatten(lists[tuple(member.split("."))] if member else lists)
                np.testing.assert_array_equal(values, expected.to_numpy(), f"{branch}.{member}")


@needs_rntuple
def test_every_column_of_a_podio_file():
    assert_reads_as_uproot_does(RNTUPLE, [(0, 8), (3, 6)])


@needs_rntuple
def test_ranges_across_the_pages_and_clusters_that_root_writes(tmp_path):
    root = pytest.importorskip("ROOT", reason="ROOT is not set up")
    assert root.gInterpreter.Declare("""
    #include <ROOT/RNTupleModel.hxx>
    #include <ROOT/RNTupleWriter.hxx>
    void write_small_pages(const char* path, int compression) {
      auto model = ROOT::RNTupleModel::Create();
      auto ints = model->MakeField<std::vector<int>>("ints");
      auto reals = model->MakeField<std::vector<double>>("reals");
      auto bits = model->MakeField<std::vector<bool>>("bits");
      ROOT::RNTupleWriteOptions options;
      options.SetInitialUnzippedPageSize(32);
      options.SetMaxUnzippedPageSize(64);
      options.SetCompression(compression);
      auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "events", path, options);
      for (int entry = 0; entry < 100; ++entry) {
        ints->assign(entry % 7, 1000003 * (50 - entry));
        reals->assign(entry < 60 ? 0 : entry % 5, entry / 3.);
        bits->assign(entry % 4, entry % 3);
        writer->Fill();
        if (entry % 40 == 39) writer->CommitCluster();
      }
    }""")
    for compression in (0, 505):  # without compression, ROOT does not split
        root.write_small_pages(str(path := tmp_path / f"{compression}.root"), compression)
        assert_reads_as_uproot_does(path, [(0, 100), (13, 14), (39, 81), (40, 80), (7, 7)])


@pytest.mark.parametrize(
    ("kind", "stored", "values"),
    [
        (0x00, [0b101], [True, False, True]),
        (0x05, [1, 0, 255, 255, 0, 1], [1, -1, 256]),
        (0x11, [2, 1, 0, 0, 0, 2], [1, -1, 256]),
        (0x12, [2, 1, 0, 0, 0, 2], [2, 1, 512]),
        (0x1A, [3, 0, 4, *[0] * 9], [3, 3, 7]),
    ],
    ids=["bits", "plain", "split and zigzag", "split", "split and delta"],
)
def test_pages_by_hand(kind, stored, values):
    page = Page(0, len(stored), False, 10, 3, ENCODINGS[kind])
    assert decode_page(np.array(stored, np.uint8), page, 0, 99).tolist() == values
    assert decode_page(np.array(stored, np.uint8), page, 11, 12).tolist() == values[1:2]


def test_a_page_must_match_its_checksum():
    page = Page(0, 9, True, 0, 1, ENCODINGS[0x04])
    with pytest.raises(UnreadableError, match="checksum"):
        decode_page(np.zeros(9, np.uint8), page, 0, 1)
