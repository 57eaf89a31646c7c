"""The mask mode: segments a tile, and corrects the relation scorer's ranking with ConcreteNet's fusion module."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.geometry.components import compute_main_component_mask
from vg3d_ros.geometry.grid import compute_group_means
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.detection_head import DensePredictions
from vg3d_ros.models.bundled.features import INSTANCE_FEATURE_COUNT, compute_instance_features
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.relation_scorer import SCORE_FEATURE_COUNT, TileQuery
from vg3d_ros.models.bundled.tta import BackboneOutput
from vg3d_ros.models.bundled.vote_segmenter import VoteSegmenter
from vg3d_ros.models.concretenet.decoding import decode_instances
from vg3d_ros.models.concretenet.fusion import AttentiveFusion, FusionOutput, build_pose_embedding
from vg3d_ros.models.concretenet.segmenter import PointPredictions
from vg3d_ros.preprocessing.tiling import Tile

POSITION_SCALE = 3  # metres


@dataclass(frozen=True)
class SegmentedInstances:
    instances: InstanceSet
    masks: list[np.ndarray]  # indices into the tile's points
    mask_confidences: np.ndarray

    @cached_property
    def embeddings(self) -> Tensor:
        """The (I, E) part of the fusion module's input that needs no query: class, size, colour and position."""
        instances = self.instances
        positions = (instances.centers[:, :2] - self.room_center) / POSITION_SCALE
        return torch.cat([3 * instances.class_probabilities, compute_instance_features(instances), positions], 1)

    @property
    def room_center(self) -> Tensor:
        return self.instances.room_bounds[0].mean(0)[:2]


class MaskReranker(nn.Module):
    def __init__(self, config: BundledConfig) -> None:
        super().__init__()
        self.config = config
        instance_dim = len(config.classes) + INSTANCE_FEATURE_COUNT + 2 + SCORE_FEATURE_COUNT
        self.segmenter = VoteSegmenter(config)
        self.fusion = AttentiveFusion(config.mask.fusion, instance_dim, config.query_parser.hidden_dim)
        self.embed_pose = build_pose_embedding(4, config.mask.fusion.hidden_dim)

    def segment_tile(
        self, backbone_output: BackboneOutput, points: PointPredictions, detections: DensePredictions, tile: Tile
    ) -> SegmentedInstances:
        cloud = backbone_output.cloud
        background_class_count = self.config.background_class_count
        xyz = torch.as_tensor(cloud.xyz, device=points.offsets.device)
        object_lengths = detections.longest_sides[backbone_output.detection_indices]
        predictions = self.segmenter(points, xyz, torch.zeros_like(xyz[:, 0], dtype=torch.int64), object_lengths)
        point_probabilities = points.class_logits.softmax(1).cpu().numpy()
        labels = decode_instances(
            predictions, point_probabilities, background_class_count, self.config.mask.segmenter.min_instance_points
        )
        instance_ids = labels.instance_ids
        count = len(labels.kept_indices)
        indices = np.flatnonzero(instance_ids >= 0)
        is_main = compute_main_component_mask(cloud.xyz[indices], instance_ids[indices], 2 * self.config.voxel_size)
        instance_ids[indices[~is_main]] = -1

        def compute_instance_means(values: np.ndarray) -> np.ndarray:
            return compute_group_means(values, instance_ids + 1, count + 1)[1:]

        # ConcreteNet's confidence includes agreement on the class, which the class probabilities carry here.
        probabilities = compute_instance_means(point_probabilities)
        confidences = (labels.confidences**2 / probabilities[:, background_class_count:].max(1, initial=1e-3)).clip(
            0, 1
        )
        # The detection level has a larger receptive field, so the two class estimates are ensembled.
        votes = detections.class_logits.softmax(1) * (detections.quality_logits.sigmoid()[:, None] ** 2 + 1e-6)
        mean_votes = compute_instance_means(votes.cpu().numpy()[backbone_output.detection_indices])
        probabilities = np.sqrt(probabilities * mean_votes) + 1e-12
        probabilities /= probabilities.sum(1, keepdims=True)

        bounds = tile.from_model(compute_group_bounds(cloud.xyz, instance_ids, count))
        rgb = None if cloud.rgb is None else compute_instance_means(cloud.rgb)
        instances = InstanceSet.from_arrays(probabilities, bounds, rgb, confidences, tile.room_bounds, points.offsets)
        return SegmentedInstances(instances, cloud.split_input_indices(instance_ids, count), labels.confidences)

    def forward(self, segments: SegmentedInstances, query: TileQuery) -> FusionOutput:
        """The logits are the relation scorer's, plus a correction between -1 and 1."""
        viewpoint = query.viewpoint
        score_features = query.scores.score_features
        pose_embedding = None
        if viewpoint.position is not None:
            position = ((viewpoint.position - segments.room_center) / POSITION_SCALE).clamp(-3, 3)
            forward = torch.zeros_like(position) if viewpoint.forward is None else viewpoint.forward
            pose_embedding = self.embed_pose(torch.cat([position, forward]))
        inputs = torch.cat([segments.embeddings.expand(len(score_features), -1, -1), score_features], 2)
        output = self.fusion(inputs, segments.instances.centers, query.tokens, pose_embedding)
        return replace(output, logits=query.scores.log_probabilities.detach() + output.logits.tanh())
