"""Models: the spec, inference through onnxruntime, and the bundled ones."""
