import pytest
from helpers import EXAMPLE, prepare_examples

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


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    pytest.importorskip("pyarrow")
    folder = tmp_path_factory.mktemp("data") / "jets"
    prepare_examples(folder, jobs=1)
    return folder
