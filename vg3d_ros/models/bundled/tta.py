"""Test-time augmentation: the backbone also runs on a copy of each tile with x and y swapped and RGB removed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from vg3d_ros.models.bundled.detection_head import DETECTION_LEVEL, DenseDetectionHead, DensePredictions
from vg3d_ros.models.bundled.voxelization import voxelize_surface_features
from vg3d_ros.models.concretenet.segmenter import PointHeads, PointPredictions
from vg3d_ros.models.ess3d.boxes import encode_boxes
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.sparse.voxels import SparseTensor

SWAPPED_AXES = [1, 0, 2]
# In voxels: a whole number of the detection level's voxels, and half a voxel of each of the two coarser levels.
SHIFT = np.array([4, 8, 0], np.float32)


@dataclass(frozen=True)
class BackboneOutput:
    cloud: VoxelizedCloud
    pyramid: list[SparseTensor]

    @cached_property
    def detection_indices(self) -> np.ndarray:
        """Each input voxel's index at the detection level."""
        return self.pyramid[DETECTION_LEVEL].voxels.find_parent_indices(self.cloud.voxels)


def flip_input(cloud: VoxelizedCloud, voxel_size: float, is_tabletop: bool) -> VoxelizedCloud:
    return voxelize_surface_features(
        cloud.xyz[:, SWAPPED_AXES] + SHIFT * np.float32(voxel_size), None, voxel_size, is_tabletop
    )


def average_detections(head: DenseDetectionHead, original: BackboneOutput, flipped: BackboneOutput) -> DensePredictions:
    """Returns the mean of both passes, at the original's voxels."""
    first = head(original.pyramid[DETECTION_LEVEL])
    second = head(flipped.pyramid[DETECTION_LEVEL])
    flipped_indices = np.zeros(len(first.origins), np.int64)
    flipped_indices[original.detection_indices] = flipped.detection_indices[flipped.cloud.input_to_point]
    indices = torch.as_tensor(flipped_indices, device=first.origins.device)
    second_bounds = (second.bounds[indices] - first.origins.new_tensor(SHIFT * head.voxel_size))[:, :, SWAPPED_AXES]
    return DensePredictions(
        class_logits=(first.class_logits + second.class_logits[indices]) / 2,
        regression=encode_boxes((first.bounds + second_bounds) / 2, first.origins),
        quality_logits=(first.quality_logits + second.quality_logits[indices]) / 2,
        origins=first.origins,
    )


def average_point_predictions(heads: PointHeads, original: BackboneOutput, flipped: BackboneOutput) -> PointPredictions:
    """Averages the class logits and offsets of both passes. The features are the original's."""
    device = original.pyramid[0].features.device
    first = heads.predict_points(original.pyramid[0], torch.as_tensor(original.cloud.point_to_voxel, device=device))
    second = heads.predict_points(flipped.pyramid[0], torch.as_tensor(flipped.cloud.input_to_point, device=device))
    return replace(
        first,
        class_logits=(first.class_logits + second.class_logits) / 2,
        offsets=(first.offsets + second.offsets[:, SWAPPED_AXES]) / 2,
    )
