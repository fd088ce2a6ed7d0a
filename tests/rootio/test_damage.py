"""A flipped bit never comes back as a wrong value, and a bug is not blamed on the file."""

import numpy as np
import pytest
import uproot
from current_files import BASELINE, current_file
from helpers import EXAMPLE

import taureco
from taureco.edm4hep.source import stores
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write import frames_copy
from taureco.rootio import stored
from taureco.rootio.binary import string

BRANCH = "Taus.momentum.x"


def flipped(source, target, bit):
    data = bytearray(source.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    target.write_bytes(data)
    return target


def basket_bits(path, is_compressed):
    """Where the key of the first basket starts, where its payload does, and where that ends."""
    branch = uproot.open(path)["events"][BRANCH]
    key = branch.basket_key(0)
    assert key.is_compressed == is_compressed
    return [8 * (key.fSeekKey + size) for size in (0, key.fKeylen, key.fNbytes)]


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "taus.root"
    taureco.run(EXAMPLE, path, drop="*", **BASELINE)
    return path


@pytest.fixture(scope="module")
def tiny_output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    taureco.run(current_file(folder / "in.root"), folder / "taus.root", **BASELINE)
    return folder / "taus.root"


@pytest.mark.parametrize("fixture", ["output", "tiny_output"])
def test_no_bit_of_a_basket_changes_its_values_unnoticed(fixture, request, monkeypatch):
    path = request.getfixturevalue(fixture)
    start, payload, end = basket_bits(path, is_compressed=fixture == "output")
    with EventFile(path) as file:
        column = file.store.children("Taus")["momentum.x"]
        sound = [part.tobytes() for part in column.entries(0, file.size)]
        record, noticed = file.directory.read(start // 8, (end - start) // 8), []
        for bit in range(end - start):
            damaged = record.copy()
            damaged[bit // 8] ^= 1 << bit % 8
            monkeypatch.setattr(file.directory, "read_each", lambda *_, damaged=damaged: [damaged])
            try:
                with file.reading():
                    assert [part.tobytes() for part in column.entries(0, file.size)] == sound, bit
            except taureco.TaurecoError:
                noticed.append(start + bit)
    assert sum(bit >= payload for bit in noticed) > 0.95 * (end - payload)


def test_read_verify_and_uproot_all_notice(output, tmp_path):
    _, payload, end = basket_bits(output, is_compressed=True)
    with EventFile(output) as file:
        file.verify()
    for bit in np.linspace(payload + 8 * 40, end - 1, 3, dtype=int):
        damaged = flipped(output, tmp_path / "damaged.root", bit)
        with pytest.raises(taureco.TaurecoError, match=r"damaged\.root: .* it is damaged"):
            taureco.read(damaged)
        with pytest.raises(taureco.TaurecoError, match="it is damaged"), EventFile(damaged) as file:
            file.verify()
        with pytest.raises(Exception, match=r"checksum|orrupt"):
            uproot.open(damaged)["events"][BRANCH].array()


def test_verify_reads_what_no_run_needs(output, tmp_path):
    file = uproot.open(output).file
    damaged = flipped(
        output, tmp_path / "damaged.root", 8 * (file.fSeekInfo + file.fNbytesInfo) - 1
    )
    assert len(taureco.read(damaged)) == 40
    with pytest.raises(taureco.TaurecoError, match="it is damaged"), EventFile(damaged) as opened:
        opened.verify()


def test_verify_notices_a_changed_name_in_the_list_of_keys(output, tmp_path):
    name = output.read_bytes().rindex(string("podio_metadata")) + 1
    damaged = flipped(output, tmp_path / "damaged.root", 8 * name)
    with pytest.raises(taureco.TaurecoError, match="it is damaged"), EventFile(damaged) as opened:
        opened.verify()


def test_a_flip_in_the_index_is_noticed_or_harmless(tiny_output, tmp_path):
    """The header and the directory, and the trees' records and the list of keys at the end."""
    sound, size = taureco.read(tiny_output).tolist(), tiny_output.stat().st_size
    first_tree = uproot.open(tiny_output).key("events").fSeekKey
    rng = np.random.default_rng(0)
    for start, stop in ((0, 220), (first_tree, size), (size - 400, size)):
        for bit in rng.integers(8 * start, 8 * stop, 8):
            try:
                found = taureco.read(flipped(tiny_output, tmp_path / "damaged.root", bit))
            except taureco.TaurecoError:
                continue
            assert repr(found.tolist()) == repr(sound), bit


@pytest.mark.parametrize(
    ("module", "function"),
    [(stored, "decode_basket"), (stores, "offsets_of"), (frames_copy, "plan_copy")],
)
@pytest.mark.parametrize("bug", [KeyError, ValueError])
def test_a_bug_of_ours_is_not_called_damage(module, function, bug, out, monkeypatch):
    def broken(*_):
        raise bug("ours")

    monkeypatch.setattr(module, function, broken)
    with pytest.raises(bug, match="ours"):
        taureco.run(EXAMPLE, out, **BASELINE)
