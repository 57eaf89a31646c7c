"""The furniture groups of bedrooms and living rooms."""

import numpy as np

from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject, Pose
from vg3d_ros.simulation.placement.registry import register_group
from vg3d_ros.simulation.placement.strategies import (
    compute_row_offsets,
    mount_on_wall,
    place_across_corner,
    place_against_wall,
    place_in_free_space,
    place_on_support,
)
from vg3d_ros.simulation.room import Room

_MAX_SINGLE_BED_WIDTH_M = 1.3


@register_group("bed set")
def place_bed_set(room: Room) -> None:
    rng = room.rng
    bed = room.create_object("bed").align_back()
    group = [bed, *_create_side_tables(room, bed, "nightstand", probability=0.65)]
    width = bed.shape.size[0]
    is_single = width < _MAX_SINGLE_BED_WIDTH_M
    if bed.shape.support_surfaces:
        group += _create_bed_pillows(room, bed, pillows_per_layer=1 if is_single else 2)
    if is_single and rng.bernoulli(0.5):  # long side against the wall
        pose = Pose(position=(0, width / 2 + 0.02, 0), yaw=rng.choice([-1, 1]) * np.pi / 2)
        group = [member.to_parent_frame(pose) for member in group]
    place_against_wall(room, group)


@register_group("sofa set")
def place_sofa_set(room: Room) -> None:
    rng = room.rng
    sofa = room.create_object("sofa").align_back()
    group = [sofa, *_create_side_tables(room, sofa, "end table", probability=0.35)]
    width, depth, _ = sofa.shape.size
    table_y = min(depth, 1.0) + rng.uniform(0.6, 0.9)
    if rng.bernoulli(0.7):
        table = room.create_object(rng.choice(["coffee table", "coffee table", "coffee table", "ottoman"]))
        group.append(table.centre_at(rng.uniform(-0.1, 0.1), table_y))
    armchair = room.create_object("armchair")
    for side in (-1, 1):
        if rng.bernoulli(0.35):
            x = side * (width / 2 + rng.uniform(0.4, 0.7))
            y = table_y + rng.uniform(0, 0.4)
            group.append(armchair.centre_at(x, y, yaw=side * rng.uniform(1.1, 2.1)))
    if sofa.shape.support_surfaces:
        seat = sofa.shape.support_surfaces[0]
        for x in np.linspace(seat.x[0] + 0.25, seat.x[1] - 0.25, 4):
            if rng.bernoulli(0.33):
                pillow = room.create_object("pillow").align_back(x, seat.z)
                group.append(pillow.apply_offset(y=seat.y[0] + 0.05, yaw=rng.gauss(0, 0.25)))
    if rng.bernoulli(0.25) or not place_against_wall(room, group, max_gap=0.25):
        place_in_free_space(room, group)


@register_group("armchair set")
def place_armchair_set(room: Room) -> None:
    rng = room.rng
    armchair = room.create_object("armchair")
    armchair_count = rng.randint(2, 4)
    table = room.create_object(rng.choice(["coffee table", "end table"])).centre_at(0, 0)
    radius = table.shape.size[0] / 2 + rng.uniform(0.55, 0.85)
    group = [table]
    for angle in rng.sample([0, np.pi / 2, np.pi, -np.pi / 2], armchair_count):
        group.append(armchair.centre_at(radius * np.sin(angle), -radius * np.cos(angle), angle + rng.gauss(0, 0.2)))
    place_in_free_space(room, group)


@register_group("tv set")
def place_tv_set(room: Room) -> None:
    rng = room.rng
    if rng.bernoulli(0.35):
        tv = room.create_object("tv", is_wall_mounted=True)
        mount_on_wall(room, [tv.align_back(z=rng.uniform(0.9, 1.5))])
        return
    stand = room.create_object(rng.choice(["tv stand", "tv stand", "dresser", "cabinet", "table"]))
    is_in_corner = rng.bernoulli(0.25)
    placed_group = place_across_corner(room, stand) if is_in_corner else place_against_wall(room, [stand.align_back()])
    if placed_group:
        place_on_support(room, room.create_object("tv"), placed_group[0], faces_forward=True)


@register_group("picture grid")
def place_picture_grid(room: Room) -> None:
    rng = room.rng
    picture = room.create_object("picture", width=rng.uniform(0.2, 0.5))
    width, _, height = picture.shape.size
    gap = rng.uniform(0.05, 0.25)
    min_z = rng.uniform(1, 1.4)
    cells = np.ndindex(rng.randint(2, 3), rng.randint(1, 2))
    group = [picture.align_back(column * (width + gap), min_z + row * (height + gap)) for column, row in cells]
    mount_on_wall(room, group)


def _create_side_tables(room: Room, centre_object: PlacedObject, category: str, probability: float) -> ObjectGroup:
    """Returns a table on each side of `centre_object`, each with `probability`."""
    table = room.create_object(category)
    offset = (centre_object.shape.size[0] + table.shape.size[0]) / 2 + room.rng.uniform(0.02, 0.15)
    return [table.align_back(x) for x in (-offset, offset) if room.rng.bernoulli(probability)]


def _create_bed_pillows(room: Room, bed: PlacedObject, pillows_per_layer: int) -> ObjectGroup:
    rng = room.rng
    bed_width = bed.shape.size[0]
    mattress_z = bed.shape.support_surfaces[0].z
    pillow = room.create_object("pillow", width=rng.uniform(0.5, min(0.9, bed_width / pillows_per_layer)))
    if rng.bernoulli(0.4):
        pillow.shape.replace_material(bed.shape.material)
    pillows = []
    for layer in range(rng.choice([1, 1, 2, 2, 3])):
        for x in compute_row_offsets(pillows_per_layer, bed_width) * 0.47:
            z = mattress_z + layer * rng.uniform(0, 0.12)
            y = 0.05 + layer * rng.uniform(0.05, 0.25)
            pillows.append(pillow.align_back(x, z).apply_offset(y=y, yaw=rng.gauss(0, 0.15)))
    return pillows
