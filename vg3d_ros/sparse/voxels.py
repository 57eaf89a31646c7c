"""Voxel sets, the kernel maps between them, and features on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vg3d_ros.geometry import grid

# By kernel size, with z varying fastest. An even kernel is not centred.
KERNEL_OFFSETS = {
    1: grid.list_cube_offsets((0,)),
    2: grid.list_cube_offsets((0, 1)),
    3: grid.list_cube_offsets((-1, 0, 1)),
}


@dataclass(frozen=True, eq=False)
class IndexPairs:
    """Which input voxel feeds which output voxel through each kernel offset."""

    sources: np.ndarray
    targets: np.ndarray
    starts: np.ndarray  # offset k has the pairs starts[k]:starts[k + 1], in ascending order of both indices
    source_count: int
    target_count: int

    @property
    def transposed(self) -> IndexPairs:
        return IndexPairs(self.targets, self.sources, self.starts, self.target_count, self.source_count)


@dataclass(frozen=True, eq=False)
class KernelMap:
    """Through offset k, an output voxel reads the input voxel whose key is its own plus offsets[k]."""

    source_keys: np.ndarray | Tensor
    target_keys: np.ndarray | Tensor
    offsets: np.ndarray
    cache: dict[object, Any] = field(default_factory=dict)  # for a backend's own representation of the pairs

    @cached_property
    def pairs(self) -> IndexPairs:
        source_keys = torch.as_tensor(self.source_keys).cpu().numpy()
        target_keys = torch.as_tensor(self.target_keys).cpu().numpy()
        sources, targets, starts = grid.find_key_pairs(source_keys, target_keys, self.offsets)
        return IndexPairs(sources, targets, starts, len(source_keys), len(target_keys))

    @cached_property
    def transposed(self) -> KernelMap:
        return KernelMap(self.target_keys, self.source_keys, -self.offsets)


@dataclass(frozen=True, eq=False)
class Voxels:
    """Sorted unique voxel keys. Coordinates count the finest voxels, so they are multiples of `stride`."""

    keys: np.ndarray
    stride: int = 1
    shape: np.ndarray | None = None  # if set, the size of a grid from the origin; halving it drops an odd last slice

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, indices: np.ndarray) -> Voxels:
        return Voxels(self.keys[indices], self.stride, self.shape)

    @property
    def coordinates(self) -> np.ndarray:
        return grid.unpack_keys(self.keys)

    @property
    def batch_indices(self) -> np.ndarray:
        return self.keys >> grid.BATCH_SHIFT

    @cached_property
    def coarser(self) -> Voxels:
        parents = Voxels(grid.find_unique_keys(grid.coarsen_keys(self.keys, 2 * self.stride))[0], 2 * self.stride)
        if self.shape is None:
            return parents
        is_inside = (parents.coordinates // parents.stride < self.shape // 2).all(1)
        return Voxels(parents.keys[is_inside], parents.stride, self.shape // 2)

    def generate_children(self) -> Voxels:
        """Returns the 27 voxels around each voxel at half the stride, occupied or not."""
        child_keys = self.keys[:, None] + grid.compute_key_offsets(KERNEL_OFFSETS[3] * (self.stride // 2))
        return Voxels(grid.find_unique_keys(child_keys.ravel())[0], self.stride // 2)

    def repeat_batch(self, batch_size: int) -> Voxels:
        """Returns a batch of copies of this single sample."""
        return Voxels(((np.arange(batch_size) << grid.BATCH_SHIFT)[:, None] + self.keys).ravel(), self.stride)

    def find_keys(self, keys: np.ndarray) -> np.ndarray:
        """Returns each key's index, or -1."""
        indices = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, -1)[indices] == keys, indices, -1)

    def find_parent_indices(self, finer: Voxels) -> np.ndarray:
        return self.find_keys(grid.coarsen_keys(finer.keys, self.stride))

    @cached_property
    def neighbor_map(self) -> KernelMap:
        return self._build_forward_map(self, 3)

    def build_kernel_map(self, output_voxels: Voxels, kernel_size: int) -> KernelMap:
        """Offsets count in the finer of the two strides. Onto finer voxels, the convolution is transposed."""
        if output_voxels is self and kernel_size == 3:
            return self.neighbor_map
        if output_voxels.stride < self.stride:
            return output_voxels._build_forward_map(self, kernel_size).transposed
        return self._build_forward_map(output_voxels, kernel_size)

    def _build_forward_map(self, output_voxels: Voxels, kernel_size: int) -> KernelMap:
        offsets = grid.compute_key_offsets(KERNEL_OFFSETS[kernel_size] * self.stride)
        return KernelMap(self.keys, output_voxels.keys, offsets)


