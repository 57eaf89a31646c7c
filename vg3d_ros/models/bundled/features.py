"""The measurements that attributes and relations refer to. None changes when the room is rotated by 90 degrees.

The constants bring each feature to about zero mean and unit variance, and the weights depend on them.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from vg3d_ros.geometry.transforms import project_ahead_and_left
from vg3d_ros.models.bundled.instances import SIZE_PADDING, InstanceSet
from vg3d_ros.models.bundled.viewpoint import PlanarViewpoint

INSTANCE_FEATURE_COUNT = 17
RANK_FEATURE_COUNT = 12
PAIR_FEATURE_COUNT = 26
WALL_DIRECTIONS = [[-1, 0], [0, -1], [1, 0], [0, 1]]  # in the order of InstanceSet.wall_distances


def compute_instance_features(instances: InstanceSet) -> Tensor:
    """Returns (I, INSTANCE_FEATURE_COUNT): size, height, colour, position in the room and confidence."""
    sizes = instances.sizes
    room_bounds = instances.room_bounds
    rgb, has_color = instances.colors.split([3, 1], 1)
    gray = rgb.mean(1, keepdim=True)
    wall_distances = instances.wall_distances.unflatten(1, (2, 2)).amin(1).sort(1).values
    center_offsets = (instances.centers - room_bounds.mean(1)) / (room_bounds[:, 1] - room_bounds[:, 0] + 0.1)
    columns = [
        torch.cat([sizes[:, :2].sort(1).values, sizes[:, 2:]], 1).log() + 0.7,
        instances.bounds[:, :, 2] - room_bounds[:, :1, 2] - 0.7,
        4 * (gray - 0.45) * has_color,
        8 * (rgb - gray),
        3 * (rgb - gray) / (gray + 0.1),
        has_color,
        (wall_distances + 0.1).log() + 0.7,
        6 * center_offsets[:, :2].norm(dim=1, keepdim=True) - 2,
        4 * instances.confidences[:, None] - 3,
    ]
    return torch.cat(columns, 1)


def compute_rank_features(instances: InstanceSet, peer_weights: Tensor, viewpoint: PlanarViewpoint) -> Tensor:
    """Returns (B, I, RANK_FEATURE_COUNT): soft counts of the peers above and below each instance, by six measures.

    `peer_weights` is (B, I). Without a viewpoint, the peers are seen from the centre of their room.
    """
    centers = instances.centers
    sizes = instances.sizes
    lengths = sizes[:, :2].amax(1)
    shares = peer_weights / peer_weights.sum(1, keepdim=True)
    if viewpoint.position is None:
        position = shares @ instances.room_bounds.mean(1)[:, :2]
    else:
        position = viewpoint.position.expand(len(shares), 2)
    if viewpoint.forward is None:
        forward = normalize(shares @ centers[:, :2] - position, dim=1)
    else:
        forward = viewpoint.forward.expand_as(position)

    # Each measure is divided by the smallest difference that people notice.
    intrinsic_measures = torch.stack(
        [sizes.prod(1).log() / 0.15, sizes[:, 2].log() / 0.06, lengths.log() / 0.08, centers[:, 2] / 0.06]
    )
    resolution = (shares @ lengths).clamp(max=0.6)[:, None] / 8  # finer for mugs than for chairs
    offsets = centers[:, :2] - position[:, None]
    _, left = project_ahead_and_left(offsets, forward[:, None])
    view_measures = torch.stack([left / resolution, offsets.norm(dim=2) / resolution], 1)

    peers = peer_weights[:, None, :] * (1 - torch.eye(len(instances), device=centers.device))
    intrinsic_comparisons = (intrinsic_measures[:, None] - intrinsic_measures[..., None]).sigmoid()
    view_comparisons = (view_measures[:, :, None] - view_measures[..., None]).sigmoid()
    counts_above = torch.cat(
        [
            torch.einsum("bij,mij->bim", peers, intrinsic_comparisons),
            torch.einsum("bij,bmij->bim", peers, view_comparisons),
        ],
        2,
    )
    counts = torch.cat([counts_above, peers.sum(2, keepdim=True) - counts_above], 2)
    return (counts.clamp(min=0) + 0.25).log()


def compute_pair_features(targets: InstanceSet, anchors: InstanceSet, viewpoint: PlanarViewpoint) -> Tensor:
    """Returns (I, J, PAIR_FEATURE_COUNT): where each target is, from the viewpoint and from each anchor's front."""
    target_bounds = targets.bounds[:, None]
    anchor_bounds = anchors.bounds[None]
    offsets = targets.centers[:, None] - anchors.centers
    distances = offsets[..., :2].norm(dim=2, keepdim=True) + 0.05
    overlap_high = target_bounds[:, :, 1].minimum(anchor_bounds[:, :, 1])
    overlap_low = target_bounds[:, :, 0].maximum(anchor_bounds[:, :, 0])
    overlaps = overlap_high - overlap_low + SIZE_PADDING
    gaps = (-overlaps).clamp(min=0)
    shared_footprints = overlaps[..., :2].clamp(min=0).prod(2, keepdim=True)

    position = anchors.room_bounds.mean(1)[:, :2] if viewpoint.position is None else viewpoint.position
    view_directions = normalize(anchors.centers[:, :2] - position, dim=1)
    # An anchor is assumed to have its back to the nearest wall, and preferably a long side.
    wall_indices = (anchors.wall_distances + 0.3 * anchors.sizes[:, :2].repeat(1, 2)).argmin(1)
    back_directions = offsets.new_tensor(WALL_DIRECTIONS)[wall_indices]
    directional_offsets = torch.stack(
        [
            *project_ahead_and_left(offsets[..., :2], view_directions),
            *project_ahead_and_left(offsets[..., :2], back_directions),
        ],
        2,
    )

    bottom_above_top = target_bounds[:, :, 0, 2] - anchor_bounds[:, :, 1, 2]
    top_above_bottom = target_bounds[:, :, 1, 2] - anchor_bounds[:, :, 0, 2]
    heights = torch.stack([offsets[..., 2], bottom_above_top, top_above_bottom], 2)
    target_log_lengths = targets.sizes[:, :2].amax(1).log()
    anchor_log_lengths = anchors.sizes[:, :2].amax(1).log()
    columns = [
        distances.log(),
        distances.clamp(max=15) / 2 - 1,
        (gaps.norm(dim=2, keepdim=True) + 0.05).log() + 1,
        (gaps[..., :2].norm(dim=2, keepdim=True) + 0.05).log() + 1,
        2 * shared_footprints / targets.sizes[:, None, :2].prod(2, keepdim=True),
        2 * shared_footprints / anchors.sizes[:, :2].prod(1, keepdim=True),
        heights.clamp(-3, 3),
        (6 * heights).tanh(),
        directional_offsets / distances,
        (directional_offsets / 3).tanh() * 3,
        (5 * directional_offsets[..., 1::2]).tanh(),
        torch.stack(torch.broadcast_tensors(target_log_lengths[:, None], anchor_log_lengths), 2),
        (anchors.wall_distances.amin(1) + 0.1).log().expand_as(distances[..., 0])[..., None],
        torch.full_like(distances, viewpoint.position is not None),
    ]
    return torch.cat(columns, 2)
