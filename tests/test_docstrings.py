"""The examples in the public docstrings run as they are shown."""

import doctest

import pytest
from helpers import REPOSITORY

import taureco


@pytest.mark.parametrize("name", ["Reconstructor", "read", "run", "run_many"])
def test_the_examples(name, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(verbose=False)
    for example in doctest.DocTestFinder().find(getattr(taureco, name), globs={}):
        runner.run(example)
    assert runner.tries > 0
    assert runner.failures == 0
