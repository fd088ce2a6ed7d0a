"""Files on a server: few requests, the same output, and lost connections."""

import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, RNTUPLE, assert_same_taus, needs_rntuple, refuse
from slow_server import serving

import taureco
from taureco.rootio import remote

pytest.importorskip("aiohttp", reason="the http extra is not installed")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(remote, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(remote, "_PAUSES_ON_OPENING", (0,))


@pytest.fixture
def small_blocks(monkeypatch):
    """So that the example is to them as a large file is to the real ones."""
    sizes = {"_BLOCK_BYTES": 512, "_TAIL_BYTES": 8000, "_BYTES_PER_STAGE": 60_000}
    for name, value in sizes.items():
        monkeypatch.setattr(remote, name, value)


def assert_same_output(found, source, tmp_path):
    taureco.run(source, expected := tmp_path / "local.root")
    assert_same_taus(taureco.read(found), taureco.read(expected))
    one, other = (
        uproot.open(p)["events/MCParticles.momentum.x"].array() for p in (found, expected)
    )
    assert one.tolist() == other.tolist()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("source", [EXAMPLE, pytest.param(RNTUPLE, marks=needs_rntuple)])
def test_baskets_are_fetched_together_and_once(source, threads, small_blocks, tmp_path, out):
    with serving(source.parent) as server:
        taureco.run(server.url + source.name, out, chunk_size=3, threads=threads)
    assert_same_output(out, source, tmp_path)
    assert sum(stop - start for start, stop in server.requests) <= source.stat().st_size
    if source == EXAMPLE:
        branches = uproot.open(source)["events"].values()
        assert len(server.requests) < sum(branch.num_baskets for branch in branches) / 4


def test_what_is_dropped_is_not_fetched(small_blocks, out):
    with serving(EXAMPLE.parent) as server:
        taureco.run(server.url + EXAMPLE.name, out, drop="*")
    assert sum(stop - start for start, stop in server.requests) < 0.8 * EXAMPLE.stat().st_size


def test_the_blocks_that_are_kept_are_limited(small_blocks, monkeypatch):
    monkeypatch.setattr(remote, "_KEPT_BLOCKS", 10)
    whole, spans = np.fromfile(EXAMPLE, np.uint8), [(n * 997, 1500) for n in range(200)][::-1]
    with serving(EXAMPLE.parent) as server:
        file = remote.RemoteBytes(server.url + EXAMPLE.name)
        for (start, size), data in zip(spans, file.read(spans), strict=True):
            assert data.tobytes() == whole[start : start + size].tobytes()
        assert len(file._requests) <= 10 + remote._BLOCKS_PER_REQUEST
        file.close()


def test_a_dropped_connection_is_retried(small_blocks, tmp_path, out):
    with serving(EXAMPLE.parent, drops=lambda number: number in (1, 2, 12, 20)) as server:
        taureco.run(server.url + EXAMPLE.name, out)
    assert len(server.requests) > 20
    assert_same_output(out, EXAMPLE, tmp_path)


@pytest.mark.parametrize(
    ("name", "faults", "cause"),
    [
        (EXAMPLE.name, {"drops": lambda number: number > 12}, "complete and within reach"),
        (EXAMPLE.name, {"knows_ranges": False}, "cannot send parts of a file; download it first"),
        ("absent.root", {}, "no such file, or its server does not answer"),
    ],
)
def test_a_server_that_fails_for_good_is_one_line_and_no_file(
    name, faults, cause, small_blocks, out
):
    with serving(EXAMPLE.parent, **faults) as server:
        line = refuse("run", server.url + name, "-o", out)
    assert line.startswith(f"Error: {server.url}{name}: ")
    assert cause in line
    assert list(out.parent.iterdir()) == []
