"""From point features to instances and their soft masks. Nothing here depends on the sentence."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from vg3d_ros.models.concretenet.candidates import Candidates, ForegroundPoints, find_candidates
from vg3d_ros.models.concretenet.config import SegmenterConfig
from vg3d_ros.models.concretenet.masks import DynamicKernels, KernelGenerator, SoftMasks
from vg3d_ros.models.concretenet.merging import CandidateMerger, MergeOutput
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.layers import build_mlp
from vg3d_ros.sparse.layers import SparseNorm
from vg3d_ros.sparse.voxels import SparseTensor


@dataclass(frozen=True)
class PointPredictions:
    features: Tensor  # (N, C)
    class_logits: Tensor  # (N, classes)
    offsets: Tensor  # (N, 3) to the instance's centroid


@dataclass(frozen=True)
class InstancePredictions:
    foreground_indices: Tensor  # (M,)
    positions: Tensor  # (M, 3) at which LN-NMS ran
    heatmap: Tensor  # (M,)
    candidates: Candidates
    merged: MergeOutput
    centers: Tensor  # (I, 3)
    masks: SoftMasks

    @property
    def batch_indices(self) -> Tensor:
        return self.candidates.batch_indices[self.merged.first_candidates]


@dataclass(frozen=True)
class Segmentation:
    points: PointPredictions
    instances: InstancePredictions | None  # None if there are fewer than two foreground points


class PointHeads(nn.Module):
    """The layers of the instance segmenter, without the rule that groups points."""

    def __init__(self, model_config: ModelConfig, config: SegmenterConfig) -> None:
        super().__init__()
        channels = model_config.backbone.channels[0]
        self.config = config
        self.background_class_count = model_config.background_class_count
        self.norm = SparseNorm(channels)
        self.semantic = build_mlp(channels, *config.semantic_channels, len(model_config.classes))
        self.offset = build_mlp(channels, channels, 3)
        self.heatmap = build_mlp(channels + 3, *config.heatmap_channels, 1)
        self.kernel = build_mlp(channels, *config.feature_channels, config.embedding_dim, hidden_bias=False)
        self.mask = build_mlp(channels, *config.feature_channels, config.embedding_dim, hidden_bias=False)
        self.merging = CandidateMerger(config)
        self.dynamic = KernelGenerator(config)

    def predict_points(self, finest: SparseTensor, point_to_voxel: Tensor) -> PointPredictions:
        features = self.norm(finest).features.index_select(0, point_to_voxel)
        return PointPredictions(features, self.semantic(features), self.offset(features))

    def select_foreground(
        self, points: PointPredictions, xyz: Tensor, batch_indices: Tensor
    ) -> ForegroundPoints | None:
        classes = points.class_logits.argmax(1)
        indices = (classes >= self.background_class_count).nonzero()[:, 0]
        if len(indices) < 2:
            return None
        features = points.features.index_select(0, indices)
        offsets = points.offsets.index_select(0, indices)
        votes = xyz[indices] + offsets
        heatmap_logits = self.heatmap(torch.cat([features, offsets], 1))[:, 0]
        return ForegroundPoints(indices, features, votes, heatmap_logits, classes[indices], batch_indices[indices])

    def build_mask_inputs(self, features: Tensor, positions: Tensor) -> Tensor:
        return torch.cat([self.mask(features), positions, torch.ones_like(positions[:, :1])], 1)


class Segmenter(PointHeads):
    def forward(
        self, finest: SparseTensor, xyz: Tensor, point_to_voxel: Tensor, max_instances: int | None = None
    ) -> Segmentation:
        """The points are in batch order. Only the first `max_instances` instances are kept."""
        points = self.predict_points(finest, point_to_voxel)
        batch_indices = torch.as_tensor(finest.voxels.batch_indices, device=xyz.device)[point_to_voxel]
        foreground = self.select_foreground(points, xyz, batch_indices)
        if foreground is None:
            return Segmentation(points, None)

        positions = xyz[foreground.indices]
        sample_logits = foreground.heatmap_logits.split(foreground.batch_indices.bincount().tolist())
        heatmap = torch.cat([logits.softmax(0) for logits in sample_logits])
        candidates = find_candidates(foreground, positions, heatmap, self.kernel(foreground.features), self.config)
        merged = self.merging(candidates)
        merged = replace(
            merged,
            first_candidates=merged.first_candidates[:max_instances],
            embeddings=merged.embeddings[:max_instances],
        )
        centers = positions[candidates.seeds][merged.first_candidates]
        masks = _compute_masks(
            self.dynamic(merged.embeddings, centers),
            candidates.batch_indices[merged.first_candidates],
            self.build_mask_inputs(points.features, xyz),
            batch_indices,
        )
        return Segmentation(
            points, InstancePredictions(foreground.indices, positions, heatmap, candidates, merged, centers, masks)
        )


def _compute_masks(
    kernels: DynamicKernels, instance_batch_indices: Tensor, point_inputs: Tensor, point_batch_indices: Tensor
) -> SoftMasks:
    """Scores all points of each instance's own sample."""
    point_counts = point_batch_indices.bincount().tolist()
    instance_counts = instance_batch_indices.bincount(minlength=len(point_counts)).tolist()
    point_indices = torch.arange(len(point_inputs), device=point_inputs.device)
    masks = SoftMasks([], [])
    for sample_kernels, indices, inputs in zip(
        kernels.split_instances(instance_counts),
        point_indices.split(point_counts),
        point_inputs.split(point_counts),
        strict=True,
    ):
        if instance_count := len(sample_kernels.hidden_weights):
            masks.point_indices.extend([indices] * instance_count)
            masks.logits.extend(sample_kernels.compute_logits(inputs))
    return masks
