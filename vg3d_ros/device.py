"""Selects the torch device."""

import logging
import os
from pathlib import Path

import torch

from vg3d_ros.errors import InputError

# Device nodes of a discrete NVIDIA GPU and of a Jetson's integrated one.
GPU_DEVICE_NODES = ("nvidia[0-9]*", "nvgpu", "nvhost-gpu")


def select_device(name: str) -> torch.device:
    """Returns the named device after running a kernel on it. Only "auto" falls back from CUDA to the CPU."""
    try:
        device = torch.device("cuda" if name == "auto" else name)
        torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:
        if name != "auto":
            raise InputError(f"device {name!r} cannot be used: {error}") from error
        if is_gpu_present():
            cause = str(error).partition("\n")[0]
            logging.getLogger("vg3d").warning("running on the CPU, because the GPU cannot be used: %s", cause)
        return torch.device("cpu")
    return device


def is_gpu_present() -> bool:
    """Whether the machine has an NVIDIA GPU that CUDA_VISIBLE_DEVICES does not hide, even if torch cannot use it."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return torch.cuda.device_count() > 0 or any(any(Path("/dev").glob(pattern)) for pattern in GPU_DEVICE_NODES)
