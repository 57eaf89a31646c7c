"""Furnishes rooms according to layout.yaml."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from vg3d_ros.simulation.mesh_assets import AssetLibrary
from vg3d_ros.simulation.placed_object import PlacedObject
from vg3d_ros.simulation.placement import PLACEMENT_GROUPS
from vg3d_ros.simulation.placement.openings import place_in_recess
from vg3d_ros.simulation.placement.strategies import (
    mount_on_wall,
    place_across_corner,
    place_against_wall,
    place_beside_object,
    place_in_free_space,
    place_on_support,
)
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room

_LAYOUT = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
_ROOM_TYPES = list(_LAYOUT["room_types"].values())
_SURFACE_CONTENTS = {category: entry for entry in _LAYOUT["surface_contents"] for category in entry["supports"]}
# Options for an object that is placed on its own, rather than on a support.
_STANDALONE_OPTIONS = {
    "lamp": {"is_floor_standing": True},
    "plant": {"is_floor_standing": True},
    "tv": {"is_wall_mounted": True},
}
_REFERENCE_FLOOR_AREA_M2 = 16  # the counts in layout.yaml scale with the area above this
_TABLE_SCENE_SIDE_M = 2.7
_MAX_WALL_CLUTTER_HEIGHT_M = 0.6
_MAX_WALL_MOUNTED_HEIGHT_M = 1.1
_MAX_HEIGHT_UNDER_TABLE_M = 0.72
_FLOOR_CONTACT_TOLERANCE_M = 0.01
_MAX_WALL_GAP_M = 0.15


def generate_room(rng: RandomGenerator, assets: AssetLibrary, room_type_name: str | None = None) -> Room:
    """Furnishes a room of the named type, or of a random type."""
    if room_type_name:
        room_type = _LAYOUT["room_types"][room_type_name]
    else:
        room_type = rng.choices(_ROOM_TYPES, [entry["weight"] for entry in _ROOM_TYPES])[0]
    min_side, max_side = room_type["side_range"]
    width = rng.triangular(min_side, max_side, min_side + 0.5) * room_type.get("width_scale", 1)
    depth = rng.triangular(min_side, max_side, min_side + 0.5)
    contents = list(room_type["contents"].items())
    # Late entries may find no space, so all but the first three are shuffled.
    contents[3:] = rng.sample(contents[3:], len(contents) - 3)
    room = Room(rng, width, depth, assets)
    clutter_level = rng.uniform(0.4, 2.8)
    count_scale = max(1, rng.uniform(0.7, 1.3) * width * depth / _REFERENCE_FLOOR_AREA_M2)
    contents[1:1] = [("doorway", room_type.get("mean_door_count", 1.5)), ("window set", 0.3 * max_side - 0.6)]
    # One entry from a random room type keeps the networks from inferring a category from its room alone.
    contents.append((rng.choice(list(rng.choice(_ROOM_TYPES)["contents"])), 1))
    contents += _LAYOUT["common_contents"].items()
    for entry_name, mean_count in contents:
        for _ in range(_round_stochastically(rng, mean_count * count_scale)):
            _place_entry(room, entry_name)
    _add_floor_clutter(room, clutter_level)
    _add_surface_contents(room, clutter_level)
    return room


def generate_table_scene(rng: RandomGenerator, assets: AssetLibrary) -> Room:
    """Returns a small room whose first object is a table with small objects on it."""
    room = Room(rng, _TABLE_SCENE_SIDE_M, _TABLE_SCENE_SIDE_M, assets)
    centre = _TABLE_SCENE_SIDE_M / 2
    table = room.create_object("table", width=rng.uniform(0.7, 1.6), depth=rng.uniform(0.6, 1.0))
    table = table.align_back(centre) if rng.bernoulli(0.4) else table.centre_at(centre, centre)
    room.add_objects([table])
    for _ in range(rng.randint(3, 18)):
        category = rng.weighted_choice(_LAYOUT["table_top_weights"])
        options: dict[str, dict[str, Any]] = {"box": {"is_small": True}, "clutter": {"scale": rng.uniform(0.06, 0.16)}}
        placed_group = place_on_support(room, room.create_object(category, **options.get(category, {})), table)
        if placed_group and category == "box" and rng.bernoulli(0.3):
            stacked_object = (
                room.create_object("box", is_small=True) if rng.bernoulli(0.6) else room.create_object("can")
            )
            place_on_support(room, stacked_object, placed_group[0])
    for _ in range(rng.randint(0, 2)):
        _place_single_object(room, "chair")
    return room


def _round_stochastically(rng: RandomGenerator, value: float) -> int:
    return int(value + rng.random())


def _place_entry(room: Room, entry_name: str) -> None:
    """Places one entry of a room type's `contents`."""
    if row_match := re.fullmatch(r"row of (\d) (.+)", entry_name):
        _place_row(room, category=row_match[2], max_count=int(row_match[1]))
    elif entry_name in PLACEMENT_GROUPS:
        PLACEMENT_GROUPS[entry_name](room)
    else:
        _place_single_object(room, entry_name)


