import re
from itertools import combinations
from pathlib import Path

import yaml

from vg3d_ros.simulation import layout
from vg3d_ros.simulation.furniture import BUILDERS
from vg3d_ros.simulation.placement import PLACEMENT_GROUPS
from vg3d_ros.simulation.placement.kitchen import place_kitchen_units
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import compute_overlap_extents


def test_every_layout_entry_names_exactly_one_builder_or_group():
    config = yaml.safe_load(Path(layout.__file__).with_suffix(".yaml").read_text())
    entry_names = set(config["common_contents"])
    for room_type in config["room_types"].values():
        entry_names.update(re.sub(r"^row of \d ", "", name) for name in room_type["contents"])
    assert entry_names <= {*BUILDERS, *PLACEMENT_GROUPS}
    assert set(BUILDERS).isdisjoint(PLACEMENT_GROUPS)


def test_continuous_counter_is_one_instance():
    gaps = []
    for seed in range(30):
        room = Room(RandomGenerator(seed), 7, 7, {}, is_rectangular=True)
        place_kitchen_units(room, has_sink=seed % 2 == 0)
        counters = [placed_object for placed_object in room.objects if placed_object.category == "counter"]
        for first, second in combinations(counters, 2):
            if first.yaw == second.yaw:
                gaps.append(-compute_overlap_extents(first.bounds, second.bounds).min())
    assert min(gaps) > 0.3
