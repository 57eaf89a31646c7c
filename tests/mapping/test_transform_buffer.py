import json
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from mapping_inputs import create_pose, create_transform
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.transform_buffer import MissingTransformError, TransformBuffer

SYSTEM_PYTHON = Path("/usr/bin/python3")
CACHE_DURATION_SECONDS = 10
FRAME_COUNT = 6


def generate_history(seed):
    """Returns samples that are late by up to 4 s or change their parent, mixed with lookups. Times are exact floats."""
    rng = np.random.default_rng(seed)
    is_static = rng.random(FRAME_COUNT) < 0.3
    parents = [0, *(rng.integers(child) for child in range(1, FRAME_COUNT))]
    stamps = set()
    events = []
    for step in range(250):
        now = 100 + step / 16
        child = rng.integers(1, FRAME_COUNT)
        if rng.random() < 0.05:
            parents[child] = rng.integers(child)
        time = now - (rng.random() < 0.25) * rng.integers(64) / 16
        if (child, time) not in stamps:  # ROS 1 and ROS 2 differ on a repeated stamp
            stamps.add((child, time))
            link = {"parent": f"f{parents[child]}", "child": f"f{child}", "is_static": bool(is_static[child])}
            quaternion = Rotation.from_rotvec(rng.normal(size=3)).as_quat().tolist()
            events.append(link | {"time": time, "translation": rng.normal(size=3).tolist(), "quaternion": quaternion})
        target, source = rng.choice(FRAME_COUNT, 2, replace=False)
        time = 0 if rng.random() < 0.3 else now - rng.integers(-16, 384) / 32
        events.append({"target": f"f{target}", "source": f"f{source}", "time": time})
    return events


def replay_history(events):
    buffer = TransformBuffer(CACHE_DURATION_SECONDS)
    for event in events:
        if "child" in event:
            pose = RigidTransform(Rotation.from_quat(event["quaternion"]).as_matrix(), np.array(event["translation"]))
            message = create_transform(event["parent"], event["child"], event["time"], pose)
            buffer.add_transforms([message], event["is_static"])
            continue
        try:
            yield event, buffer.lookup_transform(event["target"], event["source"], event["time"])
        except MissingTransformError:
            yield event, None


def test_lookups_agree_with_tf2_on_random_histories():
    if not SYSTEM_PYTHON.exists() or subprocess.run([SYSTEM_PYTHON, "-c", "import tf2_py"], env={}).returncode:
        pytest.skip("needs Debian's python3-tf2")
    histories = [generate_history(seed) for seed in range(8)]
    command = [SYSTEM_PYTHON, Path(__file__).with_name("tf2_reference.py"), str(CACHE_DURATION_SECONDS)]
    output = subprocess.run(command, input=json.dumps(histories), env={}, text=True, capture_output=True, check=True)
    success_count = 0
    for events, expected_poses in zip(histories, json.loads(output.stdout), strict=True):
        for (event, actual), expected in zip(replay_history(events), expected_poses, strict=True):
            assert (actual is None) == (expected is None), event
            if expected is not None:
                success_count += 1
                assert_allclose(actual.translation, expected[0], atol=1e-6, err_msg=str(event))
                assert_allclose(actual.rotation, Rotation.from_quat(expected[1]).as_matrix(), atol=1e-6)
    assert 800 < success_count < 1800


def add_sample(buffer, time, x, parent="map"):
    buffer.add_transforms([create_transform(parent, "base", time, create_pose((x, 0, 0)))], is_static=False)


def lookup_x(buffer, time=0, **options):
    return buffer.lookup_transform("map", "base", time, **options).translation[0]


@pytest.fixture
def buffer():
    buffer = TransformBuffer()
    add_sample(buffer, 110, 0)
    add_sample(buffer, 112, 2)
    return buffer


def test_late_sample_is_inserted(buffer):
    add_sample(buffer, 108, 4)
    assert [lookup_x(buffer, time) for time in (109, 111, 0)] == [2, 1, 2]


def test_each_sample_keeps_its_parent(buffer):
    add_sample(buffer, 113, 5, parent="elevator")
    assert lookup_x(buffer, 111) == 1
    assert buffer.get_ancestor_frames("/base") == ["base", "elevator"]


def test_sample_with_stamp_zero_keeps_the_history(buffer):
    for _ in range(5):
        add_sample(buffer, 0, 9)
    assert lookup_x(buffer, 111) == 1


@pytest.mark.parametrize(
    "options", [{"time": 112.01}, {"time": 109}, {"stamp_range": (113, 120)}, {"stamp_range": (0, 5)}]
)
def test_lookup_outside_the_history_raises(buffer, options):
    with pytest.raises(MissingTransformError, match="'base' to 'map'"):
        lookup_x(buffer, **options)


def test_lookup_waits_for_the_next_sample(buffer):
    threading.Timer(0.05, add_sample, (buffer, 114, 4)).start()
    assert lookup_x(buffer, 113, timeout=30) == 3


def test_link_restarts_when_its_stamps_stay_older_than_the_cache(buffer):
    add_sample(buffer, 3, 7)
    assert lookup_x(buffer) == 2
    add_sample(buffer, 4, 8)
    add_sample(buffer, 5, 9)
    assert [lookup_x(buffer, time) for time in (3, 0)] == [7, 9]


def test_clock_jump_discards_later_samples(buffer):
    buffer.discard_after(105)
    add_sample(buffer, 105, 7)
    assert lookup_x(buffer) == 7


def test_invalid_transforms_and_cycles_are_harmless(buffer):
    add_sample(buffer, 113, np.nan)
    zero_quaternion = create_transform("map", "base", 114)
    zero_quaternion.transform.rotation.w = 0.0
    buffer.add_transforms([zero_quaternion, create_transform("a", "b"), create_transform("b", "a")], is_static=False)
    assert lookup_x(buffer) == 2
    with pytest.raises(MissingTransformError, match="not connected"):
        buffer.lookup_transform("map", "a")
