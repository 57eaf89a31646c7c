"""ConcreteNet's losses."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity

from vg3d_ros.models.concretenet.masks import SoftMasks
from vg3d_ros.models.concretenet.segmenter import InstancePredictions, Segmentation
from vg3d_ros.models.layers import compute_weighted_mean

HEATMAP_SHARPNESS = 25  # of the target Gaussian, over the squared longest side of the instance
CONTRASTIVE_WEIGHT = 0.1
CONTRASTIVE_TEMPERATURE = 0.3


@dataclass(frozen=True)
class PointLabels:
    classes: Tensor  # (N,), -1 where unlabelled
    instance_ids: Tensor  # (N,), -1 outside all instances
    weights: Tensor  # (N,) in the semantic and offset losses
    heatmap_weights: Tensor  # (N,)
    centroids: Tensor  # (G, 3)
    bounds: Tensor  # (G, 2, 3)

    def get_seed_instance_ids(self, instances: InstancePredictions) -> Tensor:
        """Returns the (K,) true instance of each candidate's seed, or -1."""
        return self.instance_ids[instances.foreground_indices[instances.candidates.seeds]]


def compute_point_losses(segmentation: Segmentation, xyz: Tensor, labels: PointLabels) -> dict[str, Tensor]:
    """Returns the segmenter's losses except the mask loss, which depends on how instances are matched."""
    points = segmentation.points
    is_labeled = labels.classes >= 0
    class_logits = points.class_logits.index_select(0, is_labeled.nonzero()[:, 0])
    true_offsets = labels.centroids[labels.instance_ids] - xyz
    losses = {
        "semantic": compute_semantic_loss(class_logits, labels.classes[is_labeled], labels.weights[is_labeled]),
        "offset": compute_offset_loss(points.offsets, true_offsets, labels.weights * (labels.instance_ids >= 0)),
    }
    if (instances := segmentation.instances) is not None:
        losses["heatmap"] = _compute_heatmap_loss(instances, labels)
        losses["merge"] = _compute_merge_loss(instances, labels.get_seed_instance_ids(instances))
    return losses


def compute_semantic_loss(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, plus a Dice loss for each class."""
    probabilities = logits.softmax(1)
    true_probabilities = probabilities.gather(1, classes[:, None])[:, 0]
    intersections = logits.new_zeros(logits.shape[1]).index_add(0, classes, true_probabilities)
    totals = probabilities.square().sum(0) + classes.bincount(minlength=logits.shape[1])
    cross_entropy = compute_weighted_mean(-(true_probabilities + 1e-12).log(), weights)
    return cross_entropy + (1 - (2 * intersections + 1e-5) / (totals + 1.1e-4)).mean()


def compute_offset_loss(offsets: Tensor, true_offsets: Tensor, weights: Tensor) -> Tensor:
    errors = (offsets - true_offsets).abs().sum(1) - cosine_similarity(offsets, true_offsets)
    return compute_weighted_mean(errors, weights)


def compute_mask_loss(masks: SoftMasks, matched_ids: Tensor, instance_ids: Tensor) -> Tensor:
    """Each mask should hold the points of its matched true instance, and none if that is -1."""
    point_indices = torch.cat(masks.point_indices)
    logits = torch.cat(masks.logits)
    mask_indices = torch.repeat_interleave(point_indices.new_tensor([len(indices) for indices in masks.point_indices]))
    target_ids = matched_ids[mask_indices]
    targets = ((instance_ids[point_indices] == target_ids) & (target_ids >= 0)).to(logits.dtype)
    return _compute_bce_dice_loss(logits, targets, mask_indices, len(matched_ids))


def compute_selection_loss(logits: Tensor, target_distribution: Tensor, is_eligible: Tensor | None = None) -> Tensor:
    """Cross-entropy over (B, I) instances. A sentence whose target distribution is all zero adds nothing."""
    if is_eligible is not None:
        logits = logits.masked_fill(~is_eligible, -1e4)
    return -(logits.log_softmax(1) * target_distribution).sum() / target_distribution.sum().clamp(min=1)


def compute_contrastive_loss(
    sentence_features: Tensor, instance_features: Tensor, target_distribution: Tensor, is_eligible: Tensor | None = None
) -> Tensor:
    """Pulls each (B, D) sentence embedding towards its target among the (B, I, D) fused instances."""
    logits = cosine_similarity(sentence_features[:, None], instance_features, dim=2) / CONTRASTIVE_TEMPERATURE
    return CONTRASTIVE_WEIGHT * compute_selection_loss(logits, target_distribution, is_eligible)


def compute_camera_loss(predicted_positions: Tensor, true_positions: Tensor) -> Tensor:
    return (predicted_positions - true_positions).square().mean()


def _compute_heatmap_loss(instances: InstancePredictions, labels: PointLabels) -> Tensor:
    """The target is a Gaussian of the distance from a point's LN-NMS position to its instance's centroid."""
    instance_ids = labels.instance_ids[instances.foreground_indices]
    sizes = (labels.bounds[:, 1] - labels.bounds[:, 0]).amax(1)[instance_ids]
    squared_distances = (labels.centroids[instance_ids] - instances.positions).square().sum(1)
    targets = (-HEATMAP_SHARPNESS * squared_distances / (sizes + 1e-4) ** 2).exp() * (instance_ids >= 0)
    return compute_weighted_mean(
        (instances.heatmap - targets).abs(), labels.heatmap_weights[instances.foreground_indices]
    )


def _compute_merge_loss(instances: InstancePredictions, seed_instance_ids: Tensor) -> Tensor:
    first, second = instances.merged.pairs
    logits = instances.merged.logits
    is_same = (seed_instance_ids[first] == seed_instance_ids[second]) & (seed_instance_ids[first] >= 0)
    return _compute_bce_dice_loss(logits, is_same.to(logits.dtype), first, len(seed_instance_ids))


def _compute_bce_dice_loss(logits: Tensor, targets: Tensor, group_indices: Tensor, group_count: int) -> Tensor:
    """Binary cross-entropy, plus the mean of each group's Dice loss."""
    cross_entropy = binary_cross_entropy_with_logits(logits, targets)
    probabilities = logits.sigmoid()
    terms = torch.stack([2 * probabilities * targets, probabilities**2 + targets], 1)
    intersections, totals = (terms.new_zeros(group_count, 2).index_add(0, group_indices, terms) + 1).T
    return cross_entropy + (1 - intersections / totals).mean()