def _place_row(room: Room, category: str, max_count: int) -> None:
    """Places objects of one category side by side along a wall."""
    rng = room.rng
    prototype = room.create_object(category)
    gap = rng.uniform(0.01, 0.2)
    are_identical = rng.bernoulli(0.7)
    members = [prototype if are_identical else room.create_object(category) for _ in range(rng.randint(1, max_count))]
    widths = np.array([member.shape.size[0] for member in members])
    centres = np.cumsum(widths + gap) - widths / 2
    place_against_wall(room, [member.align_back(x) for member, x in zip(members, centres, strict=True)])


def _place_single_object(room: Room, category: str) -> None:
    rng = room.rng
    is_wall_mounted = category in _LAYOUT["may_be_wall_mounted"] and rng.bernoulli(0.25)
    options = {} if is_wall_mounted else _STANDALONE_OPTIONS.get(category, {})
    new_object = room.create_object(category, **options)
    height = new_object.shape.size[2]
    if category == "clutter" and height < _MAX_WALL_CLUTTER_HEIGHT_M and rng.bernoulli(0.45):  # switches, signs, pipes
        mount_on_wall(room, [new_object.centre_at(0, 0, z=rng.uniform(0.2, 1.8))])
    elif is_wall_mounted and height < _MAX_WALL_MOUNTED_HEIGHT_M:
        mount_on_wall(room, [new_object.align_back(z=rng.uniform(1.1, 1.4))])
    elif category in _LAYOUT["may_lean_on_wall"] and rng.bernoulli(0.1):
        place_against_wall(room, [new_object.align_back()], max_gap=_MAX_WALL_GAP_M)
    elif category in _LAYOUT["mounting_heights"]:
        mount_on_wall(room, [new_object.align_back(z=rng.uniform(*_LAYOUT["mounting_heights"][category]))])
    elif category == "ceiling light":
        place_in_free_space(room, [new_object.apply_offset(z=room.size[2])])
    elif category == "rug":
        place_in_free_space(room, [new_object.centre_at(0, 0)], random_yaw_probability=0)
    else:
        _place_on_floor(room, new_object)


def _place_on_floor(room: Room, new_object: PlacedObject) -> None:
    rng = room.rng
    category = new_object.category
    if category in _LAYOUT["may_be_recessed"] and rng.bernoulli(0.25):
        place_in_recess(room, new_object)
    elif category in _LAYOUT["may_be_across_corner"] and rng.bernoulli(0.15):
        place_across_corner(room, new_object)
    elif (
        category in _LAYOUT["may_be_beside_furniture"]
        and rng.bernoulli(0.5)
        and (neighbors := _list_floor_furniture(room))
    ):
        place_beside_object(room, new_object, rng.choice(neighbors))
    elif category in _LAYOUT["may_be_free_standing"] and rng.bernoulli(0.4):
        place_in_free_space(room, [new_object.centre_at(0, 0)], random_yaw_probability=0.8)
    elif rng.bernoulli(0.07):
        place_in_free_space(room, [new_object.centre_at(0, 0)])
    else:
        place_against_wall(room, [new_object.align_back()], max_gap=_MAX_WALL_GAP_M)


def _list_floor_furniture(room: Room) -> list[PlacedObject]:
    return [
        placed_object
        for placed_object in room.objects
        if abs(placed_object.position[2]) < _FLOOR_CONTACT_TOLERANCE_M
        and placed_object.category not in ("door", "rug", "wall")
    ]


def _add_floor_clutter(room: Room, clutter_level: float) -> None:
    rng = room.rng
    for _ in range(int(clutter_level**2 * rng.uniform(0, 2.5))):
        _place_single_object(room, rng.weighted_choice(_LAYOUT["floor_clutter_weights"]))
    tables = [placed_object for placed_object in room.objects if placed_object.category in ("desk", "table")]
    cluttered_tables = [table for table in tables if rng.bernoulli(0.25 * clutter_level)]
    for table in cluttered_tables:
        new_object = room.create_object(rng.weighted_choice(_LAYOUT["under_table_weights"]))
        if new_object.shape.size[2] < _MAX_HEIGHT_UNDER_TABLE_M:
            x = rng.choice([-0.3, 0.3]) * table.shape.size[0]
            room.add_objects([new_object.centre_at(x, 0.3).to_parent_frame(table)])


def _add_surface_contents(room: Room, clutter_level: float) -> None:
    rng = room.rng
    for support in list(room.objects):
        entry = _SURFACE_CONTENTS.get(support.category, {"mean_count": 0})
        for _ in range(_round_stochastically(rng, entry["mean_count"] * clutter_level * rng.uniform(0.3, 1.7))):
            weights = _LAYOUT["any_surface_weights"] if rng.bernoulli(0.2) else entry["weights"]
            category = rng.weighted_choice(weights)
            place_on_support(room, room.create_object(category), support, category in _LAYOUT["faces_forward"])
