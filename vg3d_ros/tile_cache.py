"""Encodes a preprocessed map tile by tile, and reuses the tiles whose points are unchanged."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from vg3d_ros.cloud.points import Points
from vg3d_ros.models.base import GroundingModel
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.preprocessing.tiling import Tile
from vg3d_ros.tracking.observation import Detections
from vg3d_ros.tracking.tracker import Tracker, TrackSet

PROGRESS_DELAY_SECONDS = 3


@dataclass(frozen=True, eq=False)
class EncodedMap:
    """What one model keeps of one rotation of a map."""

    model: GroundingModel[Any, Any]
    cloud: PreprocessedCloud
    tile_cache: dict[bytes, dict[Mode, Any]]  # tile features, by the digest of the tile's content
    merged_tiles: dict[Mode, Any]
    object_ids: dict[Mode, dict[int, int]] = field(default_factory=dict)  # by `Proposal.instance_index`


def encode_map(
    model: GroundingModel[Any, Any],
    modes: Sequence[Mode],
    cloud: PreprocessedCloud,
    superpoints: np.ndarray | None,
    previous: EncodedMap | None,
    resample: bool,
) -> EncodedMap:
    points = Points(cloud.xyz, cloud.rgb, superpoints)
    previous_cache = previous.tile_cache if previous else {}
    tile_cache = {}
    tile_features = []
    for tile in tqdm(cloud.tiles, "encoding", delay=PROGRESS_DELAY_SECONDS, leave=False, disable=None):
        tile_points = points.select_indices(tile.point_indices)
        digest = _compute_digest(tile_points, tile)
        tile_cache[digest] = previous_cache.get(digest) or model.encode_tile(tile_points, tile, modes, resample)
        tile_features.append(tile_cache[digest])
    merged_tiles = {
        mode: model.merge_tiles([features[mode] for features in tile_features], cloud.tiles, mode) for mode in modes
    }
    return EncodedMap(model, cloud, tile_cache, merged_tiles)


def track_objects(
    tracker: Tracker, encoded_maps: Mapping[Mode, Sequence[EncodedMap]], previous: TrackSet | None
) -> tuple[dict[Mode, list[EncodedMap]], TrackSet | None]:
    """Returns the maps with object ids and smoothed estimates, and the tracks if any model detects instances."""
    detections = {}
    for mode in reversed(list(encoded_maps)):  # masks first, because their bounds are more exact
        for rotation_index, encoded_map in enumerate(encoded_maps[mode]):
            model = encoded_map.model
            if (estimates := model.describe_instances(encoded_map.merged_tiles[mode])) is not None:
                detections[mode, rotation_index] = Detections(estimates, model.config.classes, encoded_map.cloud)
    tracked_maps = {mode: list(maps) for mode, maps in encoded_maps.items()}
    if not detections:
        return tracked_maps, None

    update = tracker.update_tracks(detections, previous)
    for (mode, rotation_index), estimates in update.estimates.items():
        encoded_map = encoded_maps[mode][rotation_index]
        merged_tiles = encoded_map.model.update_instances(encoded_map.merged_tiles[mode], estimates)
        ids = update.instance_ids[mode, rotation_index].tolist()
        tracked_maps[mode][rotation_index] = replace(
            encoded_map,
            merged_tiles={**encoded_map.merged_tiles, mode: merged_tiles},
            object_ids={mode: dict(zip(estimates.instance_indices.tolist(), ids, strict=True))},
        )
    return tracked_maps, update.tracks


def _compute_digest(points: Points, tile: Tile) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)
    for array in (
        points.xyz,
        points.rgb,
        points.superpoints,
        tile.origin,
        tile.room_bounds,
        tile.core,
        *tile.excluded_regions,
    ):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
