"""The perception stage's batches: labelled crops of augmented scans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.training.bundled.augmentation import AugmentedScan, augment_scan
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES, CLASS_NAMES

MAX_CROP_COUNT = 1 << (63 - grid.BATCH_SHIFT)  # A voxel key has only these batch indices.
MAX_CROP_FRACTION = 0.4  # of a batch's voxels
BOX_PADDING = np.array([[-0.015], [0.015]], np.float32)  # metres, added to the bounds of a target box
INSTANCE_SIZE_RANGE = (20, 2500)  # voxels; a voxel's loss weight falls with its instance's size in this range
PER_VOXEL_FIELDS = ("keys", "features", "xyz", "classes", "instance_ids", "weights")


class PerceptionBatch(NamedTuple):
    """Each crop has its own batch index in `keys`. As a tuple of tensors, it leaves a worker through shared memory."""

    keys: Tensor  # (N,) in any order
    features: Tensor  # (N, C)
    xyz: Tensor  # (N, 3)
    classes: Tensor  # (N,)
    instance_ids: Tensor  # (N,), -1 for background classes
    weights: Tensor  # (N,) loss weights, which are larger on small instances
    centroids: Tensor  # (G, 3)
    bounds: Tensor  # (G, 2, 3)

    def to(self, device: torch.device) -> PerceptionBatch:
        return PerceptionBatch(*(tensor.to(device, non_blocking=True) for tensor in self))

    def sort_by_key(self) -> PerceptionBatch:
        order = self.keys.argsort()
        return self._replace(**{name: getattr(self, name)[order] for name in PER_VOXEL_FIELDS})


@dataclass
class PerceptionDataset(Dataset[PerceptionBatch]):
    """A batch depends only on its index."""

    scan_paths: list[Path]
    voxel_size: float
    voxel_budget: int

    def __getitem__(self, batch_index: int) -> PerceptionBatch:
        rng = RandomGenerator(f"perception {batch_index}")
        remaining_count = self.voxel_budget
        min_crop_size = self.voxel_budget // 8
        max_crop_size = int(self.voxel_budget * MAX_CROP_FRACTION)
        crops = []
        while remaining_count > min_crop_size:
            scan = Scan.load(rng.choice(self.scan_paths))
            crop = _build_labelled_crop(augment_scan(scan, rng, self.voxel_size, min(remaining_count, max_crop_size)))
            crops.append(crop)
            remaining_count -= len(crop.keys)
        return concatenate_batches(crops)


def concatenate_batches(batches: Sequence[PerceptionBatch]) -> PerceptionBatch:
    """Offsets the batch indices and instance ids. Each batch's last key must belong to its last crop."""
    last_keys = torch.stack([batch.keys[-1] for batch in batches])
    crop_counts = ((last_keys >> grid.BATCH_SHIFT) + 1).tolist()
    if sum(crop_counts) > MAX_CROP_COUNT:
        raise InputError(
            f"a batch may hold {MAX_CROP_COUNT} crops; "
            "lower `voxels_per_batch` or `replay_count`, and raise `gradient_accumulation_steps`"
        )
    offset_batches = []
    crop_offset = 0
    instance_offset = 0
    for batch, crop_count in zip(batches, crop_counts, strict=True):
        keys = batch.keys + (crop_offset << grid.BATCH_SHIFT)
        instance_ids = batch.instance_ids + (batch.instance_ids >= 0) * instance_offset
        offset_batches.append(batch._replace(keys=keys, instance_ids=instance_ids))
        crop_offset += crop_count
        instance_offset += len(batch.bounds)
    return PerceptionBatch(*map(torch.cat, zip(*offset_batches, strict=True)))


def _build_labelled_crop(crop: AugmentedScan) -> PerceptionBatch:
    xyz = crop.cloud.xyz
    classes = np.array([CLASS_NAMES.index(instance.category) for instance in crop.scan.objects])[crop.instance_ids]
    sparse_ids = np.where(classes < len(BACKGROUND_CLASSES), -1, crop.instance_ids)
    # The appended -1 reserves group 0 for the background.
    group_indices = np.unique(np.append(sparse_ids, -1), return_inverse=True)[1][:-1]
    instance_ids = group_indices - 1
    instance_count = max(int(group_indices.max()), 1)
    group_sizes = np.bincount(group_indices).clip(*INSTANCE_SIZE_RANGE).astype(np.float32)
    bounds = compute_group_bounds(xyz, instance_ids, instance_count) + BOX_PADDING
    return PerceptionBatch(
        keys=torch.from_numpy(crop.cloud.voxels.keys),
        features=torch.from_numpy(crop.cloud.features),
        xyz=torch.from_numpy(xyz),
        classes=torch.from_numpy(classes),
        instance_ids=torch.from_numpy(instance_ids),
        weights=torch.from_numpy(group_sizes[group_indices] ** -0.5),
        centroids=torch.from_numpy(grid.compute_group_means(xyz, group_indices, instance_count + 1)[1:]),
        bounds=torch.from_numpy(bounds),
    )