@dataclass(frozen=True, eq=False)
class DeviceVoxels(Voxels):
    """The part of `Voxels` that the U-Net needs, on a tensor of keys, so that a GPU does not wait for the CPU."""

    keys: Any

    @property
    def coordinates(self) -> Any:
        fields = torch.stack([self.keys >> shift for shift in (2 * grid.AXIS_BITS, grid.AXIS_BITS, 0)], 1)
        return fields % (2 * grid.MAX_COORDINATE) - grid.MAX_COORDINATE

    @cached_property
    def coarser(self) -> DeviceVoxels:
        return DeviceVoxels(torch.unique(grid.coarsen_keys(self.keys, 2 * self.stride)), 2 * self.stride)

    def find_parent_indices(self, finer: Voxels) -> Any:
        return torch.searchsorted(self.keys, torch.as_tensor(grid.coarsen_keys(finer.keys, self.stride)))


@dataclass(frozen=True, eq=False)
class SparseTensor:
    features: Tensor  # (N, C)
    voxels: Voxels

    def __getitem__(self, keep_mask: Tensor) -> SparseTensor:
        return SparseTensor(self.features[keep_mask], self.voxels[keep_mask.cpu().numpy()])

    def with_features(self, features: Tensor) -> SparseTensor:
        return SparseTensor(features, self.voxels)

    def gather_features(self, voxels: Voxels) -> Tensor:
        """Returns the features at other voxels of this stride, and zeros where there are none."""
        indices = torch.as_tensor(self.voxels.find_keys(voxels.keys), device=self.features.device)
        return self.features.index_select(0, indices.clamp(min=0)) * (indices >= 0)[:, None]

    def interpolate_features(self, finer: Voxels) -> Tensor:
        """Trilinear, with zeros for absent corners."""
        stride = self.voxels.stride
        parent_keys = grid.coarsen_keys(finer.keys, stride)
        fractions = finer.coordinates % stride / stride
        output = self.features.new_zeros(len(finer), self.features.shape[1])
        for corner in KERNEL_OFFSETS[2]:
            weights = output.new_tensor(np.where(corner, fractions, 1 - fractions).prod(1, keepdims=True))
            corner_voxels = Voxels(parent_keys + grid.compute_key_offsets(corner * stride), stride)
            output = output + weights * self.gather_features(corner_voxels)
        return output

    def add_skip(self, skip: SparseTensor) -> SparseTensor:
        return self.with_features(self.features + skip.gather_features(self.voxels))


def stack_batch(samples: Sequence[SparseTensor]) -> SparseTensor:
    """Returns single samples as one batch, on a grid that holds them all."""
    keys = np.concatenate([sample.voxels.keys + (index << grid.BATCH_SHIFT) for index, sample in enumerate(samples)])
    shapes = [sample.voxels.shape for sample in samples if sample.voxels.shape is not None]
    voxels = Voxels(keys, shape=np.max(shapes, axis=0) if shapes else None)
    return SparseTensor(torch.cat([sample.features for sample in samples]), voxels)


def concatenate_disjoint(parts: Sequence[SparseTensor]) -> SparseTensor:
    """Joins tensors that share no voxel."""
    keys = np.concatenate([part.voxels.keys for part in parts])
    order = np.argsort(keys)
    features = torch.cat([part.features for part in parts])
    sorted_features = features.index_select(0, torch.as_tensor(order, device=features.device))
    return SparseTensor(sorted_features, Voxels(keys[order], parts[0].voxels.stride))
