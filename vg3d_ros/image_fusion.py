"""Adds what camera frames show to a map's encodings. It is imported only once there are frames."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import torch

from vg3d_ros.camera.appearance import Appearance, get_length, select_views
from vg3d_ros.camera.encoder import load_encoder
from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.camera.matching import AppearanceMatcher
from vg3d_ros.options import Mode
from vg3d_ros.scene import Scene, get_images, get_tracks
from vg3d_ros.tile_cache import EncodedMap


@dataclass(frozen=True, eq=False)
class SceneImages:
    cloud_scene: Scene  # without any image evidence, so that none is fused twice
    appearance: Appearance
    matcher: AppearanceMatcher


def add_frames(scene: Scene, frames: Iterable[CameraFrame], previous: Scene | None, device: torch.device) -> Scene:
    """Returns `scene` with its own views, those of `previous` that still hold, and the better ones of `frames`."""
    images = get_images(scene)
    previous_images = get_images(previous) if previous else None
    cloud_scene = images.cloud_scene if images else scene
    objects = cloud_scene.objects
    appearance = images.appearance if images else Appearance()
    if previous_images is not None and (tracks := get_tracks(scene)) is not None:
        appearance = appearance.adopt_views(previous_images.appearance, tracks.table.ids.tolist(), objects)
    rgb = next(iter(scene._encoded_maps.values()))[0].cloud.rgb
    selected = select_views(frames, scene.xyz, rgb, scene.up_rotation[2], objects, appearance.views)
    if not appearance.views and not any(selected.values()):
        return cloud_scene
    encoder = load_encoder(device)
    appearance = appearance.add_views(selected, objects, encoder)
    matcher = AppearanceMatcher(appearance, {item.id: get_length(item) for item in objects}, encoder)
    encoded_maps = {
        mode: [_fuse_classes(encoded_map, mode, matcher) for encoded_map in maps]
        for mode, maps in cloud_scene._encoded_maps.items()
    }
    return replace(cloud_scene, _encoded_maps=encoded_maps, _images=SceneImages(cloud_scene, appearance, matcher))


def _fuse_classes(encoded_map: EncodedMap, mode: Mode, matcher: AppearanceMatcher) -> EncodedMap:
    model = encoded_map.model
    merged_tiles = encoded_map.merged_tiles[mode]
    if not model.uses_images or (estimates := model.describe_instances(merged_tiles)) is None:
        return encoded_map
    object_ids = [encoded_map.object_ids[mode][index] for index in estimates.instance_indices.tolist()]
    probabilities = matcher.fuse_class_probabilities(estimates.class_probabilities, model.config.classes, object_ids)
    merged_tiles = model.update_instances(merged_tiles, replace(estimates, class_probabilities=probabilities))
    return replace(encoded_map, merged_tiles={**encoded_map.merged_tiles, mode: merged_tiles})
