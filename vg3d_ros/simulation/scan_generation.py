"""Generates a labelled scan from a seed."""

import numpy as np

from vg3d_ros.simulation.layout import generate_room, generate_table_scene
from vg3d_ros.simulation.mesh_assets import AssetLibrary
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import WALL_THICKNESS_M
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.simulation.scanner import scan_room, scan_table

_MIN_POINT_COUNT = 5000
_SINGLE_ROOM_PROBABILITY = 0.8
_ADJOINING_ROOM_TYPES = ("bathroom", "bathroom", "hallway", "utility room")
# Each room's points are cropped inside the shared wall, which spans y = -WALL_THICKNESS_M to 0.
_MAIN_ROOM_MIN_Y_M = -0.1
_ADJOINING_ROOM_MAX_Y_M = -0.03


def is_table_top_seed(seed: int) -> bool:
    return seed % 8 == 7


def simulate_scan(seed: int, assets: AssetLibrary) -> Scan:
    """Every eighth seed gives a table-top scan. Training uses seeds from 0 up, which exclude the held-out assets."""
    rng = RandomGenerator(str(seed))  # an integer seed would lose its sign
    usable_assets = {
        category: [asset for asset in category_assets if seed < 0 or not asset.is_held_out]
        for category, category_assets in assets.items()
    }
    is_table_top = is_table_top_seed(seed)
    while True:
        if is_table_top:
            scan = scan_table(generate_table_scene(rng, usable_assets))
        else:
            scan = _simulate_room_scan(rng, usable_assets)
        if len(scan.xyz) > _MIN_POINT_COUNT:
            return scan


def _simulate_room_scan(rng: RandomGenerator, assets: AssetLibrary) -> Scan:
    """Scans one room, and sometimes a small adjoining room behind its wall at y = 0."""
    main_room = generate_room(rng, assets)
    main_scan = scan_room(main_room)
    if rng.bernoulli(_SINGLE_ROOM_PROBABILITY):
        return main_scan
    adjoining_room = generate_room(rng, assets, rng.choice(_ADJOINING_ROOM_TYPES))
    adjoining_scan = scan_room(adjoining_room)
    offset_x = rng.choice([0, main_room.size[0] - adjoining_room.size[0]])
    offset_y = -WALL_THICKNESS_M - adjoining_room.size[1]
    adjoining_xyz = adjoining_scan.xyz + np.array([offset_x, offset_y, 0], np.float32)
    merged_scan = Scan(
        xyz=np.concatenate([main_scan.xyz, adjoining_xyz]),
        rgb=np.concatenate([main_scan.rgb, adjoining_scan.rgb]),
        instance_ids=np.concatenate([main_scan.instance_ids, adjoining_scan.instance_ids + len(main_scan.objects)]),
        objects=main_scan.objects + adjoining_scan.objects,
    )
    keep_mask = np.append(main_scan.xyz[:, 1] > _MAIN_ROOM_MIN_Y_M, adjoining_xyz[:, 1] < _ADJOINING_ROOM_MAX_Y_M)
    return merged_scan.select_points(np.flatnonzero(keep_mask))
