import numpy as np
import pytest
from mapping_inputs import ROOM_CENTER, create_cloud_message, create_pose, create_transform, split_by_azimuth
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from vg3d_ros.cloud import records
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.frame_policy import OPTICAL_TO_BODY, FramePolicy
from vg3d_ros.mapping.mapper import Mapper, MovingSensorError
from vg3d_ros.mapping.transform_buffer import TransformBuffer


class Pipeline:
    def __init__(self, fixed_frame=""):
        self.policy = FramePolicy(TransformBuffer(), fixed_frame)
        self.restarts = []
        self.mapper = Mapper(self.policy, 0.02, self.restarts.append)

    def add_transform(self, *arguments, is_static=False):
        self.policy.transforms.add_transforms([create_transform(*arguments)], is_static)

    def add_cloud(self, xyz, frame, time, rgb=None):
        self.mapper.add_cloud(self.policy.transform_message(create_cloud_message(xyz, frame, time, rgb)), 1000)

    def add_points_along_x(self, times):
        """Adds one point for each stamp, at x = its index."""
        for index, time in enumerate(times):
            self.add_cloud([(index, 0, 0)], "map", time)

    def export_positions(self, point_lifetime=0):
        return records.extract_positions(self.mapper.export_cloud(point_lifetime))


@pytest.fixture
def pipeline():
    return Pipeline()


@pytest.mark.parametrize(
    ("links", "frame", "expected"),
    [
        ("map~odom~base_link-laser", "laser", "odom"),
        ("robot1/odom~robot1/base_link", "robot1/base_link", "robot1/odom"),
        ("camera_init~body", "body", "camera_init"),
        ("map-camera_init~body", "camera_init", "map"),
        ("camera_init-map camera_init~body", "body", "map"),
        ("vicon~rig-cam0", "cam0", "vicon"),
        ("site~body", "site", "site"),
        ("base_link~wrist-camera_optical", "camera_optical", None),
        ("chassis~wheel chassis-laser", "laser", None),
        ("camera_link~camera_optical", "camera_optical", None),
    ],
)
def test_fixed_frame_follows_the_tree(pipeline, links, frame, expected):
    """In `links`, a tilde is a dynamic link and a hyphen a static one."""
    for chain in links.split():
        names = chain.replace("~", " ~ ").replace("-", " - ").split()
        for parent, separator, child in zip(names[::2], names[1::2], names[2::2], strict=False):
            pipeline.add_transform(parent, child, 1, is_static=separator == "-")
    assert pipeline.policy.find_fixed_frame(frame) == expected


def test_optical_frame_is_recognised_by_its_static_link(pipeline):
    pitch = Rotation.from_euler("y", 6, degrees=True).as_matrix()
    pipeline.add_transform(
        "camera_base", "depth_camera_link", 0, RigidTransform(pitch @ OPTICAL_TO_BODY), is_static=True
    )
    pipeline.add_transform("base_link", "camera_base", 0, RigidTransform(pitch), is_static=True)
    assert pipeline.policy.is_optical("depth_camera_link")
    assert not pipeline.policy.is_optical("camera_base")


def test_invalid_pixels_are_dropped_before_the_transform(pipeline):
    pipeline.add_transform("odom", "camera_optical", 1, create_pose((5, 0, 0)))
    pipeline.add_cloud([(0, 0, 0), (0, 0, 2), (np.nan,) * 3], "camera_optical", 1)
    assert pipeline.export_positions().tolist() == [[5, 0, 2]]


@pytest.mark.parametrize("wrong_stamp", [100, 5, 0, 1e9])
def test_one_wrong_stamp_keeps_the_map(pipeline, wrong_stamp):
    pipeline.add_points_along_x([100, 101, 102, wrong_stamp, 103, 104, 105, 106])
    pipeline.mapper.remove_expired(20)
    assert (len(pipeline.export_positions(20)), pipeline.restarts) == (8, [])


def test_persistent_backward_stamp_jump_restarts_the_map(pipeline):
    pipeline.add_points_along_x([100, 101, 102, 5, 6, 7, 8])
    pipeline.mapper.handle_clock_jump(102, 5)
    assert pipeline.export_positions()[:, 0].tolist() == [3, 4, 5, 6]
    assert pipeline.restarts == ["the stamps jumped back by 94.0 s"]


def test_clock_jump_restarts_the_map(pipeline):
    pipeline.add_points_along_x([100, 101, 102, 5])
    pipeline.mapper.handle_clock_jump(102, 5)
    assert pipeline.export_positions()[:, 0].tolist() == [3]
    assert pipeline.restarts == ["the clock jumped back by 97.0 s"]


