"""A file's chunks go to forked processes, and what comes back is what one thread makes."""

import os
import signal
import sys
import threading

import pyarrow.parquet
import pytest
import uproot
from helpers import MIXED, python
from old_files import old_file

from taureco.core.parallel import can_fork

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
# pytest's own process may have threads by now, so the runs get a fresh one.
RUN = """
import os, sys, warnings, taureco
from taureco.pipeline import Pipeline
source, output, file_format = sys.argv[1:]
process, parent = Pipeline.process, os.getpid()
def watched(*arguments):
    if os.getpid() != parent:
        {in_a_fork}
    return process(*arguments)
Pipeline.process = watched
for threads in (1, 3):
    try:
        taureco.run(source, f"{{threads}}{{output}}", file_format=file_format, threads=threads,
                    chunk_size=1 if "old" in source else 7, truth=True, warn=False)
    except taureco.TaurecoError as error:
        print(error)
"""


def contents(path):
    if path.suffix == ".parquet":
        return repr(pyarrow.parquet.read_table(path).to_pylist())
    leaves = [b for b in uproot.open(path)["events"].values() if b.num_baskets]
    return {b.name: [b.basket(n).data.tobytes() for n in range(b.num_baskets)] for b in leaves}


@pytest.mark.parametrize(
    ("is_old", "file_format"),
    [(False, "root"), (True, "root"), (False, "flat"), (False, "parquet")],
)
def test_forks_write_what_one_thread_does(is_old, file_format, tmp_path):
    source = old_file(tmp_path / "old.root", "before frames") if is_old else MIXED
    name = ".parquet" if file_format == "parquet" else ".root"
    script = RUN.format(in_a_fork="os.write(1, b'forked ')")
    assert set(python("-c", script, source, name, file_format, cwd=tmp_path).split()) == {"forked"}
    assert contents(tmp_path / f"3{name}") == contents(tmp_path / f"1{name}")


def test_a_killed_fork_is_an_error_and_leaves_no_file(tmp_path):
    script = RUN.format(in_a_fork=f"os.kill(os.getpid(), {signal.SIGKILL:d})")
    assert "a worker was killed" in python("-c", script, MIXED, ".root", "root", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["1.root"]  # noqa: PTH208


def test_a_process_with_other_threads_is_not_forked():
    answers = []
    thread = threading.Thread(target=lambda: answers.append(can_fork()))
    thread.start()
    thread.join()
    assert answers == [False]
