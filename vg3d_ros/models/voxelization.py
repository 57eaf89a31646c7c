"""A tile as a backbone's input."""

from dataclasses import dataclass, field

import numpy as np
import torch

from vg3d_ros.sparse.voxels import SparseTensor, Voxels


@dataclass(frozen=True)
class VoxelizedCloud:
    """N input points become P points that a head labels, which lie in V voxels."""

    voxels: Voxels
    features: np.ndarray  # (V, C)
    xyz: np.ndarray  # (P, 3): the input points, resampled ones, or one for each voxel
    rgb: np.ndarray | None  # (P, 3) from 0 to 1
    point_to_voxel: np.ndarray  # (P,)
    input_to_point: np.ndarray  # (N,)
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))  # what was subtracted to give `xyz`
    superpoints: np.ndarray | None = None  # (P,) ids that masks snap to

    def to_sparse_tensor(self, device: torch.device | str) -> SparseTensor:
        return SparseTensor(torch.as_tensor(self.features, device=device), self.voxels)

    def split_input_indices(self, instance_ids: np.ndarray, instance_count: int) -> list[np.ndarray]:
        """Returns each instance's input point indices, for (P,) ids that are -1 outside all instances."""
        input_ids = instance_ids.astype(np.int16)[self.input_to_point]  # NumPy radix-sorts 16-bit integers
        ends = np.bincount(input_ids + 1, minlength=instance_count + 1).cumsum()
        return np.split(np.argsort(input_ids, kind="stable"), ends)[1:-1]
