"""The box mode: detects a tile's instances, and refines their boxes and ranking with ESS3D's decoder."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_ros.geometry.grid import compute_group_means
from vg3d_ros.geometry.overlap import compute_containment_nms_mask
from vg3d_ros.models.base import apply_nms
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.detection_head import DETECTION_LEVEL, DenseDetectionHead, DensePredictions, cluster_boxes
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.relation_scorer import SCORE_FEATURE_COUNT, TileQuery
from vg3d_ros.models.bundled.tta import BackboneOutput
from vg3d_ros.models.bundled.viewpoint import VIEW_FEATURE_COUNT
from vg3d_ros.models.ess3d.batching import build_occupancy_mask, select_topk_per_sample
from vg3d_ros.models.ess3d.boxes import compute_voxel_positions, decode_boxes, encode_boxes
from vg3d_ros.models.ess3d.decoder import BoxDecoder, DecoderOutput, FeatureLevels
from vg3d_ros.preprocessing.tiling import Tile
from vg3d_ros.sparse.voxels import SparseTensor, Voxels

REGRESSION_SCALE = 0.3  # of the decoder's correction to the detected box
MAX_BOXES_BEFORE_NMS = 40


@dataclass(frozen=True)
class DetectedInstances:
    instances: InstanceSet
    pyramid: list[SparseTensor]  # fine, middle and coarse, at the voxels of the instances
    voxel_instance_ids: Tensor  # of each fine voxel
    tile: Tile


@dataclass(frozen=True)
class RefinerOutput:
    decoder_output: DecoderOutput
    instance_ids: Tensor  # (N,) of each remaining voxel
    logits: Tensor  # (N,) the relation scorer's, plus a correction between -1 and 1
    bounds: Tensor  # (N, 2, 3) in the tile's model frame

    def compute_instance_logits(self, log_probabilities: Tensor) -> Tensor:
        """Returns the (B, I) logit of each instance's best voxel, and the lowest possible one if all were pruned."""
        batch_indices = torch.as_tensor(self.decoder_output.voxels.batch_indices, device=log_probabilities.device)
        flat_indices = batch_indices * log_probabilities.shape[1] + self.instance_ids
        min_logits = (log_probabilities.detach() - 1).flatten()
        return min_logits.scatter_reduce(0, flat_indices, self.logits, "amax").view_as(log_probabilities)


