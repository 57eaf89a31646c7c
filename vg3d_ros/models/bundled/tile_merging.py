"""Merges the instances of overlapping tiles, so that each counts once and is whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_pairwise_containment, compute_pairwise_iou
from vg3d_ros.models.bundled.detection_head import compute_class_similarity
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.preprocessing.tiling import Tile

BOUNDS_PADDING = np.array([[-0.015], [0.015]])  # metres; flat instances would otherwise never overlap
MIN_CLASS_SIMILARITY = 0.3
MIN_DUPLICATE_OVERLAP = 0.25
MIN_WHOLE_CLEARANCE = 0.6  # tile margins; an instance nearer to the tile's border may continue beyond it


@dataclass(frozen=True, eq=False)
class MergedInstances:
    instances: InstanceSet  # of all tiles in order; a duplicate has confidence 0
    tile_starts: np.ndarray  # (T + 1,) where each tile's instances begin
    is_primary: np.ndarray  # (I,) false where another tile represents the instance
    fragments: dict[int, np.ndarray]  # for a primary instance that its tile cuts: its instance in every tile

    def get_tile_slice(self, tile_index: int) -> slice:
        return slice(self.tile_starts[tile_index], self.tile_starts[tile_index + 1])


def merge_instances(tile_instances: Sequence[InstanceSet], tiles: Sequence[Tile]) -> MergedInstances:
    counts = [len(instances) for instances in tile_instances]
    tile_starts = np.cumsum([0, *counts])
    instances = InstanceSet.concatenate_sets(tile_instances)
    bounds = instances.bounds.cpu().numpy().copy()
    tile_bounds = np.split(bounds, tile_starts[1:-1])
    is_primary = np.concatenate(list(map(Tile.compute_ownership_mask, tiles, tile_bounds)))
    clearances = np.concatenate(list(map(Tile.compute_border_clearance, tiles, tile_bounds)))
    scales = np.repeat([tile.scale for tile in tiles], counts)

    class_probabilities = instances.class_probabilities.cpu().numpy()
    matches = _match_across_tiles(tiles, tile_starts, bounds + BOUNDS_PADDING, class_probabilities)
    edges = np.concatenate([np.zeros((2, 0), int), *matches], 1)
    component_ids = grid.label_components(edges, len(bounds))
    fragments = {}
    for component_id in np.unique(component_ids[edges[0][is_primary[edges].any(0)]]):
        members = np.flatnonzero(component_ids == component_id)
        primary = max(members[is_primary[members]], key=clearances.__getitem__)
        is_primary[members] = members == primary
        if clearances[primary] < MIN_WHOLE_CLEARANCE:
            members = members[scales[members] == scales[primary]]
            fragments[int(primary)] = members
            bounds[primary] = compute_bounds(bounds[members].reshape(-1, 3))
    to_tensor = instances.bounds.new_tensor
    instances = replace(instances, bounds=to_tensor(bounds), confidences=instances.confidences * to_tensor(is_primary))
    return MergedInstances(instances, tile_starts, is_primary, fragments)


def _match_across_tiles(
    tiles: Sequence[Tile], tile_starts: np.ndarray, bounds: np.ndarray, class_probabilities: np.ndarray
) -> Iterator[np.ndarray]:
    """Yields the (2, P) mutual best matches of each pair of tiles, judged within the space that both see."""
    extents = np.array([tile.extent for tile in tiles])
    shared_lows = np.maximum(extents[:, None, 0], extents[:, 0])
    shared_highs = np.minimum(extents[:, None, 1], extents[:, 1])
    has_instances = np.diff(tile_starts) > 0
    is_overlapping = (shared_lows < shared_highs).all(2) & np.outer(has_instances, has_instances)
    for first_tile, second_tile in np.argwhere(np.triu(is_overlapping, 1)):
        first = np.arange(tile_starts[first_tile], tile_starts[first_tile + 1])
        second = np.arange(tile_starts[second_tile], tile_starts[second_tile + 1])
        shared_space = shared_lows[first_tile, second_tile], shared_highs[first_tile, second_tile]
        overlaps = _compute_overlaps(bounds[first].clip(*shared_space), bounds[second].clip(*shared_space))
        overlaps *= (
            compute_class_similarity(class_probabilities[first], class_probabilities[second]) > MIN_CLASS_SIMILARITY
        )
        is_mutual_best = (overlaps == overlaps.max(0)) & (overlaps == overlaps.max(1)[:, None])
        first_indices, second_indices = np.nonzero((overlaps > MIN_DUPLICATE_OVERLAP) & is_mutual_best)
        yield np.array([first[first_indices], second[second_indices]])


def _compute_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The footprints' IoU times the containment of the heights: a tile may see a table's top but not its legs."""
    return compute_pairwise_iou(first[..., :2], second[..., :2]) * compute_pairwise_containment(
        first[..., 2:], second[..., 2:]
    )
