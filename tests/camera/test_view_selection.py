from dataclasses import replace

import numpy as np
import pytest
from camera_frames import INTRINSICS, create_pose, get_center, render_frame
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, TABLE, find_object
from scipy.spatial.transform import Rotation

from vg3d_ros import CameraFrame
from vg3d_ros.camera.appearance import MAX_VIEW_COUNT, select_views
from vg3d_ros.errors import InputError

UP = np.array([0, 0, 1.0])
POSITIONS = [(3.8, 2.2, 1.4), (3.0, 2.4, 1.4), (4.6, 2.0, 1.4)]
SENSORS = ["depth", "colored cloud", "colorless cloud"]


@pytest.fixture(scope="module")
def frames(room):
    targets = [get_center(room, instance_id) for instance_id in (RED_CHAIR, TABLE, SOFA)]
    return [render_frame(room, create_pose(position, target)) for target in targets for position in POSITIONS]


def select_room_views(room, scene, frames, sensors="depth", extra_xyz=()):
    frames = frames if sensors == "depth" else [replace(frame, depth=None) for frame in frames]
    xyz = np.concatenate([room.xyz, np.reshape(extra_xyz, (-1, 3))])
    return select_views(frames, xyz, None if sensors == "colorless cloud" else room.rgb, UP, scene.objects, {})


def get_object_id(room, scene, instance_id):
    return find_object(scene, room.instance_ids == instance_id).id


@pytest.mark.parametrize("sensors", SENSORS)
def test_crops_show_their_object(room, scene, frames, sensors):
    views = select_room_views(room, scene, frames, sensors)
    assert max(map(len, views.values())) == MAX_VIEW_COUNT
    for instance_id, channel in ((RED_CHAIR, 0), (SOFA, 1), (EAST_CHAIR, 2)):
        crops = np.array([view.image for view in views[get_object_id(room, scene, instance_id)]], int)
        is_saturated = crops[..., channel] > np.delete(crops, channel, 3).max(3) + 30
        assert is_saturated.mean((1, 2)).min() > 0.1


@pytest.mark.parametrize("sensors", SENSORS)
@pytest.mark.parametrize("fault", ["inverted", "body frame", "shuffled", "millimetres"])
def test_poses_that_do_not_match_the_cloud_are_refused(room, scene, frames, sensors, fault):
    poses = np.array([frame.pose for frame in frames])
    if fault == "inverted":
        poses = np.linalg.inv(poses)
    elif fault == "body frame":
        poses = poses[:, :, [2, 0, 1, 3]] * [1, -1, -1, 1]
    elif fault == "shuffled":
        poses = np.roll(poses, len(POSITIONS), 0)
    else:
        poses[:, :3, 3] *= 1000
    frames = [replace(frame, pose=pose) for frame, pose in zip(frames, poses, strict=True)]
    with pytest.raises(InputError, match="the poses do not match the cloud"):
        select_room_views(room, scene, frames, sensors)


def test_one_mismatched_frame_is_dropped(room, scene, frames):
    views = select_room_views(room, scene, [*frames[3:6], replace(frames[3], pose=frames[0].pose)])
    assert views[get_object_id(room, scene, TABLE)]
    assert not views[get_object_id(room, scene, RED_CHAIR)]


def test_occluder_that_only_the_depth_image_shows_hides_an_object(room, scene, frames):
    depth = frames[0].depth.copy()
    depth[30:220, 100:220] = 0.5
    chair_id = get_object_id(room, scene, RED_CHAIR)
    assert select_room_views(room, scene, frames[:1])[chair_id]
    views = select_room_views(room, scene, [replace(frames[0], depth=depth)])
    assert any(views.values())
    assert not views[chair_id]


def test_sparse_occluder_in_the_cloud_hides_an_object_without_depth(room, scene, frames):
    panel = np.mgrid[-0.16:0.17:0.03, -0.25:0.26:0.03, 0.6:0.61].reshape(3, -1).T
    panel = panel @ frames[0].pose[:3, :3].T + frames[0].pose[:3, 3]
    views = select_room_views(room, scene, [frames[0], *frames[3:6]], "colorless cloud", panel)
    assert not views[get_object_id(room, scene, RED_CHAIR)]


def test_crop_is_upright_if_the_camera_is_on_its_side(room, scene, frames):
    frame = frames[0]
    roll = np.eye(4)
    roll[:3, :3] = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    intrinsics = INTRINSICS.copy()
    intrinsics[:2, 2] = intrinsics[1::-1, 2]
    rolled = CameraFrame(np.rot90(frame.image), intrinsics, frame.pose @ roll, np.rot90(frame.depth))
    chair_id = get_object_id(room, scene, RED_CHAIR)
    [expected], [actual] = (select_room_views(room, scene, [item])[chair_id] for item in (frame, rolled))
    assert np.abs(actual.image.astype(int) - expected.image).mean() < 3
