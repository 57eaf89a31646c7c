"""ConcreteNet's segmenter, with its seeds and masks in the space of centroid votes instead of points."""

import torch
from torch import Tensor

from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.concretenet.candidates import find_candidates
from vg3d_ros.models.concretenet.masks import DynamicKernels, SoftMasks
from vg3d_ros.models.concretenet.merging import MergeOutput
from vg3d_ros.models.concretenet.segmenter import InstancePredictions, PointHeads, PointPredictions

LENGTH_PRIOR_WEIGHT = 2.0  # of the log length in metres, added to the logit for merging
# A mask's prior logit falls linearly from a seed to the vote radius.
PRIOR_LOGIT_AT_SEED = 3
PRIOR_LOGIT_DROP = 9


class VoteSegmenter(PointHeads):
    def __init__(self, config: BundledConfig) -> None:
        super().__init__(config, config.mask.segmenter)
        self.vote_radius = config.mask.segmenter.vote_radius

    def forward(
        self, points: PointPredictions, xyz: Tensor, batch_indices: Tensor, object_lengths: Tensor | None = None
    ) -> InstancePredictions | None:
        """The points are in batch order.

        `object_lengths` estimates the longest side of each point's object. With it, parts of a desk merge more
        readily than two pillows side by side.
        """
        foreground = self.select_foreground(points, xyz, batch_indices)
        if foreground is None:
            return None
        votes = foreground.votes.detach()
        heatmap = foreground.heatmap_logits.sigmoid()
        candidates = find_candidates(foreground, votes, heatmap, self.kernel(foreground.features), self.config)

        pairs, logits = self.merging.score_pairs(candidates)
        linkage_logits = logits
        if object_lengths is not None:
            seed_lengths = object_lengths[foreground.indices[candidates.seeds]]
            linkage_logits = logits + LENGTH_PRIOR_WEIGHT * seed_lengths[pairs].amin(0).log()
        merged = self.merging.cluster_candidates(candidates, pairs, logits, linkage_logits)

        centers = votes[candidates.seeds][merged.first_candidates]
        kernels = self.dynamic(merged.embeddings, centers)
        # The fourth coordinate puts the samples of a batch out of each other's radius.
        scaled_votes = torch.cat([votes / self.vote_radius, 2 * foreground.batch_indices[:, None]], 1)
        distances = _compute_seed_distances(merged, scaled_votes[candidates.seeds], scaled_votes)
        masks = _compute_local_masks(
            kernels, self.build_mask_inputs(foreground.features, votes), foreground.indices, distances
        )
        return InstancePredictions(foreground.indices, votes, heatmap, candidates, merged, centers, masks)


def _compute_seed_distances(merged: MergeOutput, seeds: Tensor, positions: Tensor) -> Tensor:
    """Returns the (I, M) distance of each position from each instance's nearest seed."""
    distances = positions.new_full((len(merged.first_candidates), len(positions)), torch.inf)
    instance_ids = merged.instance_ids[:, None].expand(-1, len(positions))
    return distances.scatter_reduce_(0, instance_ids, torch.cdist(seeds, positions), "amin")


def _compute_local_masks(
    kernels: DynamicKernels, point_inputs: Tensor, point_indices: Tensor, distances: Tensor
) -> SoftMasks:
    """Scores the points at a distance below 1 from each instance."""
    instance_ids, nearby_indices = (distances < 1).nonzero().T
    counts = instance_ids.bincount(minlength=len(distances)).tolist()
    logits = _compute_paired_logits(kernels, point_inputs.index_select(0, nearby_indices), instance_ids, counts)
    logits = logits + PRIOR_LOGIT_AT_SEED - PRIOR_LOGIT_DROP * distances[instance_ids, nearby_indices]
    return SoftMasks(list(point_indices[nearby_indices].split(counts)), list(logits.split(counts)))


def _compute_paired_logits(kernels: DynamicKernels, inputs: Tensor, instance_ids: Tensor, counts: list[int]) -> Tensor:
    """Scores each of N inputs with one instance's kernel. `instance_ids` ascend, with those `counts`."""
    if inputs.device.type == "cpu":
        instance_kernels = kernels.split_instances([1] * len(counts))
        return torch.cat(list(map(DynamicKernels.compute_logits, instance_kernels, inputs.split(counts))), 1)[0]
    # On a GPU, gathering the weights is faster than a loop over the instances.
    hidden = (kernels.hidden_weights.index_select(0, instance_ids) * inputs[:, None]).sum(2).relu()
    output_weights = kernels.output_weights.index_select(0, instance_ids)[:, 0]
    return (hidden * output_weights).sum(1) + kernels.output_biases.index_select(0, instance_ids).flatten()
