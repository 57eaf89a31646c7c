"""The loss terms of the mask reranker and the box refiner, for the queries at `query_indices` in a sample."""

from typing import cast

import torch
from torch import Tensor

from vg3d_ros.geometry.grid import BATCH_SHIFT
from vg3d_ros.models.bundled.box_refiner import BoxRefiner, DetectedInstances
from vg3d_ros.models.bundled.mask_reranker import MaskReranker, SegmentedInstances
from vg3d_ros.models.bundled.relation_scorer import TileQuery
from vg3d_ros.models.concretenet.losses import compute_camera_loss, compute_contrastive_loss, compute_selection_loss
from vg3d_ros.models.ess3d.losses import compute_box_losses
from vg3d_ros.sparse.voxels import Voxels
from vg3d_ros.training.bundled.grounding_dataset import GroundingSample
from vg3d_ros.training.bundled.perception_dataset import BOX_PADDING

CAMERA_LOSS_WEIGHT = 0.02


def compute_mask_reranker_losses(
    head: MaskReranker, sample: GroundingSample, query: TileQuery, query_indices: Tensor
) -> dict[str, Tensor]:
    tile_features = cast(SegmentedInstances, sample.tile_features)
    target_distribution = sample.target_distribution[query_indices]
    fusion = head(tile_features, query)
    terms = {
        "selection": compute_selection_loss(fusion.logits, target_distribution),
        "contrastive": compute_contrastive_loss(
            fusion.tokens.compute_mean(), fusion.instance_features, target_distribution
        ),
    }
    if query.viewpoint.position is not None:
        predicted_positions = head.fusion.locate_camera(fusion.camera_features)[:, :2]
        true_position = query.viewpoint.position - tile_features.room_center
        terms["camera"] = CAMERA_LOSS_WEIGHT * compute_camera_loss(predicted_positions, true_position)
    return terms


def compute_box_refiner_losses(
    head: BoxRefiner, sample: GroundingSample, query: TileQuery, query_indices: Tensor
) -> dict[str, Tensor]:
    tile_features = cast(DetectedInstances, sample.tile_features)
    target_distribution = sample.target_distribution[query_indices]
    new_tensor = target_distribution.new_tensor
    true_bounds = new_tensor(tile_features.tile.to_model(sample.scene_graph.bounds)) + new_tensor(BOX_PADDING)
    target_indices = [sample.queries[index].target_indices for index in query_indices.tolist()]
    target_bounds = [true_bounds[indices] for indices in target_indices]
    voxel_matches = torch.as_tensor(sample.matched_indices, device=true_bounds.device)[tile_features.voxel_instance_ids]

    def compute_eligibility_mask(voxels: Voxels, batch_index: int) -> Tensor:
        """A voxel may only predict the target that its detected instance matches."""
        voxel_indices = tile_features.pyramid[0].voxels.find_keys(voxels.keys - (batch_index << BATCH_SHIFT))
        return voxel_matches[voxel_indices, None] == voxel_matches.new_tensor(target_indices[batch_index])

    output = head(tile_features, query)
    pruning_targets = (target_bounds, target_bounds)
    terms = compute_box_losses(
        output.decoder_output,
        output.bounds,
        head.config.voxel_size,
        target_bounds,
        pruning_targets,
        compute_eligibility_mask,
    )
    instance_logits = output.compute_instance_logits(query.scores.log_probabilities)
    terms["box selection"] = compute_selection_loss(instance_logits, target_distribution)
    return terms
