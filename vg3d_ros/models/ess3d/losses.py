"""ESS3D's label assignment and losses. A sequence of bounds has one (G, 2, 3) tensor for each sample of the batch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from vg3d_ros.models.ess3d.boxes import compute_diou_loss, compute_voxel_positions
from vg3d_ros.models.ess3d.decoder import DecoderOutput
from vg3d_ros.models.ess3d.pruning import PruningOutput
from vg3d_ros.sparse.voxels import Voxels

KEEP_CUBE_SIZE = 3.25  # in voxels of the pruned level, around each relevant object's centre
POSITIVE_VOXEL_COUNT = 32  # for each target
FOCAL_ALPHA = 0.25

# Takes N voxels of one sample and its batch index. Returns the (N, G) mask of the targets that each may be assigned.
EligibilityFunction = Callable[[Voxels, int], Tensor]


def compute_box_losses(
    output: DecoderOutput,
    predicted_bounds: Tensor,
    voxel_size: float,
    target_bounds: Sequence[Tensor],
    relevant_bounds: tuple[Sequence[Tensor], Sequence[Tensor]],
    compute_eligibility: EligibilityFunction | None = None,
) -> dict[str, Tensor]:
    """`relevant_bounds` are the objects that the scene stage and the target stage should keep."""

    def compute_detection_loss(voxels: Voxels, logits: Tensor) -> tuple[Tensor, Tensor]:
        assignments = assign_targets(voxels, voxel_size, target_bounds, compute_eligibility)
        is_positive = assignments >= 0
        return compute_focal_loss(logits, is_positive).sum() / is_positive.sum().clamp(min=1), assignments

    objectness_loss, assignments = compute_detection_loss(output.voxels, output.logits)
    is_positive = assignments >= 0
    box_losses = compute_diou_loss(
        predicted_bounds[is_positive], torch.cat(list(target_bounds))[assignments[is_positive]]
    )
    completion_losses = [compute_detection_loss(stage.voxels, stage.logits)[0] for stage in output.completions]
    pruning_losses = [
        compute_pruning_loss(stage, voxel_size, bounds)
        for stage, bounds in zip(output.prunings, relevant_bounds, strict=False)
    ]
    zero = objectness_loss.new_zeros(())
    return {
        "objectness": objectness_loss,
        "completion": sum(completion_losses, zero),
        "pruning": sum(pruning_losses, zero) / 3,
        "box": box_losses.sum() / max(len(box_losses), 1),
    }


def compute_focal_loss(logits: Tensor, is_positive: Tensor) -> Tensor:
    signed_logits = torch.where(is_positive, logits, -logits)
    weights = torch.where(is_positive, FOCAL_ALPHA, 1 - FOCAL_ALPHA)
    return -weights * (-signed_logits).sigmoid().square() * logsigmoid(signed_logits)


def assign_targets(
    voxels: Voxels,
    voxel_size: float,
    target_bounds: Sequence[Tensor],
    compute_eligibility: EligibilityFunction | None = None,
) -> Tensor:
    """Returns each voxel's index among the batch's targets, or -1. A target gets the voxels nearest to its centre."""
    assignments = []
    first_target_index = 0
    for batch_index, (indices, offsets) in enumerate(_iterate_center_offsets(voxels, voxel_size, target_bounds)):
        distances = offsets.norm(dim=2)
        if compute_eligibility is not None:
            distances = distances.masked_fill(~compute_eligibility(voxels[indices], batch_index), torch.inf)
        max_distances = distances.kthvalue(min(POSITIVE_VOXEL_COUNT + 1, len(indices)), 0).values
        nearest_distances, nearest_targets = distances.min(1)
        is_positive = nearest_distances < max_distances[nearest_targets]
        assignments.append(torch.where(is_positive, nearest_targets + first_target_index, -1))
        first_target_index += offsets.shape[1]
    return torch.cat(assignments)


def compute_pruning_loss(stage: PruningOutput, voxel_size: float, relevant_bounds: Sequence[Tensor]) -> Tensor:
    losses = []
    for indices, offsets in _iterate_center_offsets(stage.voxels, voxel_size, relevant_bounds):
        should_keep = (offsets.abs().amax(2) < KEEP_CUBE_SIZE * stage.voxels.stride * voxel_size / 2).any(1)
        loss = compute_focal_loss(stage.logits[indices], ~should_keep).sum()
        losses.append(loss / (int(should_keep.sum()) or len(indices)))
    return torch.stack(losses).mean()


def _iterate_center_offsets(
    voxels: Voxels, voxel_size: float, bounds: Sequence[Tensor]
) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Yields each sample's voxel indices, and their (N, G, 3) offsets from the centres of its boxes."""
    batch_indices = voxels.batch_indices
    positions = compute_voxel_positions(voxels, voxel_size, bounds[0])
    for batch_index, sample_bounds in enumerate(bounds):
        indices = np.flatnonzero(batch_indices == batch_index)
        yield indices, positions[indices, None] - sample_bounds.mean(1)
