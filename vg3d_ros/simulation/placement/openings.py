"""Doors, windows and recesses. Each public function cuts one opening in a wall and fills it."""

import numpy as np

from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject
from vg3d_ros.simulation.placement.registry import register_group
from vg3d_ros.simulation.placement.strategies import cut_wall_opening
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import Shape, make_interval

_MIN_WIDE_OPEN_DOOR_DEPTH_M = 0.5


@register_group("doorway")
def add_doorway(room: Room) -> None:
    rng = room.rng
    width = rng.uniform(0.65, 1.05) if rng.bernoulli(0.8) else rng.uniform(1.2, 2)
    height = rng.uniform(1.95, 2.3)
    door = room.create_object("door", width=width, height=height)
    if rng.bernoulli(0.25):
        door.shape.replace_material(room.wall_material)
    if rng.bernoulli(0.22):
        _add_recessed_door(room, door, width, height)
        return
    placed_door = cut_wall_opening(room, door, width, (0, height), clearance=rng.choice([0.7, 0.7, 0.1]))
    if placed_door is None:
        return
    if door.shape.size[1] > _MIN_WIDE_OPEN_DOOR_DEPTH_M:
        # Only the leaf of a wide-open door is labelled as door; its frame is labelled as wall.
        frame = Shape(rng.choice([door.shape.material, room.wall_material]))
        frame.add_frame(make_interval(width + 0.14), (-0.14, rng.uniform(0.005, 0.03)), (-0.08, height + 0.07), 0.075)
        room.objects.append(PlacedObject("wall", frame).to_parent_frame(placed_door))
    elif "closed" in door.shape.adjectives and rng.bernoulli(0.2):
        hanging_object = room.create_object(rng.choice(["jacket", "jacket", "towel", "clutter"]))
        x = rng.uniform(-0.15, 0.15)
        z = rng.uniform(1.5, 1.9) - hanging_object.shape.size[2]
        room.objects.append(hanging_object.align_back(x, z).to_parent_frame(placed_door))


@register_group("closet")
def add_closet(room: Room) -> None:
    """Adds a recess with clothes on a rail, a shelf above them, and optional sliding doors."""
    rng = room.rng
    width = rng.uniform(1, 2.2)
    depth = rng.uniform(0.55, 0.66)
    height = rng.uniform(1.95, 2.3)
    door_fraction = rng.choice([0, 0.5, 0.5, 1])
    walls = _build_recess_side_walls(room, width, depth)
    walls.add_box(make_interval(width), (-depth - 0.03, -depth), (0, room.size[2]))
    walls.add_box(make_interval(width), (-depth, 0.4 - depth), (1.72, 1.75))  # shelf
    recess = cut_wall_opening(room, PlacedObject("wall", walls), width, (0, height), clearance=0.4)
    if recess is None:
        return
    clothes = room.create_object("clothes", rail_length=rng.uniform(0.3, 0.95) * width)
    contents = [clothes.centre_at(0, -depth / 2, z=1.65)]
    floor_categories = ["box", "shoes", "laundry basket", "storage bin", "bag", "suitcase"]
    for x in np.arange(0.3 - width / 2, width / 2 - 0.2, 0.55):
        floor_object = room.create_object(rng.choice(floor_categories))
        if rng.bernoulli(0.5):
            contents.append(floor_object.centre_at(x, -depth / 2))
    if door_fraction:
        door = room.create_object("door", width=door_fraction * width, height=height, is_sliding=True)
        contents.append(door.apply_offset(rng.choice([-1, 1]) * (1 - door_fraction) * width / 2))
    room.objects += [member.to_parent_frame(recess) for member in contents]


@register_group("window set")
def add_window(room: Room) -> None:
    """Adds a window, with optional curtains or blinds and an optional radiator."""
    rng = room.rng
    width = rng.uniform(0.6, 1.4) if rng.bernoulli(0.55) else rng.uniform(1.4, rng.choice([3, 3, 4.5]))
    sill_height = rng.uniform(0.5, 1.25)
    height = min(rng.uniform(0.6, 1.7), room.size[2] - sill_height - 0.15)
    if rng.bernoulli(0.12):  # a full-height window
        sill_height = rng.uniform(0.22, 0.45)
        height = rng.uniform(1.5, 1.85)
    elif rng.bernoulli(0.06):  # a basement window
        sill_height = rng.uniform(1.3, 1.65)
        height = rng.uniform(0.35, 0.6)
    window = room.create_object("window", width=width, height=height)
    placed_window = cut_wall_opening(room, window, width, (sill_height, sill_height + height), clearance=0.15)
    if placed_window is None:
        return
    coverings = _create_window_coverings(room, width, height, sill_height)
    room.objects += [covering.to_parent_frame(placed_window) for covering in coverings]
    radiator = room.create_object("radiator").align_back(z=-sill_height).to_parent_frame(placed_window)
    if rng.bernoulli(0.3) and radiator.bounds[1, 2] < sill_height:
        room.add_collision_free_objects([radiator])


def place_in_recess(room: Room, new_object: PlacedObject) -> None:
    """Recesses `new_object` into a wall, so that little more than its front is visible."""
    width, depth, height = new_object.shape.size
    gap = room.rng.uniform(0.02, 0.1)
    recessed_object = new_object.align_back().apply_offset(y=room.rng.uniform(0, 0.25) - depth)
    cut_wall_opening(room, recessed_object, width + gap, (0, height + gap), clearance=0.6)


def _add_recessed_door(room: Room, door: PlacedObject, door_width: float, door_height: float) -> None:
    """Adds `door` at the end of a short passage."""
    width = door_width + room.rng.uniform(0.15, 0.5)
    depth = room.rng.uniform(0.25, 0.63)
    ceiling_height = room.size[2]
    walls = _build_recess_side_walls(room, width, depth)
    back_wall_y = (-depth - 0.1, -depth)
    for side in (-1, 1):
        walls.add_box((side * door_width / 2, side * width / 2), back_wall_y, (0, ceiling_height))
    walls.add_box(make_interval(width), back_wall_y, (door_height, ceiling_height))
    recess = cut_wall_opening(room, PlacedObject("wall", walls), width, (0, ceiling_height - 0.01), clearance=0.7)
    if recess is not None:
        room.objects.append(door.apply_offset(y=-depth).to_parent_frame(recess))


def _build_recess_side_walls(room: Room, width: float, depth: float) -> Shape:
    walls = Shape(room.wall_material)
    for x in make_interval(width + 0.1):
        walls.add_box(make_interval(0.1, x), (-depth, -0.01), (0, room.size[2]))
    return walls


def _create_window_coverings(room: Room, width: float, height: float, sill_height: float) -> ObjectGroup:
    """Returns curtains, blinds or nothing, in the frame of a window of the given size."""
    rng = room.rng
    if rng.bernoulli(0.3):
        hem_height = rng.choice([0.05, 0.05, sill_height - 0.2])
        is_closed = rng.bernoulli(0.55)
        curtain_width = width + rng.uniform(0.2, 0.8) if is_closed else rng.uniform(0.3, 0.5 + width / 3)
        curtain = room.create_object("curtain", width=curtain_width, height=sill_height + height + 0.1 - hem_height)
        offsets = [0] if is_closed else make_interval(width)
        return [curtain.apply_offset(x, 0, hem_height - sill_height) for x in offsets]
    if rng.bernoulli(0.15):
        blinds_height = height * rng.uniform(0.4, 1)
        blinds = room.create_object("blinds", width=width, height=blinds_height)
        return [blinds.apply_offset(0, -0.04, height - blinds_height)]
    return []
