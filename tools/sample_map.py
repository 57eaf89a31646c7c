"""Writes the sample map, a room that is in no training set, and its instance ids for the tests.

Any change to the simulator changes the furniture's shapes, so check the tests and the README's figure afterwards.
"""

from pathlib import Path

import numpy as np

from vg3d_ros.cloud.files import SAMPLE_MAP, write_cloud
from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry import grid
from vg3d_ros.simulation.materials import Material
from vg3d_ros.simulation.placed_object import PlacedObject
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.scanner import scan_room

QUARTER_TURN = np.pi / 2
POINT_SPACING = 0.025  # metres
INSTANCE_IDS_PATH = Path(__file__).parents[1] / "tests/support/sample_instance_ids.npz"


def build_sample_room() -> Room:
    """Its first objects are the red chair by the window, two blue chairs, their table and the sofa."""
    room = Room(RandomGenerator("sample 62"), 5.6, 4.4, {}, is_rectangular=True)

    def create_colored_object(
        category: str, color: str, rgb: tuple[float, float, float], **options: float
    ) -> PlacedObject:
        instance = room.create_object(category, **options)
        instance.shape.replace_material(Material(color, rgb, 0.04))
        return instance

    blue_chair = create_colored_object("chair", "blue", (0.15, 0.3, 0.65))
    sofa = create_colored_object("sofa", "green", (0.25, 0.5, 0.35))
    room.add_objects([
        create_colored_object("chair", "red", (0.7, 0.14, 0.12)).centre_at(4.3, 3.85, 2 * QUARTER_TURN),
        blue_chair.centre_at(0.55, 1.2, -QUARTER_TURN),
        blue_chair.centre_at(2.45, 1.2, QUARTER_TURN),
        create_colored_object("table", "brown", (0.55, 0.38, 0.22), width=1.3, depth=0.69).centre_at(1.5, 1.2),
        sofa.centre_at(1.9, 4.35 - sofa.shape.size[1] / 2, 2 * QUARTER_TURN),
        create_colored_object("coffee table", "beige", (0.8, 0.7, 0.5)).centre_at(1.9, 2.75),
        create_colored_object("bookshelf", "brown", (0.45, 0.3, 0.2)).centre_at(5.38, 1.9, QUARTER_TURN),
        create_colored_object("trash can", "grey", (0.4, 0.4, 0.42)).centre_at(3.3, 0.35),
        room.create_object("plant", is_floor_standing=True).centre_at(5.1, 3.8),
    ])  # fmt: skip
    for wall, category, center_x, width, (min_z, max_z) in (
        (room.walls[2], "window", 1.3, 1.3, (0.9, 2.0)),
        (room.walls[0], "door", 4.3, 0.85, (0, 2.03)),
    ):
        wall.openings.append(((center_x - width / 2, center_x + width / 2), (min_z, max_z)))
        fixture = room.create_object(category, width=width, height=max_z - min_z)
        room.objects.append(fixture.apply_offset(center_x, 0, min_z).to_parent_frame(wall))
    return room


def main() -> None:
    scan = scan_room(build_sample_room())
    scan = scan.select_points(np.unique(grid.compute_voxel_keys(scan.xyz, POINT_SPACING), return_index=True)[1])
    write_cloud(SAMPLE_MAP, Points(scan.xyz.astype(np.float32), scan.rgb))
    np.savez_compressed(INSTANCE_IDS_PATH, instance_ids=scan.instance_ids)


if __name__ == "__main__":
    main()
