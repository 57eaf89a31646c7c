"""Axis-aligned boxes as ESS3D regresses them. `bounds` are (N, 2, 3)."""

import torch
from torch import Tensor

from vg3d_ros.geometry.overlap import compute_iou
from vg3d_ros.sparse.voxels import Voxels

MAX_LOG_SIZE = 4


def compute_voxel_positions(voxels: Voxels, voxel_size: float, like: Tensor) -> Tensor:
    """Returns each voxel's minimum corner in metres, with the dtype and device of `like`."""
    return torch.as_tensor(voxels.coordinates, dtype=like.dtype, device=like.device) * voxel_size


def decode_boxes(regression: Tensor, origins: Tensor) -> Tensor:
    """`regression` holds the centre's offset from `origins`, and the log size."""
    centers = origins + regression[:, :3]
    half_sizes = regression[:, 3:].clamp(max=MAX_LOG_SIZE).exp() / 2
    return torch.stack([centers - half_sizes, centers + half_sizes], 1)


def encode_boxes(bounds: Tensor, origins: Tensor) -> Tensor:
    return torch.cat([bounds.mean(1) - origins, (bounds[:, 1] - bounds[:, 0]).log()], 1)


def compute_diou_loss(first: Tensor, second: Tensor) -> Tensor:
    enclosing_diagonals = first[:, 1].maximum(second[:, 1]) - first[:, 0].minimum(second[:, 0])
    squared_distances = (first.mean(1) - second.mean(1)).square().sum(1)
    return 1 - compute_iou(first, second) + squared_distances / enclosing_diagonals.square().sum(1)
