"""What `train` does with a folder that holds something already, and with data it cannot use."""

import json
import shutil

import numpy as np
import pytest
from helpers import DATA, EXAMPLE, MIXED, refuse, succeed

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch

from taureco.errors import ModelError
from taureco.training.checkpoint import HEADER_KEY, load_checkpoint, read_raw, write_raw
from taureco.training.module import TauModule

QUICK = ["--epochs=1", "--batch-size=256", "--threads=1", "--device=cpu"]
TINY = [*QUICK, "--set=network.width=8", "--set=network.layers=1"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def finished(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    succeed("train", dataset, "-o", folder, *TINY)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_a_finished_training_is_left_alone_even_if_its_data_moved(run, dataset, tmp_path):
    moved, written = shutil.copytree(dataset, tmp_path / "moved"), (run / "model.ckpt").stat()
    assert "was trained earlier" in succeed("train", moved, "-o", run, *TINY)
    assert (run / "model.ckpt").stat().st_ino == written.st_ino


@pytest.mark.parametrize("split", ["train", "validation"])
def test_changed_data_are_noticed(split, run, dataset, tmp_path):
    changed, before = shutil.copytree(dataset, tmp_path / dataset.name), contents(run)
    shutil.copy(changed / "test.parquet", changed / f"{split}.parquet")
    assert "on other data" in refuse("train", changed, "-o", run, *TINY)
    assert contents(run) == before


def test_fine_tuning_into_the_same_folder_is_refused(run, dataset):
    before = contents(run)
    assert "another --init" in refuse("train", dataset, "-o", run, "--init", run / "model.ckpt")
    assert contents(run) == before


@pytest.mark.parametrize("name", ["best.ckpt", "last.ckpt", "model.ckpt", "losses.csv"])
def test_the_files_of_others_are_not_replaced(name, dataset, tmp_path):
    shutil.copy(DATA / "format1.ckpt", tmp_path / name)
    before = contents(tmp_path)
    assert "choose another folder" in refuse("train", dataset, "-o", tmp_path, *TINY)
    assert contents(tmp_path) == before


def test_a_run_without_digests_still_resumes(run, dataset):
    (run / "model.ckpt").unlink()
    for path in run.glob("*.ckpt"):
        raw = read_raw(path)
        header = json.loads(raw[HEADER_KEY])
        del header["spec"]["provenance"]["data_sha256"]
        write_raw(raw | {HEADER_KEY: json.dumps(header)}, path)
    assert "epoch" not in succeed("train", dataset, "-o", run, *TINY)
    assert load_checkpoint(run / "model.ckpt").header.spec.working_points


def test_the_best_epoch_is_kept(dataset, tmp_path, monkeypatch):
    seen = []

    def validation_step(self, batch, number):
        if number == 0:
            seen.append(torch.cat([values.flatten() for values in self.network.core.parameters()]))
        for name in (*self.config.outputs.names, "loss"):
            self.log(f"validation_{name}", (3.0, 1.0, 2.0)[self.current_epoch], batch_size=1)

    monkeypatch.setattr(TauModule, "validation_step", validation_step)
    succeed("train", dataset, "-o", tmp_path, *TINY, "--epochs=3")
    kept = load_checkpoint(tmp_path / "model.ckpt").network.core.parameters()
    kept = torch.cat([values.flatten() for values in kept])
    assert [torch.equal(kept, weights) for weights in seen] == [False, True, False]


@pytest.mark.parametrize("pcgrad", ["true", "false"])
def test_a_diverged_training_is_an_error(pcgrad, dataset, tmp_path):
    options = *TINY, "--learning-rate=1e30", f"--set=pcgrad={pcgrad}"
    assert "no longer finite" in refuse("train", dataset, "-o", tmp_path, *options)
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("source", "entries", "cause"),
    [(EXAMPLE, "0:40", "taureco simulate qq"), (MIXED, "24:32", "add a dataset with taus")],
)
def test_one_class_alone_is_refused(source, entries, cause, tmp_path):
    succeed("run", source, "-o", tmp_path / "part.root", "--entries", entries)
    succeed("prepare", tmp_path / "part.root", "-o", tmp_path / "jets", "--validation=0.4", "-j1")
    assert cause in refuse("train", tmp_path / "jets", "-o", tmp_path / "run", "--init=default")


def test_fine_tuning_moves_the_thresholds_only_when_asked(dataset, tmp_path):
    def points(path):
        return load_checkpoint(path).header.spec.working_points

    command = "train", dataset, "-o", tmp_path, "--init=default", *QUICK, "--learning-rate=1e-5"
    succeed(*command)
    for name, point in points("default").items():
        assert points(tmp_path / "model.ckpt")[name].threshold == point.threshold
    assert "delete it" in refuse(*command, "--new-working-points")
    (tmp_path / "model.ckpt").unlink()
    succeed(*command, "--new-working-points")
    tight = points(tmp_path / "model.ckpt")["tight"]
    assert tight.threshold != points("default")["tight"].threshold
    assert tight.efficiency == pytest.approx(0.6, abs=0.04)


def test_options_that_would_be_ignored_are_refused(dataset, tmp_path):
    command = "train", dataset, "-o", tmp_path
    assert "give --init" in refuse(*command, "--new-working-points")
    prior = "--set=score_prior.leptons=0.3"
    released = "train", DATA / "format1.parquet", "-o", tmp_path, "--init", DATA / "format1.ckpt"
    assert "add --new-working" in refuse(*released, prior)
    assert "no effect with finds_own" in refuse(*command, prior)
    assert "given twice" in refuse(*command, dataset)
    assert "name them once" in refuse(*command, "--set=data=[{path: other}]")
    unused = f"--set=data=[{{path: {dataset}, calibrate_on: false}}]"
    assert "calibrate_on" in refuse("train", "-o", tmp_path, unused)


def test_a_flipped_bit_never_changes_a_checkpoint(finished, tmp_path):
    content, whole = (finished / "model.ckpt").read_bytes(), read_raw(finished / "model.ckpt")
    rng, refused = np.random.default_rng(0), 0
    folder_flag = content.rindex(b"PK\x01\x02", 0, content.rindex(b"/data/1")) + 38
    for place, bit in [(folder_flag, 4), *rng.integers((len(content), 8), size=(40, 2)).tolist()]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << bit
        (tmp_path / "damaged.ckpt").write_bytes(damaged)
        try:
            found = read_raw(tmp_path / "damaged.ckpt")
        except ModelError:
            refused += 1
        else:  # the bit was in padding
            assert found[HEADER_KEY] == whole[HEADER_KEY]
            torch.testing.assert_close(found["state_dict"], whole["state_dict"], rtol=0, atol=0)
    assert refused > 30


@pytest.mark.parametrize("header", ['{"config": ', "{}", "[]", 5, '{"format_version": "1"}'])
def test_a_damaged_header(header, finished, tmp_path):
    write_raw(read_raw(finished / "model.ckpt") | {HEADER_KEY: header}, tmp_path / "bad.ckpt")
    assert "header is damaged" in refuse("export", tmp_path / "bad.ckpt")
