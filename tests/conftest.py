import pytest
from helpers import EXAMPLE, MIXED, ZH, succeed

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
    succeed(
        "prepare",
        EXAMPLE,
        MIXED,
        ZH,
        "-o",
        folder,
        "--halo",
        0.75,
        "--validation",
        0.3,
        "--test",
        0.2,
        "-j",
        1,
    )
    return folder
