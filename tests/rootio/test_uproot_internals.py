"""If a test here fails after an upgrade of uproot, adapt taureco/rootio/uproot_internals.py."""

import inspect
import re

import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, REPOSITORY, python

from taureco.rootio import compression, uproot_internals


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("decompress", "chunk cursor context compressed_bytes uncompressed_bytes"),
        ("Chunk", "source start stop future"),
        ("Cursor", "index"),
        ("TrivialFuture", "result"),
    ],
)
def test_uproots_inner_functions_take_what_they_are_given(name, parameters):
    found = list(inspect.signature(getattr(uproot_internals, name)).parameters)
    assert found[: len(parameters.split())] == parameters.split(), __doc__


@pytest.mark.parametrize("size", [1000, 2**24 + 1000])
def test_uproot_reads_our_blocks_and_verifies_their_checksum(size):
    plain = (bytes(range(100)) * (size // 100 + 1))[:size]
    blocks = np.frombuffer(compression.compressed(plain), np.uint8).copy()
    assert len(blocks) < size / 2
    for decompressed in (uproot_internals.decompressed, compression.plain_bytes):
        assert decompressed(blocks, size).tobytes() == plain, __doc__
    blocks[-1] ^= 1
    for decompressed in (uproot_internals.decompressed, compression.plain_bytes):
        with pytest.raises(Exception, match="checksum"):
            decompressed(blocks, size)


def test_uproot_reads_through_our_source():
    data = np.fromfile(EXAMPLE, np.uint8)
    options = {"size": len(data), "read": lambda start, size: data[start : start + size]}
    with uproot.ReadOnlyFile("nowhere", handler=uproot_internals.ReadThrough, **options) as file:
        assert file.root_directory["events"].num_entries == 40, __doc__


def test_no_other_module_reaches_into_uproot():
    inner = re.compile(r"\buproot\.(source|compression|models|writing|_[a-z]\w*)\b")
    users = [p.name for p in (REPOSITORY / "taureco").rglob("*.py") if inner.search(p.read_text())]
    assert users == ["uproot_internals.py"]


def test_a_run_leaves_uproots_choice_of_zlib_alone(out):
    python(
        "-c",
        "import sys, uproot; before = uproot.ZLIB.library; import taureco;"
        "taureco.run(*sys.argv[1:], entries=':2'); assert uproot.ZLIB.library == before",
        EXAMPLE,
        out,
    )
