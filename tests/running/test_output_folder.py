import multiprocessing
import os
import signal
import threading
import time

import pytest
import uproot
from helpers import EXAMPLE, MIXED, ZH, assert_same_taus, invoke, succeed

import taureco

pytestmark = pytest.mark.filterwarnings("ignore:.*(a copy of another input|got no output)")
SLOW = {"chunk_size": 1, "working_point": "none"}


def copies(folder, count):
    for number in range(count):
        (folder / f"{number}.root").write_bytes(EXAMPLE.read_bytes())
    return sorted(folder.glob("*.root"))


def kill_while_writing(folder, pids):
    def watch():
        deadline = time.monotonic() + 120
        while not list(folder.glob(".*.partial")) and time.monotonic() < deadline:
            time.sleep(0.002)
        for pid in pids():
            os.kill(pid, signal.SIGKILL)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread


def test_a_bad_file_costs_only_itself_and_is_named(tmp_path):
    (tmp_path / "bad.root").write_text("no")
    result = invoke("run", EXAMPLE, tmp_path / "bad.root", ZH, "-o", tmp_path / "out", "--jobs", 2)
    assert result.exit_code == 1
    assert "bad.root: is not a ROOT file" in result.output
    assert "2 written, 0 up to date, 1 failed" in result.output
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "events.taus.root",
        "zh.taus.root",
    ]


@pytest.mark.parametrize("file_format", ["root", "parquet"])
def test_a_rerun_skips_only_what_is_up_to_date(file_format, tmp_path):
    if file_format == "parquet":
        pytest.importorskip("pyarrow")
    paths, folder = copies(tmp_path, 2), tmp_path / "out"

    def counts(**options):
        campaign = taureco.run_many(paths, folder, file_format=file_format, **options)
        return len(campaign.written), len(campaign.skipped), len(campaign.failed)

    assert counts() == (2, 0, 0)
    assert counts(threads=2) == (0, 2, 0)
    for change in (
        {"model": "hps"},
        {"working_point": "tight"},
        {"drop": "MC*"},
        {"entries": "5:45"},
    ):
        assert counts(**change) == (0, 0, 2)
    paths[0].write_bytes(MIXED.read_bytes())
    assert counts() == (0, 1, 1)
    assert counts(force=True) == (1, 1, 0)
    assert len(taureco.read(folder / f"0.taus.{file_format}")) == 32


def test_inputs_of_one_name_get_an_output_each(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        copies(tmp_path / name, 1)
    assert "2 written" in succeed("run", tmp_path / "[ab]/0.root", "-o", f"{tmp_path}/out/")
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_killed_workers_cost_only_their_files(tmp_path):
    paths, folder = copies(tmp_path, 6), tmp_path / "out"
    killer = kill_while_writing(folder, lambda: [p.pid for p in multiprocessing.active_children()])
    campaign = taureco.run_many(paths, folder, jobs=2, **SLOW)
    killer.join()
    assert set(campaign.failed.values()) == {"its worker was killed; run again to retry"}
    assert len(campaign.written) == 6 - len(campaign.failed) >= 4
    assert len(taureco.run_many(paths, folder, **SLOW).written) == len(campaign.failed)


def test_dask_survives_a_killed_worker_and_a_bad_file(tmp_path, example_taus):
    distributed = pytest.importorskip("distributed")
    paths, folder = copies(tmp_path, 4), tmp_path / "out"
    paths[0].write_text("no")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        before = [nanny.pid for nanny in cluster.workers.values()]
        killer = kill_while_writing(folder, lambda: before)
        campaign = taureco.run_many(paths, folder, scheduler=cluster.scheduler_address, **SLOW)
        killer.join()
        assert not {nanny.pid for nanny in cluster.workers.values()} & set(before)
    assert list(campaign.failed) == [str(paths[0])]
    for number in (1, 2, 3):
        assert_same_taus(taureco.read(folder / f"{number}.taus.root"), example_taus)


def last_data_byte(path, name):
    """Of a branch's first basket, or of the first column in a Parquet field."""
    if path.suffix == ".root":
        branch = uproot.open(path)["events"][name]
        return branch.member("fBasketSeek")[0] + branch.member("fBasketBytes")[0] - 1
    group = pytest.importorskip("pyarrow.parquet").read_metadata(path).row_group(0)
    columns = map(group.column, range(group.num_columns))
    column = next(c for c in columns if c.path_in_schema.startswith(name))
    return column.data_page_offset + column.total_compressed_size - 1


@pytest.mark.parametrize(
    ("file_format", "flipped"),
    [
        ("root", "TauID.likelihood"),
        ("root", "MCParticles.PDG"),
        ("root", None),
        ("parquet", "taus"),
        ("parquet", "leptons"),
        ("parquet", None),
    ],
)
def test_force_redoes_a_damaged_output(file_format, flipped, tmp_path):
    if file_format == "parquet":
        pytest.importorskip("pyarrow")
    words = "run", EXAMPLE, "-o", tmp_path, "--format", file_format
    succeed(*words)
    (output,) = tmp_path.iterdir()
    expected, data = taureco.read(output), bytearray(output.read_bytes())
    if flipped:
        data[last_data_byte(output, flipped)] ^= 1
    output.write_bytes(data if flipped else data[:1000])
    assert "is damaged" in invoke(*words).output
    assert "1 written" in succeed(*words, "--force")
    assert_same_taus(taureco.read(output), expected, 0)
    assert list(tmp_path.iterdir()) == [output]


def test_entries_count_across_the_inputs(tmp_path):
    succeed("run", ZH, EXAMPLE, MIXED, "-o", tmp_path, "--entries", "35:75")
    sizes = {path.name: len(taureco.read(path)) for path in tmp_path.iterdir()}
    assert sizes == {"events.taus.root": 35, "cld_mixed.taus.root": 5}
    expected = taureco.Reconstructor().reconstruct(EXAMPLE)[5:]
    assert_same_taus(taureco.read(tmp_path / "events.taus.root"), expected)
