"""Whether onnxruntime can really use a GPU here."""

import ctypes
from importlib import metadata

import onnxruntime

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def installed_wheels() -> dict[str, str]:
    found: dict[str, str] = {}
    for name in ("onnxruntime", "onnxruntime-gpu"):
        for distribution in metadata.distributions(name=name):
            found.setdefault(name, distribution.version)
    return found


def wheel_clash() -> str | None:
    if len(installed_wheels()) < 2:
        return None
    return (
        "onnxruntime and onnxruntime-gpu are both installed, and one hides the other; "
        "uninstall both, then install one"
    )


def gpu_count() -> int:
    """Asked of the driver, which is far quicker than letting onnxruntime try and fail."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


def gpu_obstacle(number: int) -> str | None:
    """Why that GPU cannot be used, as far as can be told without trying."""
    if (count := gpu_count()) <= number:
        return f"the NVIDIA driver shows {count} GPUs; use --device cpu"
    if CUDA not in onnxruntime.get_available_providers():
        return wheel_clash() or "this onnxruntime is built without CUDA; install onnxruntime-gpu"
    return None
