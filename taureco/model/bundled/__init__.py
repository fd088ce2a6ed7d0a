"""The models that come with taureco: an ONNX file, or the spec alone if there is no network."""

from pathlib import Path

BUNDLED = Path(__file__).parent
NAMED_MODELS = {"default": "default.onnx"} | {n: f"{n}.json" for n in ("hps", "baseline", "qkappa")}
