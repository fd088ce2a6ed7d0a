"""The TTree record: the tree, its branches and their leaves.

A member that is not about the data has the value that ROOT gives a new tree.
"""

from collections.abc import Sequence

import numpy as np

from taureco.rootio.binary import (
    NULL_POINTER,
    VERSIONS,
    Buffer,
    f32,
    f64,
    fields,
    frame,
    i16,
    i32,
    i64,
    named,
    object_array,
    string,
    u8,
    u32,
)
from taureco.rootio.branches import SPLIT_VECTOR, Branch
from taureco.rootio.file import COMPRESSION_SETTING

_STYLE_VERSION = 2
_MUST_CLEANUP = 8
_FEWEST_BASKET_SLOTS = 10
_NO_ARRAY, _AN_ARRAY = u8(0), u8(1)
_IO_FEATURES = frame(0, fields(checksum=u32(0x1AA12F10), fIOBits=u8(0)))
_LINE = frame(_STYLE_VERSION, fields(fLineColor=i16(602), fLineStyle=i16(1), fLineWidth=i16(1)))
_FILL = frame(_STYLE_VERSION, fields(fFillColor=i16(0), fFillStyle=i16(1001)))
_MARKER = frame(
    _STYLE_VERSION, fields(fMarkerColor=i16(1), fMarkerStyle=i16(1), fMarkerSize=f32(1))
)
_NO_BASKETS = object_array([])
_TREE_END = fields(
    fAliases=NULL_POINTER,
    fIndexValues=i32(0),
    fIndex=i32(0),
    fTreeIndex=NULL_POINTER,
    fFriends=NULL_POINTER,
    fUserInfo=NULL_POINTER,
    fBranchRef=NULL_POINTER,
)


class TreeRecord(Buffer):
    def __init__(
        self,
        key_length: int,
        name: str,
        title: str,
        branches: Sequence[Branch],
        entries: int,
        cluster: int,
    ) -> None:
        super().__init__(key_length)
        everything = [branch for top in branches for branch in top.walk()]
        self._entries = entries
        self._counter = {
            child: top for top in everything if top.type == SPLIT_VECTOR for child in top.children
        }
        members = fields(
            fEntries=i64(entries),
            fTotBytes=i64(sum(branch.plain_bytes for branch in everything)),
            fZipBytes=i64(sum(map(_stored_bytes, everything))),
            fSavedBytes=i64(0),
            fFlushedBytes=i64(0),
            fWeight=f64(1),
            fTimerInterval=i32(0),
            fScanField=i32(25),
            fUpdate=i32(0),
            fDefaultEntryOffsetLen=i32(1000),
            fNClusterRange=i32(0),
            fMaxEntries=i64(10**12),
            fMaxEntryLoop=i64(10**12),
            fMaxVirtualSize=i64(0),
            fAutoSave=i64(-300_000_000),
            fAutoFlush=i64(cluster),
            fEstimate=i64(1_000_000),
            fClusterRangeEnd=_NO_ARRAY,
            fClusterSize=_NO_ARRAY,
            fIOFeatures=_IO_FEATURES,
        )
        with self.frame(VERSIONS["TTree"]):
            self.extend(named(name, title, _MUST_CLEANUP) + _LINE + _FILL + _MARKER + members)
            self.array("TBranchElement", branches, self._branch_element)  # fBranches
            self.array("TLeafElement", everything, self._leaf_element)  # fLeaves
            self.extend(_TREE_END)

    def _branch_element(self, branch: Branch) -> None:
        members = fields(
            fClassName=string(branch.class_name),
            fParentName=string(branch.parent_name),
            fClonesName=string(branch.clones_name),
            fCheckSum=u32(branch.checksum),
            fClassVersion=i16(branch.class_version),
            fID=i32(branch.id),
            fType=i32(branch.type),
            fStreamerType=i32(branch.streamer_type),
            fMaximum=i32(branch.maximum),
        )
        with self.frame(VERSIONS["TBranchElement"]):
            self._branch(branch)
            self.extend(members)
            self.pointer("TBranchElement", self._counter.get(branch), self._branch_element)
            self.extend(fields(fBranchCount2=NULL_POINTER))

    def _branch(self, branch: Branch) -> None:
        baskets = len(branch.basket_sizes)
        slots = max(baskets + 1, _FEWEST_BASKET_SLOTS)

        def table(values: Sequence[int], dtype: str) -> bytes:
            padded = np.zeros(slots, dtype)
            padded[: len(values)] = values
            return _AN_ARRAY + padded.tobytes()

        head = fields(
            fCompress=i32(COMPRESSION_SETTING),
            fBasketSize=i32(32000),
            fEntryOffsetLen=i32(branch.entry_offset_length),
            fWriteBasket=i32(baskets),
            fEntryNumber=i64(branch.basket_entries[-1]),
            fIOFeatures=_IO_FEATURES,
            fOffset=i32(branch.offset),
            fMaxBaskets=i32(slots),
            fSplitLevel=i32(branch.split_level),
            fEntries=i64(self._entries),
            fFirstEntry=i64(0),
            fTotBytes=i64(branch.plain_bytes),
            fZipBytes=i64(_stored_bytes(branch)),
        )
        tail = fields(
            fBaskets=_NO_BASKETS,
            fBasketBytes=table(branch.basket_sizes, ">i4"),
            fBasketEntry=table(branch.basket_entries, ">i8"),
            fBasketSeek=table(branch.basket_positions, ">i8"),
            fFileName=string(""),
        )
        with self.frame(VERSIONS["TBranch"]):
            self.extend(named(branch.name, branch.title, branch.bits) + _FILL + head)
            self.array("TBranchElement", branch.children, self._branch_element)  # fBranches
            self.array("TLeafElement", [branch], self._leaf_element)  # fLeaves
            self.extend(tail)

    def _leaf_element(self, branch: Branch) -> None:
        members = fields(
            fLen=i32(branch.leaf_length),
            fLenType=i32(branch.leaf_item_size),
            fOffset=i32(0),
            fIsRange=u8(False),
            fIsUnsigned=u8(bool(branch.leaf_unsigned)),
        )
        with self.frame(VERSIONS["TLeafElement"]):
            with self.frame(VERSIONS["TLeaf"]):
                self.extend(named(branch.leaf_name, branch.title) + members)
                self.pointer("TLeafElement", self._counter.get(branch), self._leaf_element)
            self.extend(fields(fID=i32(branch.id), fType=i32(branch.streamer_type)))


def _stored_bytes(branch: Branch) -> int:
    return int(np.sum(branch.basket_sizes))
