"""A counter with an optional sink, for kitchens and bathrooms."""

from vg3d_ros.simulation.placed_object import ObjectGroup
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import make_interval


def create_counter(
    room: Room, width: float, depth: float, height: float, sink_material_type: str | None = None
) -> ObjectGroup:
    """Returns a counter at `height`, followed by an inset sink if `sink_material_type` is given."""
    rng = room.rng
    sink_width = min(width - 0.08, rng.uniform(0.42, 0.58 if sink_material_type == "ceramic" else 0.85))
    sink_x = rng.uniform(-0.5, 0.5) * (width - sink_width - 0.08)
    cutout_x = make_interval(sink_width, sink_x) if sink_material_type else None
    group = [room.create_object("counter", width=width, depth=depth, cutout_x=cutout_x).apply_offset(z=height)]
    if sink_material_type:
        sink = room.create_object("sink", width=sink_width + 0.02, depth=depth - 0.14, material_type=sink_material_type)
        group.append(sink.apply_offset(sink_x, 0.085, height))
    return group