def test_points_expire_unless_observed_again(pipeline):
    for xs, time in [([0, 1], 1), ([1], 4), ([2], 7)]:
        pipeline.add_cloud(np.outer(xs, [1, 0, 0]), "map", time)
    assert pipeline.export_positions(point_lifetime=5)[:, 0].tolist() == [1, 2]


@pytest.mark.parametrize(("frame", "rgb", "cause"), [("odom", np.ones((1, 3)), "frame changed"), ("map", None, "rgb")])
def test_other_frame_or_fields_are_rejected_until_they_persist(pipeline, frame, rgb, cause):
    pipeline.add_cloud([(9, 0, 0)], "map", 1, np.ones((1, 3)))
    for x in (1, 2):
        with pytest.raises(InputError, match=cause):
            pipeline.add_cloud([(x, 0, 0)], frame, 2, rgb)
    assert pipeline.export_positions()[:, 0].tolist() == [9]
    pipeline.add_cloud([(3, 0, 0)], frame, 2, rgb)
    assert (pipeline.export_positions()[:, 0].tolist(), len(pipeline.restarts)) == ([1, 2, 3], 1)


def test_late_levelling_transform_moves_the_map(pipeline):
    pipeline.add_cloud([(1, 0, 0)], "camera_init", 1)
    pipeline.add_transform("map", "camera_init", 0, create_pose((0, 0, 1)), is_static=True)
    pipeline.add_cloud([(2, 0, 0)], "camera_init", 2)
    assert (pipeline.mapper.frame, pipeline.export_positions().tolist()) == ("map", [[1, 0, 1], [2, 0, 1]])


@pytest.mark.parametrize("frame", ["livox_frame", "unit7"])
@pytest.mark.parametrize(("step", "yaw_step"), [(0.02, 0), (0.3, 0), (0, 0.03), (0, 0.5), (0.25, 0.3)])
def test_moving_sensor_without_tf_is_refused(pipeline, room, frame, step, yaw_step):
    def add_scan(index):
        pose = create_pose(ROOM_CENTER + np.array([step * index, 0, 0]), yaw_step * index)
        pipeline.add_cloud(pose.inverse.apply(room.xyz[index::10]), frame, 1 + index)

    with pytest.raises(MovingSensorError, match="fixed_frame"):
        list(map(add_scan, range(10)))
    assert len(pipeline.mapper) == 0
    with pytest.raises(MovingSensorError):
        add_scan(0)


@pytest.mark.parametrize(
    ("frame", "pattern"), [("livox_frame", "interleaved"), ("lio", "interleaved"), ("lio", "sectors"), ("lio", "slabs")]
)
@pytest.mark.parametrize("scan_count", [8, 60])
@pytest.mark.parametrize("origin", [0, ROOM_CENTER], ids=["corner", "centre"])
def test_stationary_frame_without_tf_is_fused(pipeline, room, frame, pattern, scan_count, origin):
    scans = {
        "interleaved": [room.xyz[index::scan_count] for index in range(scan_count)],
        "sectors": split_by_azimuth(room.xyz, scan_count),
        "slabs": np.array_split(room.xyz[np.argsort(room.xyz[:, 0])], scan_count),
    }[pattern]
    for index, xyz in enumerate(scans):
        pipeline.add_cloud(xyz - origin, frame, 1 + index)
    assert len(pipeline.mapper) > 0.7 * len(room.xyz)


def test_explicit_fixed_frame_overrides_motion_detection(room):
    pipeline = Pipeline(fixed_frame="laser")
    for index, xyz in enumerate(split_by_azimuth(room.xyz, 4)):
        pipeline.add_cloud(xyz, "laser", 1 + index)
    assert len(pipeline.mapper) > 0.7 * len(room.xyz)


def test_camera_removes_what_it_sees_through_and_keeps_what_is_occluded(pipeline):
    rays = np.insert(np.mgrid[-0.5:0.5:0.005, -0.5:0.5:0.005].reshape(2, -1).T, 2, 1, axis=1)
    for time, box_x in enumerate([-0.3, 0.3], 1):
        depths = np.where((np.abs(rays[:, :2] - (box_x, 0)) < 0.1).all(1), 1.0, 2.0)
        pipeline.add_transform("odom", "camera_optical", time)
        pipeline.add_cloud(rays * depths[:, None], "camera_optical", time)
    xyz = pipeline.export_positions()
    assert_allclose(xyz[xyz[:, 2] < 1.5].mean(0), (0.3, 0, 1), atol=0.01)
    assert np.linalg.norm(xyz - (0.6, 0, 2), axis=1).min() < 0.03
