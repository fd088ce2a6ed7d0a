"""Bad input gets one line, and nothing is lost."""

import importlib.util
import resource
import subprocess
import sys

import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, invoke, refuse, succeed

import taureco
from taureco.rootio.local import LocalBytes

BYTES = EXAMPLE.read_bytes()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b"px,py\n", "not a ROOT file"),
        (BYTES[:200_000], "truncated"),
        (BYTES[:40], "cannot be read"),
    ],
    ids=["missing", "empty", "text", "truncated", "header only"],
)
def test_a_bad_file(content, cause, tmp_path, out):
    source = tmp_path / "bad.root"
    if content is not None:
        source.write_bytes(content)
    line = refuse("run", source, "-o", out)
    assert cause in line
    assert line.count("bad.root") == 1
    assert set(names(tmp_path)) <= {"bad.root"}


def test_a_root_file_that_is_not_edm4hep(tmp_path, out):
    with uproot.recreate(tmp_path / "flat.root") as file:
        file.mktree("events", {"x": "f4"}).extend({"x": np.ones(2, "f4")})
    assert "no ReconstructedParticle" in refuse("run", tmp_path / "flat.root", "-o", out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--particles", "PFOs"], "one of: PandoraPFOs"),
        (
            ["--jets", "SiTracks_Refitted"],
            "no ReconstructedParticle collection 'SiTracks_Refitted'",
        ),
        (["--keep", "Pandorra*"], "no collection like"),
        (["--model", "best.onnx"], "no such model"),
        (["--model", EXAMPLE], "not a usable ONNX model"),
        (["--device", "gpu"], "use auto, cpu, cuda"),
        (["--device", "cuda:99"], "cannot use cuda:99"),
        (["--entries", "5"], "START:STOP"),
        (["--entries", "9:3"], "START:STOP"),
        (["--entries", "40:"], "has 40 events"),
        (["--name", "my taus"], "letters, digits"),
        (["--name", "PandoraPFOs"], "already has"),
        (["--beam-spot", "1,2"], "three sizes"),
        (["--beam-spot", "1,2,0"], "greater than 0"),
    ],
)
def test_a_bad_option(options, cause, out):
    assert cause in refuse("run", EXAMPLE, "-o", out, *options)
    assert names(out.parent) == []


def test_bad_output_names_and_lists(tmp_path, out):
    assert "end in .root" in refuse("run", EXAMPLE, "-o", tmp_path / "taus.csv")
    assert "folder does not exist" in refuse("run", EXAMPLE, "-o", tmp_path / "no/taus.root")
    assert "matches no file" in refuse("run", tmp_path / "*.root", "-o", out)
    (tmp_path / "files.txt").write_text(str(EXAMPLE), "utf-16")
    assert "UTF-8" in refuse("run", tmp_path / "files.txt", "-o", out)


@pytest.mark.parametrize("words", [("--debug", "run", "no.root"), ("run", "no.root", "--debug")])
def test_debug_shows_the_traceback(words, out):
    with pytest.raises(taureco.TaurecoError):
        invoke(*words, "-o", out)


@pytest.mark.parametrize(
    ("words", "extra"),
    [
        (("export", "a.ckpt"), "train"),
        (("simulate", "qq", "-o", "a.root"), "simulate"),
        (("run", "root://host//a.root", "-o", "a.root"), "xrootd"),
        (("run", "https://host/a.root", "-o", "a.root"), "http"),
    ],
)
def test_a_missing_extra_names_its_install_command(words, extra, monkeypatch, tmp_path):
    find = importlib.util.find_spec
    absent = ("torch", "pythia8mc", "fsspec_xrootd", "aiohttp")
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *a: None if name in absent else find(name, *a)
    )
    monkeypatch.chdir(tmp_path)
    assert f'pip install ".[{extra}]"' in refuse(*words)


def test_only_force_replaces_an_output_and_nothing_replaces_the_input(tmp_path, out):
    out.write_text("earlier")
    assert "--force" in refuse("run", EXAMPLE, "-o", out)
    refuse("run", EXAMPLE, tmp_path / "missing.root", "-o", out, "--force")
    assert out.read_text() == "earlier"
    succeed("run", EXAMPLE, "-o", out, "--force")
    written = out.read_bytes()
    (tmp_path / "link.root").symlink_to(out)
    assert "also an input" in refuse(
        "run", out, "-o", tmp_path / "link.root", "--force", "--name", "B"
    )
    assert out.read_bytes() == written


@pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
@pytest.mark.parametrize("seed", range(40))
def test_damaged_bytes_give_a_clean_error_or_a_whole_output(seed, tmp_path, out):
    rng, data = np.random.default_rng(seed), bytearray(BYTES)
    place = rng.integers(*[(4, 400), (0, len(data)), (len(data) - 40_000, len(data))][seed % 3])
    data[place : place + 64] = rng.bytes(64)
    (tmp_path / "damaged.root").write_bytes(data)
    result = invoke("run", tmp_path / "damaged.root", "-o", out)
    if result.exit_code:
        assert result.output.startswith(f"Error: {tmp_path / 'damaged.root'}: ")
        assert names(tmp_path) == ["damaged.root"]
    else:
        assert len(taureco.read(out)) == 40


@pytest.mark.parametrize("threads", [1, 2])
def test_a_read_error_midway_leaves_nothing(threads, out, monkeypatch):
    read, calls = LocalBytes.read, iter(range(10**6))

    def failing(self, spans):
        if next(calls) > 150:
            raise TimeoutError("the server went away")
        return read(self, spans)

    monkeypatch.setattr(LocalBytes, "read", failing)
    line = refuse("run", EXAMPLE, "-o", out, "--chunk-size", 4, "--threads", threads)
    assert f"{EXAMPLE}: cannot be read (the server went away)" in line
    assert names(out.parent) == []


def test_a_full_disk_leaves_the_earlier_output(out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    out.write_text("earlier")
    words = [sys.executable, "-m", "taureco", "run", EXAMPLE, "-o", out, "--force"]
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: {out}: cannot be written")
    assert (names(out.parent), out.read_text()) == ([out.name], "earlier")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", EXAMPLE, "-o", "x.root", "--format", "parquet"], "does not fit --format"),
        (["run", EXAMPLE, "-o", "x.parquet", "--format", "root"], "does not fit --format"),
        (["run", EXAMPLE, "-o", "x.parquet", "--keep", "MCParticles"], "no input collections"),
        (["run", EXAMPLE, "-o", "x.parquet", "--drop", "Typo"], "no collection like 'Typo'"),
        (["run", EXAMPLE, "-o", "x.root", "--jobs", 2], "name a folder"),
        (["run", EXAMPLE, "-o", "x/", "--jobs", 2, "--scheduler", "none"], "leave out --jobs"),
        (["run", EXAMPLE, "-o", "x.root", "--mc-particles", "MCParticles"], "add --truth"),
        (["run", EXAMPLE, "-o", "x.root", "--jets", ""], "--jets: is empty"),
        (["run", EXAMPLE, "-o", "x.root", "--exclude", "auto"], "collection 'auto'"),
        (["run", EXAMPLE, "-o", "memory://x.root"], "must be local"),
        (["simulate", "qq", "-o", "x.parquet"], "end the name in .root"),
    ],
)
def test_no_option_is_ignored(words, cause, tmp_path, monkeypatch):
    if "--drop" in words:
        pytest.importorskip("pyarrow")
    monkeypatch.chdir(tmp_path)
    assert cause in refuse(*words)
    assert names(tmp_path) == []