class BoxRefiner(nn.Module):
    def __init__(self, config: BundledConfig) -> None:
        super().__init__()
        self.config = config
        dim = config.box.hidden_dim
        level_channels = config.backbone.channels[DETECTION_LEVEL:]
        self.detection_head = DenseDetectionHead(level_channels[0], len(config.classes), config.voxel_size)
        self.adapters = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, dim)) for channels in level_channels
        )
        self.embed_score_features = nn.Linear(SCORE_FEATURE_COUNT, dim)
        self.embed_box_prior = nn.Linear(6, dim)
        self.decoder = BoxDecoder(config.box, config.query_parser.hidden_dim, 3 + VIEW_FEATURE_COUNT)
        nn.init.zeros_(self.decoder.regress.weight)
        nn.init.zeros_(self.decoder.regress.bias)

    def detect_instances(
        self, backbone_output: BackboneOutput, detections: DensePredictions, tile: Tile
    ) -> DetectedInstances:
        cloud = backbone_output.cloud
        fine, *coarser_levels = backbone_output.pyramid[DETECTION_LEVEL:]
        clusters = cluster_boxes(detections, self.config.background_class_count)
        rgb = None
        if cloud.rgb is not None and len(clusters.bounds):
            cluster_ids = clusters.voxel_cluster_ids[backbone_output.detection_indices]
            is_inside = (cloud.xyz == cloud.xyz.clip(*clusters.bounds[cluster_ids].swapaxes(0, 1))).all(1)
            rgb = compute_group_means(cloud.rgb, (cluster_ids + 1) * is_inside, len(clusters.bounds) + 1)[1:]
        instances = InstanceSet.from_arrays(
            clusters.class_probabilities,
            tile.from_model(clusters.bounds),
            rgb,
            clusters.confidences,
            tile.room_bounds,
            fine.features,
        )
        instance_ids = torch.as_tensor(clusters.voxel_cluster_ids, device=fine.features.device)
        pyramid = [fine[instance_ids >= 0]]
        for level in coarser_levels:
            voxels = pyramid[-1].voxels.coarser
            pyramid.append(SparseTensor(level.gather_features(voxels), voxels))
        return DetectedInstances(instances, pyramid, instance_ids[instance_ids >= 0], tile)

    def forward(self, detected: DetectedInstances, query: TileQuery) -> RefinerOutput:
        tile = detected.tile
        voxel_size = self.config.voxel_size
        like = query.scores.score_features
        origin = like.new_tensor(tile.origin)
        prior_bounds = ((detected.instances.bounds - origin) * tile.scale)[detected.voxel_instance_ids]
        box_priors = encode_boxes(prior_bounds, compute_voxel_positions(detected.pyramid[0].voxels, voxel_size, like))
        fine, middle, coarse = self._build_levels(detected, query.scores.score_features, box_priors)
        prior_logits = query.scores.log_probabilities.detach()[:, detected.voxel_instance_ids].flatten()
        is_candidate = select_topk_per_sample(
            prior_logits, build_occupancy_mask(fine), self.config.box.completion_candidates
        )

        def compute_positions(voxels: Voxels, _: int) -> Tensor:
            xyz = compute_voxel_positions(voxels, voxel_size, like) / tile.scale + origin
            room_offsets = xyz - like.new_tensor(tile.room_bounds.mean(0))
            return torch.cat([room_offsets, query.viewpoint.compute_features(xyz[:, :2])], 1)

        output = self.decoder(FeatureLevels(fine, middle, coarse, fine[is_candidate]), query.tokens, compute_positions)
        batch_voxel_indices = torch.as_tensor(fine.voxels.find_keys(output.voxels.keys), device=like.device)
        voxel_indices = batch_voxel_indices % len(detected.voxel_instance_ids)
        regression = output.regression * REGRESSION_SCALE + box_priors[voxel_indices]
        return RefinerOutput(
            decoder_output=output,
            instance_ids=detected.voxel_instance_ids[voxel_indices],
            logits=prior_logits[batch_voxel_indices] + output.logits.tanh(),
            bounds=decode_boxes(regression, compute_voxel_positions(output.voxels, voxel_size, like)),
        )

    def refine_boxes(self, detected: DetectedInstances, query: TileQuery) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For one sentence, returns the instance indices that NMS keeps, their logits, and their map-frame bounds.

        An instance's box is the weighted mean of its voxels' boxes, or its detected box if all were pruned.
        """
        output = self(detected, query)
        tile = detected.tile
        logits = output.compute_instance_logits(query.scores.log_probabilities)[0]
        is_member = output.instance_ids == torch.arange(len(logits), device=logits.device)[:, None]
        weights = is_member * output.decoder_output.logits.sigmoid()
        weight_sums = weights.sum(1)[:, None, None]
        mean_bounds = torch.einsum("in,nab->iab", weights, output.bounds) / weight_sums
        refined_bounds = mean_bounds / tile.scale + mean_bounds.new_tensor(tile.origin)
        bounds = torch.where(weight_sums > 0, refined_bounds, detected.instances.bounds).cpu().numpy().astype(float)

        order = logits.argsort(descending=True, stable=True)[:MAX_BOXES_BEFORE_NMS].cpu().numpy()
        indices = apply_nms(bounds, order)
        classes = detected.instances.predict_classes(self.config.background_class_count)[indices]
        indices = indices[compute_containment_nms_mask(bounds[indices], classes[:, None] == classes)]
        return indices, logits.cpu().numpy()[indices], bounds[indices]

    def _build_levels(
        self, detected: DetectedInstances, score_features: Tensor, box_priors: Tensor
    ) -> list[SparseTensor]:
        """Returns the pyramid once for each sentence, with its instances' score features max-pooled into it."""
        batch_size = len(score_features)
        voxel_scores = score_features[:, detected.voxel_instance_ids]
        levels = []
        for index, (level, adapter) in enumerate(zip(detected.pyramid, self.adapters, strict=True)):
            features = adapter(level.features)
            if index == 0:
                features = features + self.embed_box_prior(box_priors)
            else:
                parent_indices = level.voxels.find_parent_indices(detected.pyramid[index - 1].voxels)
                scatter_indices = torch.as_tensor(parent_indices, device=features.device)[:, None].expand_as(
                    voxel_scores
                )
                pooled = voxel_scores.new_zeros(batch_size, len(level.voxels), SCORE_FEATURE_COUNT)
                voxel_scores = pooled.scatter_reduce(1, scatter_indices, voxel_scores, "amax", include_self=False)
            features = (features + self.embed_score_features(voxel_scores)).flatten(0, 1)
            levels.append(SparseTensor(features, level.voxels.repeat_batch(batch_size)))
        return levels
