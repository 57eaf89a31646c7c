"""A dense detection head: a class and a coarse box for each voxel of one pyramid level, without a query."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vg3d_ros.geometry.grid import compute_group_means
from vg3d_ros.geometry.overlap import NMS_IOU_THRESHOLD, cluster_by_nms, compute_containment_nms_mask, compute_iou
from vg3d_ros.models.ess3d.boxes import compute_diou_loss, compute_voxel_positions, decode_boxes, encode_boxes
from vg3d_ros.models.layers import build_mlp, compute_weighted_mean
from vg3d_ros.sparse.layers import SparseNorm
from vg3d_ros.sparse.voxels import SparseTensor

DETECTION_LEVEL = -3  # of the pyramid
MAX_CLUSTER_COUNT = 200
MIN_OBJECTNESS = 0.35
MIN_BOX_QUALITY = 0.08
MIN_DUPLICATE_CLASS_SIMILARITY = 0.75  # Bhattacharyya coefficient
MAX_WEIGHTED_INSTANCE_SIZE = 150  # voxels; the losses weigh smaller instances up
RECOGNITION_PRIOR_COUNT = 20  # voxels; keeps a few confident ones from scoring as a room does


@dataclass(frozen=True)
class DensePredictions:
    class_logits: Tensor  # (N, C)
    regression: Tensor  # (N, 6)
    quality_logits: Tensor  # (N,) of the box's IoU
    origins: Tensor  # (N, 3)

    @property
    def bounds(self) -> Tensor:
        return decode_boxes(self.regression, self.origins)

    @property
    def longest_sides(self) -> Tensor:
        return self.bounds.diff(dim=1)[:, 0].amax(1)


class DenseDetectionHead(nn.Module):
    def __init__(self, channels: int, class_count: int, voxel_size: float) -> None:
        super().__init__()
        self.voxel_size = voxel_size
        self.norm = SparseNorm(channels)
        self.classify = build_mlp(channels, 2 * channels, class_count)
        self.regress = build_mlp(channels, 2 * channels, 7)

    def forward(self, level: SparseTensor) -> DensePredictions:
        features = self.norm(level).features
        regression, quality_logits = self.regress(features).split([6, 1], 1)
        origins = compute_voxel_positions(level.voxels, self.voxel_size, features)
        return DensePredictions(self.classify(features), regression, quality_logits[:, 0], origins)


@dataclass(frozen=True)
class BoxClusters:
    voxel_cluster_ids: np.ndarray  # (N,), -1 for none
    class_probabilities: np.ndarray  # (I, C)
    bounds: np.ndarray  # (I, 2, 3)
    confidences: np.ndarray  # (I,)


def cluster_boxes(predictions: DensePredictions, background_class_count: int) -> BoxClusters:
    """Weighted NMS: each cluster averages the boxes and classes of the voxels that its best box suppresses."""
    class_probabilities = predictions.class_logits.softmax(1).cpu().numpy()
    bounds = predictions.bounds.cpu().numpy()
    qualities = predictions.quality_logits.sigmoid().cpu().numpy()
    objectness = class_probabilities[:, background_class_count:].sum(1)
    order = np.argsort(-qualities * objectness, kind="stable")
    order = order[(objectness[order] > MIN_OBJECTNESS) & (qualities[order] > MIN_BOX_QUALITY)]
    clusters = cluster_by_nms(
        order, lambda index, others: compute_iou(bounds[index], bounds[others]) > NMS_IOU_THRESHOLD, MAX_CLUSTER_COUNT
    )
    cluster_ids = np.full(len(bounds), -1)
    for cluster_id, members in enumerate(clusters):
        cluster_ids[members] = cluster_id

    weights = (qualities * objectness)[:, None] ** 2 + np.float32(1e-9)
    weighted_values = np.column_stack([weights, weights * class_probabilities, weights * bounds.reshape(-1, 6)])
    means = compute_group_means(weighted_values, cluster_ids + 1, len(clusters) + 1)[1:]
    means = means[:, 1:] / means[:, :1]
    confidences = qualities[[members[0] for members in clusters]] ** 0.5
    return _suppress_nested_clusters(
        BoxClusters(cluster_ids, means[:, :-6], means[:, -6:].reshape(-1, 2, 3), confidences)
    )


def compute_class_similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the (A, B) Bhattacharyya coefficients of (A, C) and (B, C) class probabilities."""
    return np.sqrt(first) @ np.sqrt(second).T


def _suppress_nested_clusters(clusters: BoxClusters) -> BoxClusters:
    """A box in or around a better one of its class is a part of that instance, or a loose estimate of it."""
    probabilities = clusters.class_probabilities
    is_same_class = compute_class_similarity(probabilities, probabilities) > MIN_DUPLICATE_CLASS_SIMILARITY
    is_kept = compute_containment_nms_mask(clusters.bounds, is_same_class)
    new_ids = np.append(np.where(is_kept, is_kept.cumsum() - 1, -1), -1)
    return BoxClusters(
        new_ids[clusters.voxel_cluster_ids],
        probabilities[is_kept],
        clusters.bounds[is_kept],
        clusters.confidences[is_kept],
    )


def compute_recognition_score(predictions: DensePredictions, background_class_count: int) -> float:
    """Returns a logit that grows with the confidence in the classes and boxes. Upright rooms score about 9 to 18."""
    class_probabilities = predictions.class_logits.softmax(1)
    class_confidences = class_probabilities.amax(1)
    is_object = class_probabilities[:, background_class_count:].sum(1) > 0.5
    object_confidences = (class_confidences * predictions.quality_logits.sigmoid())[is_object]
    mean_object_confidence = object_confidences.sum() / (len(object_confidences) + RECOGNITION_PRIOR_COUNT)
    return float(27 * mean_object_confidence + 8 * class_confidences.mean())


def compute_detection_losses(
    predictions: DensePredictions, classes: Tensor, instance_ids: Tensor, instance_bounds: Tensor
) -> dict[str, Tensor]:
    """Takes each voxel's true class and instance (-1 for none), and the (G, 2, 3) bounds of the instances."""
    is_object = instance_ids >= 0
    weights = (instance_ids + 1).bincount()[instance_ids + 1].clamp(max=MAX_WEIGHTED_INSTANCE_SIZE).rsqrt()
    predicted_bounds = predictions.bounds
    true_bounds = instance_bounds[instance_ids]
    l1_losses = (predictions.regression - encode_boxes(true_bounds, predictions.origins)).abs().sum(1)
    ious = compute_iou(predicted_bounds, true_bounds).detach() * is_object
    quality_losses = binary_cross_entropy_with_logits(predictions.quality_logits, ious, reduction="none")
    class_losses = cross_entropy(predictions.class_logits, classes, reduction="none")
    box_losses = compute_diou_loss(predicted_bounds, true_bounds) + 0.15 * l1_losses
    return {
        "detection class": 0.5 * compute_weighted_mean(class_losses, weights),
        "detection box": compute_weighted_mean(box_losses, weights * is_object),
        "detection quality": 0.5 * compute_weighted_mean(quality_losses, weights),
    }
