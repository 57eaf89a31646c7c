"""Mixed precision, which applies to the backbone only."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vg3d_ros.sparse.backends.microkernel import HAS_BFLOAT16
from vg3d_ros.sparse.voxels import SparseTensor
from vg3d_ros.training.schedules import Precision

AUTOCAST_DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


def create_autocast(device: torch.device, precision: Precision) -> torch.autocast:
    return torch.autocast(device.type, AUTOCAST_DTYPES.get(precision), enabled=precision != "no")


@contextmanager
def disable_autocast(pyramid: list[SparseTensor]) -> Iterator[list[SparseTensor]]:
    """Yields the backbone's `pyramid` in at least float32: the heads compute positions, which 16 bits cannot hold."""
    features = pyramid[0].features
    dtype = torch.promote_types(features.dtype, torch.float32)
    with torch.autocast(features.device.type, enabled=False):
        yield [level.with_features(level.features.to(dtype)) for level in pyramid]


def has_fast_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or HAS_BFLOAT16
