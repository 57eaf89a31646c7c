"""The sparse convolution backends, and their selection by device and dtype.

Each module has `convolve_features(features (N, Cin), weights (K, Cin, Cout), kernel_map) -> (M, Cout)`, with gradients.
"""

import importlib
import importlib.util
import os
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from vg3d_ros.sparse.voxels import KernelMap

Backend = Literal["reference", "numba", "spconv", "triton"]
_backend_override: ContextVar[Backend | None] = ContextVar("backend", default=None)
_MIN_POINTWISE_ROWS = 1000
_MIN_POINTWISE_OUT_CHANNELS = 16


@contextmanager
def use_backend(backend: Backend) -> Iterator[None]:
    token = _backend_override.set(backend)
    try:
        yield
    finally:
        _backend_override.reset(token)


@cache
def select_default_backend(device_type: str, dtype: torch.dtype) -> Backend:
    if device_type == "cpu" and dtype == torch.float32:
        return "numba"
    if device_type == "cuda" and dtype != torch.float64 and is_triton_usable():  # its kernels accumulate in float32
        return "triton"
    if device_type == "cuda" and dtype in (torch.float32, torch.float16) and importlib.util.find_spec("spconv"):
        from spconv.cppconstants import CPU_ONLY_BUILD

        if not CPU_ONLY_BUILD:
            return "spconv"
    return "reference"


def is_triton_usable() -> bool:
    """Whether Triton is installed and can build its launcher, which needs a C compiler and Python's headers."""
    has_compiler = any(shutil.which(name) for name in (os.environ.get("CC", "gcc"), "clang"))
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    return has_compiler and has_headers and importlib.util.find_spec("triton") is not None


def _select_backend(features: Tensor) -> Backend:
    return _backend_override.get() or select_default_backend(features.device.type, features.dtype)


def convolve_features(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    device_type = features.device.type
    if torch.is_autocast_enabled(device_type) and _select_backend(features) != "numba":  # Numba's does its own casts.
        features = features.to(torch.get_autocast_dtype(device_type))
        weights = weights.to(features.dtype)
    backend_module = importlib.import_module(f"{__name__}.{_select_backend(features)}")
    return backend_module.convolve_features(features, weights, kernel_map)


def multiply_pointwise(features: Tensor, weight: Tensor) -> Tensor:
    """Returns features @ weight. For many short rows, the Numba kernel is three times as fast on AMD processors."""
    is_small = len(features) < _MIN_POINTWISE_ROWS or weight.shape[1] < _MIN_POINTWISE_OUT_CHANNELS
    if _select_backend(features) != "numba" or is_small:
        return features @ weight
    return importlib.import_module(f"{__name__}.numba").multiply_pointwise(features, weight)
