"""Fitted kitchens."""

from itertools import pairwise

import numpy as np

from vg3d_ros.simulation.materials import Material
from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject, Pose
from vg3d_ros.simulation.placement.counters import create_counter
from vg3d_ros.simulation.placement.registry import register_group
from vg3d_ros.simulation.placement.strategies import place_against_wall, place_in_free_space
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import Vector3, make_interval

_BASE_CABINET_DEPTH_M = 0.58
_BASE_CABINET_HEIGHT_M = 0.87
_COUNTER_DEPTH_M = 0.63
_COUNTER_HEIGHT_M = 0.91
_DISHWASHER_WIDTH_M = 0.6
_MIN_WIDTH_FOR_DISHWASHER_M = 1.7
_MAX_REFRIGERATOR_HEIGHT_UNDER_CABINET_M = 1.8
_COUNTER_MODULES = {"sink", "cabinets"}


@register_group("kitchen units")
@register_group("kitchen units without sink", has_sink=False)
def place_kitchen_units(room: Room, has_sink: bool = True) -> None:
    """Places a row of base cabinets and appliances along a wall, with wall cabinets above."""
    rng = room.rng
    module_names = _sample_module_names(rng, has_sink)
    factory = _KitchenModuleFactory(room)
    group: ObjectGroup = []
    row_length = 0.0
    for module_name in module_names:
        module, width = factory.create_module(module_name)
        if group and row_length + width > room.size[:2].max() - 0.2:
            break
        group += [member.apply_offset(row_length + width / 2) for member in module]
        row_length += width
    is_l_shaped = rng.bernoulli(0.45)
    if is_l_shaped:
        width = rng.uniform(0.6, 2)
        pose = Pose(position=(0, _COUNTER_DEPTH_M + width / 2, 0), yaw=-np.pi / 2)
        group += [member.to_parent_frame(pose) for member in factory.create_base_unit(width, has_sink=False)]
    place_against_wall(room, group, required_count=3, max_gap=0.01)


@register_group("kitchen island")
def place_kitchen_island(room: Room) -> None:
    rng = room.rng
    width = rng.uniform(1.1, 2.2)
    depth = rng.uniform(0.6, 0.95)
    cabinet = room.create_object("kitchen cabinet", size=(width - 0.05, depth - 0.05, _BASE_CABINET_HEIGHT_M))
    stool = room.create_object("stool")
    stool_offsets = np.arange(0.3 - width / 2, width / 2, 0.6)
    stools = [stool.centre_at(x, -rng.uniform(0.2, 0.4)) for x in stool_offsets if rng.bernoulli(0.6)]
    counter = create_counter(room, width, depth, _COUNTER_HEIGHT_M)
    place_in_free_space(room, [cabinet, *counter, *stools], random_yaw_probability=0)


def _sample_module_names(rng: RandomGenerator, has_sink: bool) -> list[str]:
    module_names = ["sink" if has_sink else "cabinets"]
    module_names += [name for name in ("stove", "refrigerator", "cabinets") if rng.bernoulli(0.5)]
    rng.shuffle(module_names)
    # Two adjacent counters would be one surface with two instance ids.
    while any(set(pair) <= _COUNTER_MODULES for pair in pairwise(module_names)):
        module_names.remove("cabinets")
    return module_names


class _KitchenModuleFactory:
    """Creates the modules of one kitchen, which share a cabinet material and the height of the wall cabinets."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._rng = room.rng
        self._wall_cabinet_z = room.rng.uniform(1.35, 1.5)
        self._wall_cabinet_height = room.rng.uniform(0.6, 0.85)
        self._cabinet_material: Material | None = None

    def create_module(self, module_name: str) -> tuple[ObjectGroup, float]:
        """Returns the module's objects, centred on x = 0, and its width."""
        if module_name in _COUNTER_MODULES:
            has_sink = module_name == "sink"
            width = self._rng.uniform(1.0, 3.6) if has_sink else self._rng.uniform(0.45, 2.6)
            return self._create_counter_module(width, has_sink), width
        appliance = self._room.create_object(module_name).align_back()
        width = appliance.shape.size[0] + 0.02
        if module_name == "stove":
            return [appliance, *self._create_stove_accessories(appliance)], width
        if self._rng.bernoulli(0.4) and appliance.shape.size[2] < _MAX_REFRIGERATOR_HEIGHT_UNDER_CABINET_M:
            return [appliance, self._create_refrigerator_cabinet(width)], width
        return [appliance], width

    def create_base_unit(self, width: float, has_sink: bool) -> ObjectGroup:
        """Returns a base cabinet, its counter and the optional sink."""
        cabinet = self._create_base_cabinet(width)
        sink_material_type = "enamel" if has_sink else None
        return [cabinet, *create_counter(self._room, width, _COUNTER_DEPTH_M, _COUNTER_HEIGHT_M, sink_material_type)]

    def _create_counter_module(self, width: float, has_sink: bool) -> ObjectGroup:
        rng = self._rng
        module = self.create_base_unit(width, has_sink)
        if width > _MIN_WIDTH_FOR_DISHWASHER_M and rng.bernoulli(0.4):
            side = -np.sign(module[-1].position[0]) or 1  # away from the sink
            cabinet = self._create_base_cabinet(width - _DISHWASHER_WIDTH_M)
            module[0] = cabinet.apply_offset(-_DISHWASHER_WIDTH_M / 2 * side)
            dishwasher = self._room.create_object("dishwasher")
            module.append(dishwasher.align_back(side * (width / 2 - _DISHWASHER_WIDTH_M / 2)))
        if rng.bernoulli(0.75):
            wall_cabinet = self._create_cabinet((width, rng.uniform(0.3, 0.36), self._wall_cabinet_height))
            module.append(wall_cabinet.apply_offset(z=self._wall_cabinet_z))
        return module

    def _create_stove_accessories(self, stove: PlacedObject) -> ObjectGroup:
        rng = self._rng
        accessories = []
        if rng.bernoulli(0.3):
            towel = self._room.create_object("towel", size=(rng.uniform(0.2, 0.3), rng.uniform(0.3, 0.45)))
            x = rng.uniform(-0.15, 0.15)
            accessories.append(towel.apply_offset(x, stove.shape.size[1] - 0.03, 0.8 - towel.shape.size[2]))
        if rng.bernoulli(0.7):
            overhead_appliance = self._room.create_object(rng.choice(["range hood", "microwave"]))
            accessories.append(overhead_appliance.align_back(z=self._wall_cabinet_z + 0.1))
        return accessories

    def _create_refrigerator_cabinet(self, width: float) -> PlacedObject:
        z = 1.85
        cabinet = self._create_cabinet((width, self._rng.uniform(0.33, 0.6), 0.45))
        has_side_panels = self._rng.bernoulli(0.6)
        if has_side_panels:
            for x in make_interval(width + 0.03):
                cabinet.shape.add_box(make_interval(0.03, x), (0, 0.62), (-z, 0))
        return cabinet.apply_offset(z=z)

    def _create_base_cabinet(self, width: float) -> PlacedObject:
        return self._create_cabinet((width, _BASE_CABINET_DEPTH_M, _BASE_CABINET_HEIGHT_M), has_top=False)

    def _create_cabinet(self, size: Vector3, has_top: bool = True) -> PlacedObject:
        cabinet = self._room.create_object("kitchen cabinet", size=size, has_top=has_top)
        self._cabinet_material = self._cabinet_material or cabinet.shape.material
        cabinet.shape.replace_material(self._cabinet_material)
        return cabinet
