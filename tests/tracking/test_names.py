"""Names through restarts and map updates, with the bundled weights."""

import numpy as np
import pytest
from rooms import RED_CHAIR, SOFA, apply_loop_closure, find_object

from vg3d_ros import Grounder, Region
from vg3d_ros.errors import InputError

KITCHEN = Region((1.0, 1.0, 0.5), 1.5)


def test_names_survive_a_move_a_loop_closure_and_a_restart(room, tmp_path):
    path = tmp_path / "names.yaml"
    is_chair = room.instance_ids == RED_CHAIR
    grounder = Grounder(names_file=path)
    scene = grounder.encode(room.xyz, room.rgb)
    chair_id = find_object(scene, is_chair).id
    grounder.name_object(scene, "The  Throne", chair_id)
    grounder.name_object(scene, "couch", find_object(scene, room.instance_ids == SOFA).id)
    grounder.name_object(scene, "kitchen", region=KITCHEN)
    grounder.remove_name("Couch")

    xyz = apply_loop_closure(room.move_red_chair(), 0.5, 5)
    center = apply_loop_closure(np.array(KITCHEN.center), 0.5, 5)
    names = grounder.resolve_names(grounder.encode(xyz, room.rgb, scene))
    assert list(names) == ["throne", "kitchen"]
    assert names["throne"] == chair_id
    assert names["kitchen"].center == pytest.approx(center, abs=0.1)

    restarted = Grounder(names_file=path)
    scene = restarted.encode(apply_loop_closure(xyz, 0.5, 5), room.rgb)
    names = restarted.resolve_names(scene)
    assert names["throne"] == find_object(scene, is_chair).id != chair_id
    assert names["kitchen"].center == pytest.approx(apply_loop_closure(center, 0.5, 5), abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "exactly one"),
        ({"object_id": 5, "region": KITCHEN}, "exactly one"),
        ({"object_id": 5}, "no object in this map has the id 5"),
        ({"region": Region((0, 0, 0), np.inf)}, "finite radius"),
    ],
)
def test_invalid_target_is_refused(grounder, scene, arguments, cause):
    with pytest.raises(InputError, match=cause):
        grounder.name_object(scene, "dock", **arguments)
    assert "dock" not in grounder.resolve_names(scene)
