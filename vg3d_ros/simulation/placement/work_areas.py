"""Tables and desks, with their seats."""

import numpy as np

from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.placed_object import PlacedObject, Pose
from vg3d_ros.simulation.placement.registry import register_group
from vg3d_ros.simulation.placement.strategies import compute_row_offsets, place_against_wall, place_in_free_space
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import Shape, make_interval

_MIN_DEPTH_FOR_END_SEATS_M = 0.75
_MIN_WIDTH_FOR_TWO_SEATS_M = 1.25
_MAX_HEIGHT_UNDER_DESK_M = 0.68


@register_group("dining set")
@register_group("meeting table", is_large=True)
def place_dining_set(room: Room, is_large: bool = False) -> None:
    rng = room.rng
    table_options = {}
    if is_large:
        max_width = max(2, min(4.5, room.size[:2].max() - 1.5))
        table_options = {"width": rng.uniform(1.8, max_width), "depth": rng.uniform(0.75, 1.6)}
    table = room.create_object("table", **table_options).centre_at(0, 0)
    seat_weights = {"chair": 5, "office chair": 3 if is_large else 0.7, "armchair": 0.3, "stool": 0.3}
    seat = room.create_object(rng.weighted_choice(seat_weights))
    width, depth, _ = table.shape.size
    disorder = rng.random() ** 2
    spacing = seat.shape.size[0] + rng.uniform(0.08, 0.3)
    offsets = compute_row_offsets(max(1, int(width / spacing)), spacing)
    seat_poses = [(x, side * depth / 2, np.pi * (side > 0)) for side in (-1, 1) for x in offsets]
    if depth > _MIN_DEPTH_FOR_END_SEATS_M:
        seat_poses += [(side * width / 2, 0, side * np.pi / 2) for side in (-1, 1) if rng.bernoulli(0.6)]
    seats = [_position_seat(rng, seat, x, y, yaw, disorder) for x, y, yaw in seat_poses if rng.bernoulli(0.85)]
    place_in_free_space(room, [table, *seats])


@register_group("classroom tables")
def place_classroom_tables(room: Room) -> None:
    rng = room.rng
    table = room.create_object("table", width=rng.uniform(0.7, 1.8), depth=rng.uniform(0.45, 0.69))
    seat = room.create_object(rng.choice(["chair", "chair", "office chair"]))
    width, depth, _ = table.shape.size
    disorder = rng.random() ** 2
    aisle_width = rng.choice([0.01, 0.6])
    seat_offsets = make_interval(width / 2) if width > _MIN_WIDTH_FOR_TWO_SEATS_M else [0]
    for x in np.arange(0.5 + width / 2, room.size[0] - width / 2, width + aisle_width)[:4]:
        for y in np.arange(1.3, room.size[1] - 0.8, depth + 1.1)[:3]:
            seats = [_position_seat(rng, seat, x + offset, y - depth / 2, 0, disorder) for offset in seat_offsets]
            placed_table = table.centre_at(x, y)
            if room.is_free(placed_table.bounds):
                room.add_collision_free_objects([placed_table, *seats])


@register_group("workstation")
def place_workstation(room: Room) -> None:
    rng = room.rng
    desk = room.create_object("desk").align_back()
    surfaces = desk.shape.support_surfaces
    front_y = surfaces[0].y[1] if surfaces else desk.shape.size[1]
    seat = room.create_object(rng.choice(["office chair", "office chair", "chair"]))
    group = [desk, _position_seat(rng, seat, rng.uniform(-0.2, 0.2), front_y, np.pi, disorder=rng.random())]
    end_x = rng.choice([-1, 1]) * desk.shape.size[0] / 2
    if rng.bernoulli(0.45):
        tower = room.create_object("computer tower").align_back(end_x * rng.uniform(0.4, 0.8))
        group.append(tower.apply_offset(y=rng.uniform(0.05, 0.35)))
    if rng.bernoulli(0.6):
        side_object = room.create_object(
            rng.choice(["trash can", "trash can", "file cabinet", "file cabinet", "cabinet"])
        )
        is_under_desk = side_object.shape.size[2] < _MAX_HEIGHT_UNDER_DESK_M and rng.bernoulli(0.4)
        offset = np.sign(end_x) * (side_object.shape.size[0] / 2 + 0.04)
        group.append(side_object.align_back(-end_x + offset if is_under_desk else -end_x - offset))
    is_against_wall = rng.bernoulli(0.8)
    if is_against_wall and rng.bernoulli(0.25):
        wall_unit = room.create_object(rng.choice(["cabinet", "shelf", "wall shelf", "wall shelf"]))
        group.append(wall_unit.align_back(z=rng.uniform(1.25, 1.55)))
    placed_group = place_against_wall(room, group) if is_against_wall else place_in_free_space(room, group)
    if placed_group and surfaces:
        _add_monitors_and_keyboard(room, placed_group[0])


