import pytest
from helpers import EXAMPLE

import taureco


@pytest.fixture(scope="session")
def every_jet():
    return taureco.Reconstructor(working_point="none", device="cpu", threads=1)


@pytest.fixture(scope="session")
def example_taus(every_jet):
    return every_jet.reconstruct(EXAMPLE)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "taus.root"
