"""The fixtures of bathrooms and public washrooms."""

from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject
from vg3d_ros.simulation.placement.counters import create_counter
from vg3d_ros.simulation.placement.registry import register_group
from vg3d_ros.simulation.placement.strategies import place_against_wall
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import Shape

_STALL_DEPTH_M = 1.5


@register_group("washbasin")
@register_group("washbasin row", basin_count=3)
def place_washbasins(room: Room, basin_count: int = 1) -> None:
    rng = room.rng
    is_public = basin_count > 1
    width = rng.uniform(0.7, 0.95) if is_public else rng.uniform(0.6, 1.3)
    style = rng.choice(["wall_mounted", "counter"] if is_public else ["vanity", "vanity", "wall_mounted"])
    height = rng.uniform(0.78, 0.9)
    group = []
    for index in range(basin_count):
        module = _create_washbasin(room, style, width, height)
        if rng.bernoulli(0.75):
            mirror = room.create_object("mirror", width=width * rng.uniform(0.6, 1))
            module.append(mirror.apply_offset(z=height + rng.uniform(0.15, 0.3)))
        if is_public and rng.bernoulli(0.6):
            module.append(room.create_object("soap dispenser").apply_offset(width / 2, 0, height + 0.15))
        group += [member.apply_offset(index * width) for member in module]
    place_against_wall(room, group, required_count=2, max_gap=0.01)


@register_group("toilet set")
@register_group("toilet stalls", stall_count=3)
def place_toilets(room: Room, stall_count: int = 0) -> None:
    """Places `stall_count` stalls, or one toilet without a stall if it is 0."""
    rng = room.rng
    has_stalls = stall_count > 0
    width = rng.uniform(0.85, 1.1)
    group = []
    for index in range(max(stall_count, 1)):
        toilet = room.create_object("toilet").align_back()
        toilet_paper = room.create_object("toilet paper")
        paper_x = rng.choice([-0.38, 0.38])
        paper_y = rng.uniform(0, 0.7) * has_stalls
        module = [toilet, toilet_paper.apply_offset(paper_x, paper_y, rng.uniform(0.55, 0.8))]
        if has_stalls:
            module += _create_stall(room, width)
        group += [member.apply_offset(index * width) for member in module]
    place_against_wall(room, group, max_gap=0.04)


@register_group("bathtub set")
def place_bathtub_set(room: Room) -> None:
    rng = room.rng
    bathtub = room.create_object("bathtub").align_back()
    width, depth, height = bathtub.shape.size
    curtain_width = width * rng.uniform(0.25, 1)
    curtain = room.create_object("shower curtain", width=curtain_width)
    curtain_x = rng.choice([-1, 1]) * (width - curtain_width) / 2
    curtain = curtain.apply_offset(curtain_x, depth - 0.12, height * rng.uniform(0.5, 0.9))
    place_against_wall(room, [bathtub, curtain] if rng.bernoulli(0.65) else [bathtub], max_gap=0.01)


def _create_washbasin(room: Room, style: str, width: float, height: float) -> ObjectGroup:
    rng = room.rng
    if style == "wall_mounted":
        sink = room.create_object("sink", width=rng.uniform(0.45, 0.6), depth=rng.uniform(0.4, 0.5))
        if rng.bernoulli(0.5):
            pedestal_profile = [(rng.uniform(0.03, 0.11), -height * rng.choice([0.5, 1])), (0.07, -0.15)]
            sink.shape.add_revolved_surface(pedestal_profile, centre=(0, 0.18))
        return [sink.apply_offset(z=height)]
    vanity = room.create_object("bathroom vanity", size=(width - 0.03, 0.52, height - 0.03))
    counter = create_counter(room, width, 0.56, height, "ceramic")
    return [vanity, *counter] if style == "vanity" else counter


def _create_stall(room: Room, width: float) -> ObjectGroup:
    """Returns a stall and its door."""
    rng = room.rng
    stall = room.create_object("bathroom stall", width=width, depth=_STALL_DEPTH_M)
    door_angle = rng.choice([0, rng.uniform(-1.5, 1.5), rng.uniform(-1.5, 1.5)])
    door = Shape(stall.shape.material)
    door.add_box((0, width - 0.2), (-0.03, 0), (0.28, stall.shape.size[2]))
    return [stall, PlacedObject("door", door, position=(0.1 - width / 2, _STALL_DEPTH_M, 0), yaw=door_angle)]
