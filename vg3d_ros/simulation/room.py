"""A room being furnished: its walls, its objects and its occupied space."""

from typing import Any

import numpy as np

from vg3d_ros.simulation.furniture import BUILDERS
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.mesh_assets import AssetLibrary
from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject, Wall
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import compute_overlap_extents
from vg3d_ros.simulation.shape_augmentation import augment_shape

WALL_THICKNESS_M = 0.12
_MIN_IRREGULAR_ROOM_SIDE_M = 2.8
_WALL_PENETRATION_TOLERANCE_M = 0.06
_OVERLAP_TOLERANCE_M = 0.025
_PROBABILITY_PER_ASSET = 0.12
_MAX_ASSET_PROBABILITY = 0.35


class Room:
    """Spans from the origin to `size`, in metres."""

    def __init__(
        self, rng: RandomGenerator, width: float, depth: float, assets: AssetLibrary, is_rectangular: bool = False
    ) -> None:
        """Unless `is_rectangular`, a large room may be L-shaped and have protrusions on its walls."""
        self.rng = rng
        self.assets = assets
        self.size = np.array([width, depth, rng.uniform(2.35, 3.1)])
        self.wall_material = sample_material(rng, "plaster")
        self.objects: list[PlacedObject] = []
        self._occupied_bounds = np.zeros((0, 2, 3))

        may_be_irregular = not is_rectangular and min(width, depth) > _MIN_IRREGULAR_ROOM_SIDE_M
        outline = [(0.0, 0.0), (width, 0.0), (width, depth), (0.0, depth)]
        if may_be_irregular and rng.bernoulli(0.45):
            inner_x = width - rng.uniform(0.3, 0.4 * width)
            inner_y = depth - rng.uniform(0.3, 0.4 * depth)
            outline[2:3] = [(width, inner_y), (inner_x, inner_y), (inner_x, depth)]
            self.reserve_space(np.array([(inner_x, inner_y, 0), self.size]))
        edges = np.roll(outline, -1, axis=0) - outline
        self.walls = [
            Wall(position=np.array([*start, 0]), yaw=np.arctan2(edge[1], edge[0]), length=np.hypot(*edge))
            for start, edge in zip(outline, edges, strict=True)
        ]
        if may_be_irregular:
            for _ in range(rng.choice([0, 1, 1, 2])):
                self._add_wall_protrusion()

    def create_object(self, category: str, **builder_options: Any) -> PlacedObject:
        """Creates an object at the origin, without adding it to the room.

        `builder_options` set sizes that other objects depend on, so they disable mesh assets and shape augmentation.
        """
        rng = self.rng
        if builder_options:
            return PlacedObject(category, BUILDERS[category](rng, **builder_options))
        assets = self.assets.get(category, [])
        if rng.bernoulli(min(_MAX_ASSET_PROBABILITY, _PROBABILITY_PER_ASSET * len(assets))):
            shape = rng.choice(assets).build_shape(rng, category)
        else:
            shape = BUILDERS[category](rng)
        return PlacedObject(category, augment_shape(rng, shape, category))

    def add_objects(self, group: ObjectGroup) -> ObjectGroup:
        """Adds the objects and reserves their space, with no collision check. Returns `group`."""
        for placed_object in group:
            self.reserve_space(placed_object.bounds)
        self.objects += group
        return group

    def add_collision_free_objects(self, group: ObjectGroup) -> ObjectGroup:
        """Adds and returns those objects whose space was free before the call. They may overlap each other."""
        return self.add_objects([placed_object for placed_object in group if self.is_free(placed_object.bounds)])

    def reserve_space(self, bounds: np.ndarray) -> None:
        self._occupied_bounds = np.concatenate([self._occupied_bounds, bounds[None]])

    def is_free(self, bounds: np.ndarray) -> bool:
        """Whether the (2, 3) bounds are inside the room and overlap no reserved space."""
        tolerance = _WALL_PENETRATION_TOLERANCE_M
        is_inside = (bounds[0, :2] > -tolerance).all() and (bounds[1] < self.size + tolerance).all()
        collisions = (compute_overlap_extents(self._occupied_bounds, bounds) > _OVERLAP_TOLERANCE_M).all(1)
        return bool(is_inside and not collisions.any())

    def sample_wall(self) -> Wall:
        return self.rng.choices(self.walls, [wall.length for wall in self.walls])[0]

    def _add_wall_protrusion(self) -> None:
        rng = self.rng
        wall = self.sample_wall()
        stub_wall_size = (WALL_THICKNESS_M, rng.uniform(0.25, 1.2))
        chimney_breast_size = (rng.uniform(0.3, 1.3), rng.uniform(0.06, 0.5))
        width, depth = rng.choice([stub_wall_size, chimney_breast_size])
        min_x = rng.choice([0, rng.uniform(0.2, 0.8), rng.uniform(0.2, 0.8)]) * max(wall.length - width, 0)
        wall.protrusions.append(((min_x, min_x + width), (0, depth)))
        self.reserve_space(wall.transform_bounds(np.array([(min_x, 0, 0), (min_x + width, depth, 3)])))
