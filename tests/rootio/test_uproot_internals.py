"""If a test here fails after an upgrade of uproot, adapt taureco/rootio/uproot_internals.py."""

import inspect
import re

import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, REPOSITORY, python

from taureco.rootio import uproot_internals


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("compress", "data compression"),
        ("decompress", "chunk cursor context compressed_bytes uncompressed_bytes"),
        ("Chunk", "source start stop future"),
        ("Cursor", "index"),
        ("TrivialFuture", "result"),
    ],
)
def test_uproots_inner_functions_take_what_they_are_given(name, parameters):
    found = list(inspect.signature(getattr(uproot_internals, name)).parameters)
    assert found[: len(parameters.split())] == parameters.split(), __doc__


def test_uproot_compresses_through_our_subclass_and_verifies_its_checksum():
    plain = bytes(range(100)) * 10
    block = np.frombuffer(uproot_internals.compressed(plain), np.uint8).copy()
    assert uproot_internals.decompressed(block, len(plain)).tobytes() == plain, __doc__
    block[-1] ^= 1
    with pytest.raises(Exception, match="checksum"):
        uproot_internals.decompressed(block, len(plain))


def test_uproot_reads_through_our_source():
    with uproot.ReadOnlyFile(str(EXAMPLE), handler=uproot_internals.LocalSource) as file:
        assert file.root_directory["events"].num_entries == 40, __doc__
        assert uproot_internals.fetched(file.source, 1, 3).tobytes() == b"oot", __doc__
    assert file.closed, __doc__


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
