"""The perception stage's loss: the backbone, the detection head and the segmenter learn without sentences."""

import torch
from torch import Tensor, nn

from vg3d_ros.models.bundled.detection_head import DETECTION_LEVEL, compute_detection_losses
from vg3d_ros.models.bundled.network import BundledNetwork
from vg3d_ros.models.concretenet.losses import PointLabels, compute_mask_loss, compute_point_losses
from vg3d_ros.models.concretenet.segmenter import PointPredictions, Segmentation
from vg3d_ros.sparse.voxels import DeviceVoxels, SparseTensor
from vg3d_ros.training.bundled.perception_dataset import PerceptionBatch
from vg3d_ros.training.precision import disable_autocast

SEMANTIC_LOSS_STRIDE = 3  # The semantic loss is expensive and neighbours are correlated, so it subsamples the points.
MAX_GROUPED_POINT_COUNT = 60_000  # Grouping points into instances runs on the CPU.


class PerceptionLoss(nn.Module):
    def __init__(self, network: BundledNetwork) -> None:
        super().__init__()
        self.backbone = network.backbone
        self.segmenter = network.mask.segmenter
        self.detection_head = network.box.detection_head

    def forward(self, batch: PerceptionBatch) -> dict[str, Tensor]:
        batch = batch.to(next(self.parameters()).device).sort_by_key()
        with disable_autocast(self.backbone(SparseTensor(batch.features, DeviceVoxels(batch.keys)))) as pyramid:
            detection_terms = self._compute_detection_losses(pyramid[DETECTION_LEVEL], pyramid[0], batch)
            return detection_terms | self._compute_segmentation_losses(pyramid[0], batch)

    def _compute_detection_losses(
        self, level: SparseTensor, finest_level: SparseTensor, batch: PerceptionBatch
    ) -> dict[str, Tensor]:
        parent_indices = torch.as_tensor(level.voxels.find_parent_indices(finest_level.voxels))
        indices = _find_dominant_points(parent_indices, len(level.voxels), batch)
        predictions = self.detection_head(level)
        return compute_detection_losses(predictions, batch.classes[indices], batch.instance_ids[indices], batch.bounds)

    def _compute_segmentation_losses(self, finest_level: SparseTensor, batch: PerceptionBatch) -> dict[str, Tensor]:
        point_indices = torch.arange(len(batch.xyz), device=batch.xyz.device)
        labels = PointLabels(
            classes=batch.classes.where(point_indices % SEMANTIC_LOSS_STRIDE == 0, -1),
            instance_ids=batch.instance_ids,
            weights=batch.weights,
            heatmap_weights=batch.weights,
            centroids=batch.centroids,
            bounds=batch.bounds,
        )
        points = self.segmenter.predict_points(finest_level, point_indices)
        batch_indices = torch.as_tensor(finest_level.voxels.batch_indices)
        grouped = slice(MAX_GROUPED_POINT_COUNT)
        grouped_points = PointPredictions(
            points.features[grouped], points.class_logits[grouped], points.offsets[grouped]
        )
        instances = self.segmenter(grouped_points, batch.xyz[grouped], batch_indices[grouped])
        terms = compute_point_losses(Segmentation(points, instances), batch.xyz, labels)
        if instances:
            # A mask's target is the object that holds its top-scoring seed. Duplicates share a target.
            target_ids = labels.get_seed_instance_ids(instances)[instances.merged.first_candidates]
            terms["mask"] = compute_mask_loss(instances.masks, target_ids, labels.instance_ids)
            # These terms see only the grouped points, so their gradient noise would dominate a large batch.
            weight = min(MAX_GROUPED_POINT_COUNT / len(point_indices), 1) ** 0.5
            for name in ("heatmap", "merge", "mask"):
                terms[name] = terms[name] * weight
        return terms


def _find_dominant_points(parent_indices: Tensor, parent_count: int, batch: PerceptionBatch) -> Tensor:
    """Returns, for each coarse voxel, the index of a point of the instance with the largest total weight in it."""
    pair_keys = parent_indices * (len(batch.bounds) + 1) + batch.instance_ids
    pair_indices = torch.unique(pair_keys, return_inverse=True)[1]
    pair_weights = torch.zeros_like(batch.weights).index_add_(0, pair_indices, batch.weights)
    order = pair_weights[pair_indices].argsort(stable=True)
    ranks = torch.arange(len(order), device=order.device)
    return order[ranks.new_zeros(parent_count).scatter_reduce_(0, parent_indices[order], ranks, "amax")]
