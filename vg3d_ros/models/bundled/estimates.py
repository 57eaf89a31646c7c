"""Exports a map's instance estimates for tracking, and imports the smoothed ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from vg3d_ros.models.base import InstanceEstimates
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.network import TileFeatures
from vg3d_ros.models.bundled.tile_merging import MergedInstances


def create_empty_estimates(class_count: int) -> InstanceEstimates:
    return InstanceEstimates(
        np.zeros(0, int), np.zeros((0, 2, 3)), np.zeros((0, 3)), np.zeros((0, class_count)), np.zeros(0), np.zeros(0)
    )


def export_estimates(merged: MergedInstances, tile_features: Sequence[TileFeatures]) -> InstanceEstimates:
    """Returns those of the primary instances."""
    indices = np.flatnonzero(merged.is_primary)
    instances = merged.instances
    colors = instances.colors.cpu().numpy()[indices]
    confidences = instances.confidences.cpu().numpy()
    mask_scores = [features.mask_confidences for features in tile_features if isinstance(features, SegmentedInstances)]
    return InstanceEstimates(
        instance_indices=indices,
        bounds=instances.bounds.cpu().numpy()[indices].astype(float),
        colors=np.where(colors[:, 3:] > 0, colors[:, :3], np.nan),
        class_probabilities=instances.class_probabilities.cpu().numpy()[indices],
        confidences=confidences[indices],
        scores=(np.concatenate(mask_scores) if mask_scores else confidences)[indices],
    )


def import_estimates(
    merged: MergedInstances, tile_features: Sequence[TileFeatures], estimates: InstanceEstimates
) -> tuple[MergedInstances, list[TileFeatures]]:
    """Returns copies with the estimates' class probabilities, confidences and scores. Cached tiles are unchanged."""
    indices = estimates.instance_indices
    updated_features = []
    for features, start in zip(tile_features, merged.tile_starts[:-1], strict=True):
        rows = slice(*np.searchsorted(indices, [start, start + len(features.instances)]))
        local_indices = indices[rows] - start
        features = replace(features, instances=_update_rows(features.instances, local_indices, estimates, rows))
        if isinstance(features, SegmentedInstances):
            scores = features.mask_confidences.copy()
            scores[local_indices] = estimates.scores[rows]
            features = replace(features, mask_confidences=scores)
        updated_features.append(features)
    return replace(merged, instances=_update_rows(merged.instances, indices, estimates, slice(None))), updated_features


def _update_rows(instances: InstanceSet, indices: np.ndarray, estimates: InstanceEstimates, rows: slice) -> InstanceSet:
    index = torch.as_tensor(indices, device=instances.confidences.device)
    to_tensor = instances.confidences.new_tensor
    probabilities = to_tensor(estimates.class_probabilities[rows])
    return replace(
        instances,
        class_probabilities=instances.class_probabilities.index_copy(0, index, probabilities),
        confidences=instances.confidences.index_copy(0, index, to_tensor(estimates.confidences[rows])),
    )
