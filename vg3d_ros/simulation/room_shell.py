"""Builds the meshes of a room's floor, ceiling and walls."""

from vg3d_ros.simulation.materials import Material, sample_material
from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject, Wall
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import WALL_THICKNESS_M, Room
from vg3d_ros.simulation.shape import Shape, make_interval

_MIN_SILL_HEIGHT_FOR_LEDGE_M = 0.4


def build_room_shell(room: Room) -> ObjectGroup:
    """Returns the floor, the ceiling and then the walls."""
    rng = room.rng
    width, depth, height = room.size
    floor = Shape(sample_material(rng, "flooring"))
    ceiling = Shape(sample_material(rng, "ceramic"))
    floor.add_box((-1, width + 1), (-1, depth + 1), (-0.1, 0))
    if rng.bernoulli(0.3):  # a second flooring material
        floor.add_box((-1, rng.uniform(0, width)), (-1, depth + 1), (-0.1, 0.001), sample_material(rng, "flooring"))
    ceiling.add_box((0, width), (0, depth), (height, height + 0.1))
    shell = [PlacedObject("floor", floor), PlacedObject("ceiling", ceiling)]

    skirting_height = rng.choice([0.001, 0.08, 0.12, rng.uniform(0.8, 1.4)])
    skirting_material = sample_material(rng, rng.choice(["wood", "plaster"]))
    for wall in room.walls:
        shape = Shape(room.wall_material if rng.bernoulli(0.85) else sample_material(rng, "plaster"))
        _add_wall_segments(shape, wall, height, skirting_height, skirting_material)
        _add_corridor_walls(rng, shape, wall, height)
        for x, y in wall.protrusions:
            shape.add_box(x, y, (0, height))
        if rng.bernoulli(0.2):
            _add_colour_patch(rng, shape, wall, height)
        if rng.bernoulli(0.12):
            _add_ledge(rng, shape, wall)
        if rng.bernoulli(0.35):
            _add_pilaster_or_duct(rng, shape, wall, height)
        shell.append(PlacedObject("wall", shape, position=wall.position, yaw=wall.yaw))
    return shell


def _add_wall_segments(
    shape: Shape, wall: Wall, height: float, skirting_height: float, skirting_material: Material
) -> None:
    """Adds the segment before each opening, and those below and above it."""
    y = (-WALL_THICKNESS_M, 0)
    end_sentinel = ((wall.length, wall.length), (0, 0))
    segment_start = 0.0
    for opening_x, opening_z in [*sorted(wall.openings), end_sentinel]:
        segment_x = (segment_start, opening_x[0])
        shape.add_box(segment_x, y, (0, height))
        shape.add_box(segment_x, (0, 0.01), (0, skirting_height), skirting_material)
        shape.add_box(opening_x, y, (-0.01, opening_z[0] - 0.005))
        shape.add_box(opening_x, y, (opening_z[1], height))
        segment_start = opening_x[1]


def _add_corridor_walls(rng: RandomGenerator, shape: Shape, wall: Wall, height: float) -> None:
    """Adds the far wall of a corridor behind some of the openings that reach the floor."""
    for opening_x, opening_z in wall.openings:
        if opening_z[0] == 0 and rng.bernoulli(0.5):
            y = make_interval(0.1, -rng.uniform(0.7, 1.05))
            shape.add_box((opening_x[0] - 1, opening_x[1] + 1), y, (0, height), sample_material(rng, "plaster"))


def _add_colour_patch(rng: RandomGenerator, shape: Shape, wall: Wall, height: float) -> None:
    """Adds an area of tiles or of another paint, unless it could cover an opening."""
    max_width = 2
    min_x = rng.uniform(0, wall.length)
    min_z = rng.choice([0, rng.uniform(0.8, 1.2)])
    if all(opening_x[1] < min_x or opening_x[0] > min_x + max_width for opening_x, _ in wall.openings):
        max_x = min(wall.length, min_x + rng.uniform(1, max_width))
        shape.add_box((min_x, max_x), (0, 0.003), (min_z, height), sample_material(rng, "plaster"))


def _add_ledge(rng: RandomGenerator, shape: Shape, wall: Wall) -> None:
    """Adds a ledge or boxed-in pipes along the whole wall, below its openings."""
    sill_heights = [opening_z[0] for _, opening_z in wall.openings]
    if all(sill_height > _MIN_SILL_HEIGHT_FOR_LEDGE_M for sill_height in sill_heights):
        depth = rng.uniform(0.04, 0.18)
        height = min([rng.uniform(0.15, 1.2), *sill_heights])
        shape.add_box((0, wall.length), (0, depth), (0, height))


def _add_pilaster_or_duct(rng: RandomGenerator, shape: Shape, wall: Wall, height: float) -> None:
    max_width = 0.5
    min_x = rng.uniform(0, wall.length)
    could_cover_opening = any(opening_x[0] - max_width < min_x < opening_x[1] for opening_x, _ in wall.openings)
    if rng.bernoulli(0.6) and not could_cover_opening:
        max_x = min(wall.length, min_x + rng.uniform(0.2, max_width))
        shape.add_box((min_x, max_x), (0, rng.uniform(0.05, 0.2)), (0, height))
    else:
        shape.add_box((0, wall.length), (0, rng.uniform(0.15, 0.4)), (height - 0.25, height))
