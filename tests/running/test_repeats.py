"""No event is read twice, and no input or earlier result is lost."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import EXAMPLE, MIXED, assert_same_taus, invoke, refuse, succeed

import taureco

pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
QUICK = ("--model", "baseline")


@pytest.fixture(autouse=True)
def _two_inputs(tmp_path, monkeypatch):
    """a/x.root has 40 events, and b/x.root 32."""
    monkeypatch.chdir(tmp_path)
    for folder, source in (("a", EXAMPLE), ("b", MIXED)):
        Path(folder).mkdir()
        shutil.copy(source, f"{folder}/x.root")


def run(*words):
    return succeed("run", *words, *QUICK)


def sizes(pattern):
    return sorted(len(taureco.read(path)) for path in Path().glob(pattern))


@pytest.mark.parametrize(
    "again", ["a/x.root", "*/x.root", "b/../a/./x.root", "file://{}/a/x.root", "soft", "hard"]
)
def test_a_file_that_is_named_twice_is_read_once(again):
    Path("soft").symlink_to("a/x.root")
    os.link("a/x.root", "hard")
    inputs = ["a/x.root", "b/x.root", again.format(Path.cwd())]
    with pytest.warns(taureco.TaurecoWarning, match="read only once"):
        assert taureco.run(inputs, "taus.root", model="baseline").events == 72


def test_so_it_is_in_a_folder_and_in_memory():
    assert "2 written" in run("a/x.root", "*/x.root", "-o", "out/")
    assert len(taureco.Reconstructor("baseline").reconstruct(["a/x.root", "[ab]/x.root"])) == 72
    assert len(taureco.read(["out/*.root", "out/x*"])) == 72


def test_prepare_takes_no_event_twice():
    pytest.importorskip("pyarrow")
    once = succeed("prepare", "a/x.root", "-o", "jets", "-j", 1)
    run("a/x.root", "-o", "a/taus.root")
    assert succeed("prepare", "a/x.root", "a/*.root", "-o", "jets", "-j", 1, "--force") == once


def test_evaluate_counts_no_event_twice(dataset):
    pytest.importorskip("matplotlib")
    run("a/x.root", "-o", "a/taus.root")
    succeed("evaluate", "a/*.root", dataset, "-o", "report", *QUICK)
    measured = json.loads(Path("report/metrics.json").read_text())
    assert measured["samples"]["signal"] == ["a/x.root", str(dataset)]


@pytest.mark.parametrize(
    "runs",
    [
        ["a/x.root", "[ab]/x.root"],
        ["[ab]/x.root", "b/x.root"],
        ["a/x.root", "b/x.root"],
        ["b/x.root", "a/x.root", "[ab]/x.root"],
    ],
)
def test_an_input_has_one_output_whatever_else_is_in_the_run(runs):
    for inputs in runs:
        run(inputs, "-o", "out/")
    assert sizes("out/*") == [32, 40]


def test_an_input_that_has_moved_keeps_its_output():
    run("[ab]/x.root", "-o", "out/")
    Path("a").rename("c")
    assert "0 written, 2 up to date" in run("[bc]/x.root", "-o", "out/")


@pytest.mark.parametrize("earlier", ["a/", "a/joined.root", "a/taus.parquet"])
def test_a_glob_leaves_out_the_earlier_outputs_beside_its_inputs(earlier):
    if earlier.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    run("a/*", "-o", earlier)
    assert run("a/*", "-o", "taus.root", "--name", "Other").startswith("40 events")
    assert "1 written" in run("a/*", "-o", "out/", "--name", "Other")


def test_the_same_command_can_be_run_again():
    for _ in range(2):
        assert run("a/*.root", "-o", "a/taus.root", "--force").startswith("40 events")


def test_the_output_of_an_input_that_was_produced_anew_is_no_input():
    run("a/*.root", "-o", "a/")
    shutil.copy(MIXED, "a/x.root")
    assert "1 written, 0 up to date, 0 failed" in run("a/*.root", "-o", "a/", "--force")
    assert sizes("a/*.taus.root") == [32]


def test_files_that_share_some_events_are_refused_but_parts_of_one_are_joined():
    run("[ab]/x.root", "-o", "both.root")
    assert "also in a/x.root" in refuse("run", "a/x.root", "both.root", "-o", "o.root")
    for name, entries in (("first", ":25"), ("second", "25:"), ("late", "20:")):
        run("a/x.root", "-o", f"{name}.root", "--entries", entries)
    assert len(taureco.read(["first.root", "second.root"])) == 40
    with pytest.raises(
        taureco.InputError, match=r"late\.root: holds events that are also in first"
    ):
        taureco.read(["first.root", "late.root"])


@pytest.mark.parametrize(
    "given", ["file://{}/a/x.root", "simplecache::file://{}/a/x.root", "~/a/x.root", "hard.root"]
)
def test_force_does_not_replace_an_input_under_another_name(given, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    os.link("a/x.root", "hard.root")
    assert "also an input" in refuse("run", given.format(tmp_path), "-o", "a/x.root", "--force")
    assert Path("a/x.root").read_bytes() == EXAMPLE.read_bytes()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_output_in_a_folder_that_links_to_another_input_is_not_written(link):
    Path("b/x.root").rename("b/y.root")
    Path("out").mkdir()
    link(Path("b/y.root").absolute(), "out/x.taus.root")
    result = invoke("run", "a/x.root", "b/y.root", "-o", "out/", "--force", *QUICK)
    assert result.exit_code == 1
    assert "also an input" in result.output
    assert Path("b/y.root").read_bytes() == MIXED.read_bytes()


@pytest.mark.parametrize("output", ["a/", "a/x.taus.root"])
def test_force_does_not_throw_away_taus_of_another_name(output):
    run("a/*.root", "-o", output)
    earlier = taureco.read("a/x.taus.root")
    result = invoke("run", "a/*.root", "-o", output, "--name", "Other", "--force", *QUICK)
    assert result.exit_code == 1
    assert "holds the taus named Taus" in result.output
    assert_same_taus(taureco.read("a/x.taus.root"), earlier, 0)