@register_group("partition")
def place_partition(room: Room) -> None:
    """Places a free-standing partition, with furniture against both of its faces."""
    rng = room.rng
    partition = Shape(rng.choice([room.wall_material, sample_material(rng, "fabric")]))
    categories = ["desk", "desk", "desk", "cabinet", "shelf", "sofa", "table"]
    furniture = [room.create_object(rng.choice(categories)) for _ in range(2)]
    width = furniture[0].shape.size[0] + rng.uniform(0, 0.8)
    thickness = rng.uniform(0.05, 0.12)
    height = rng.choice([rng.uniform(1, 1.7), room.size[2]])
    partition.add_box(make_interval(width), make_interval(thickness), (0, height))
    group = [PlacedObject("wall", partition)]
    for member, yaw in zip(furniture, (0, np.pi), strict=True):
        group.append(member.align_back().apply_offset(y=0.07).to_parent_frame(Pose(yaw=yaw)))
    for member in place_in_free_space(room, group, required_count=2, random_yaw_probability=0):
        if member.category == "desk" and member.shape.support_surfaces:
            _add_monitors_and_keyboard(room, member)


def _position_seat(
    rng: RandomGenerator, seat: PlacedObject, x: float, y: float, yaw: float, disorder: float
) -> PlacedObject:
    """Faces `seat` along `yaw` towards the table edge at (x, y). `disorder`, from 0 to 1, scales its pose noise."""
    distance = rng.uniform(-0.12, 0.2) + disorder * rng.uniform(0, 0.35)
    seat_x = x + np.sin(yaw) * distance + rng.gauss(0, 0.03)
    seat_y = y - np.cos(yaw) * distance
    return seat.centre_at(seat_x, seat_y, yaw + rng.gauss(0, 0.06 + disorder * 0.6))


def _add_monitors_and_keyboard(room: Room, desk: PlacedObject) -> None:
    """Adds up to three adjacent monitors, angled towards the seat, and usually a keyboard."""
    rng = room.rng
    surface = desk.shape.support_surfaces[0]
    monitor = room.create_object("monitor")
    spacing = monitor.shape.size[0] + rng.uniform(0, 0.08)
    monitor_count = min(rng.choice([0, 1, 1, 2, 2, 3]), int(np.ptp(surface.x) / spacing))
    centre_x = rng.uniform(-0.5, 0.5) * (np.ptp(surface.x) - monitor_count * spacing)
    back_y = surface.y[0] + rng.uniform(0.12, 0.3)
    group = []
    for offset in compute_row_offsets(monitor_count, spacing):
        yaw = offset * rng.uniform(0, 1) + rng.gauss(0, 0.12)
        group.append(monitor.centre_at(centre_x + offset, back_y + 0.1 * abs(offset), yaw, surface.z))
    if monitor_count and rng.bernoulli(0.7):
        keyboard = room.create_object("keyboard")
        x = centre_x + rng.uniform(-0.1, 0.1)
        y = surface.y[1] - rng.uniform(0.1, 0.22)
        group.append(keyboard.centre_at(x, y, rng.gauss(0, 0.1), surface.z))
    room.add_objects([member.to_parent_frame(desk) for member in group])
