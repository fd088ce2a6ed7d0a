"""A run that is stopped from outside leaves no half-written file and no process behind."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from helpers import EXAMPLE, MIXED

# Workers import the main script too, so every process stops in the middle of its output.
STALLING = """
import os, signal, sys, time
import taureco
from taureco.cli.main import main
from taureco.pipeline import Pipeline

def stall(*_):
    open(f"{os.getpid()}.stalled", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    return process(*_)

process, Pipeline.process = Pipeline.process, stall
if __name__ == "__main__":
    # A test runner in the background passes on that it ignores these.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    CALL
"""


@contextmanager
def stalled(folder, *words, call="main()", processes=1):
    (folder / "job.py").write_text(STALLING.replace("CALL", call))
    command = [sys.executable, "job.py", *words]
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, start_new_session=True
    ) as job:
        try:
            while len(list(folder.glob("*.stalled"))) < processes:
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.01)
            assert len(partial_files(folder)) == processes
            yield job
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


def partial_files(folder):
    return list(folder.rglob(".*.partial"))


def last_words(job):
    """The pipe closes only when the workers have ended too."""
    text = b""
    while select.select([job.stderr], [], [], 60)[0]:
        if not (more := job.stderr.read1()):
            return text
        text += more
    raise AssertionError("a process is still alive")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_killed_run_leaves_the_earlier_output(number, tmp_path, out):
    out.write_text("earlier")
    with stalled(tmp_path, "run", EXAMPLE, "-o", out, "--force") as job:
        job.send_signal(number)
        assert b"Traceback" not in last_words(job)
        assert job.wait() != 0
    assert out.read_text() == "earlier"
    assert len(partial_files(tmp_path)) == (number == signal.SIGKILL)


def test_a_script_cleans_up_too(tmp_path):
    with stalled(tmp_path, EXAMPLE, call="taureco.run(sys.argv[1], 'taus.root')") as job:
        job.send_signal(signal.SIGTERM)
        assert job.wait() == -signal.SIGTERM
    assert partial_files(tmp_path) == []


def test_a_run_under_nohup_survives_a_hangup(tmp_path, out):
    call = "signal.signal(signal.SIGHUP, signal.SIG_IGN); main()"
    with stalled(tmp_path, "run", EXAMPLE, "-o", out, call=call) as job:
        job.send_signal(signal.SIGHUP)
        (tmp_path / "go").touch()
        assert job.wait() == 0
    assert out.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(number, tmp_path):
    with stalled(tmp_path, "run", EXAMPLE, MIXED, "-o", "out/", "-j", "2", processes=2) as job:
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(job.pid, number)
        assert b"Traceback" not in last_words(job)
    assert list((tmp_path / "out").iterdir()) == []
