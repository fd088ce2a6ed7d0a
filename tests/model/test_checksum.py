import hashlib

import numpy as np
import pytest
from helpers import DATA

from taureco.errors import ModelError
from taureco.model.bundled import BUNDLED
from taureco.model.loading import load_model

DEFAULT = (BUNDLED / "default.onnx").read_bytes()
THRESHOLD_DIGIT = DEFAULT.index(b'"threshold":0.') + 15


@pytest.mark.parametrize(
    "place", [THRESHOLD_DIGIT, -1, *np.linspace(0, len(DEFAULT) - 100, 12, dtype=int)]
)
def test_a_flipped_bit_in_the_bundled_model_is_noticed(place, tmp_path):
    damaged = bytearray(DEFAULT)
    damaged[place] ^= 1
    (tmp_path / "model.onnx").write_bytes(damaged)
    with pytest.raises(ModelError, match="is damaged"):
        load_model(str(tmp_path / "model.onnx"), "cpu")


@pytest.mark.parametrize("path", [BUNDLED / "default.onnx", DATA / "format1.onnx"])
def test_with_a_checksum_or_without_the_digest_is_the_files(path):
    assert load_model(str(path), "cpu").digest == hashlib.sha256(path.read_bytes()).hexdigest()
