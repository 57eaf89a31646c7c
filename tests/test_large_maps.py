"""Maps with more instances of a class than any room has."""

import numpy as np
import pytest
from rooms import EAST_CHAIR

from vg3d_ros import Viewpoint

MODES = pytest.mark.parametrize("mode", ["box", "mask"])
CHAIR_POSITIONS = 1.1 * np.mgrid[:24, :24].reshape(2, -1).T


@pytest.fixture(scope="module")
def hall(grounder, room):
    """576 chairs on a floor."""
    chair = room.xyz[room.find_point_indices(EAST_CHAIR)]
    chair = chair - (*chair[:, :2].mean(0), 0)
    floor = np.mgrid[-1:26.5:0.05, -1:26.5:0.05, :1].reshape(3, -1).T + (0.02, 0.02, 0)
    return grounder.encode(np.concatenate([floor, *(chair + (x, y, 0) for x, y in CHAIR_POSITIONS)]))


@MODES
def test_closest_chair_is_right_among_hundreds(grounder, hall, mode):
    rng = np.random.default_rng(0)
    for expected in rng.choice(CHAIR_POSITIONS, 10):
        viewpoint = Viewpoint((*(expected + rng.uniform(-0.25, 0.25, 2)), 1.2))
        result = grounder.ground(hall, "the chair closest to me", mode, viewpoint)
        assert result.status in ("found", "ambiguous")
        assert result.candidates[0].bounds.mean(0)[:2] == pytest.approx(expected, abs=0.3)


@MODES
def test_hundreds_of_equal_chairs_are_ambiguous(grounder, hall, mode):
    result = grounder.ground(hall, "the chair", mode)
    assert result.status == "ambiguous"
    assert result.reason.startswith("at least")


@MODES
def test_ties_span_any_number_of_tiles(grounder, room, mode):
    xyz = np.concatenate([room.xyz + (19.2 * index, 0, 0) for index in range(6)])
    result = grounder.ground(grounder.encode(xyz, np.tile(room.rgb, (6, 1))), "the sofa", mode)
    assert result.status == "ambiguous"
    assert sorted(answer.indices[0] // len(room.xyz) for answer in result.answers) == list(range(6))
