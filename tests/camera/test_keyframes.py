import weakref

import numpy as np
from camera_frames import HEIGHT, INTRINSICS, WIDTH, create_pose
from scipy.ndimage import uniform_filter1d

from vg3d_ros import CameraFrame
from vg3d_ros.camera.keyframes import select_keyframes

SHARP_IMAGE = (
    np.random.default_rng(0).integers(0, 255, (HEIGHT // 8, WIDTH // 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
)
BLURRED_IMAGE = uniform_filter1d(SHARP_IMAGE, 9, axis=1)


def create_frame(image, x=0.0, target_offset=0.0):
    return CameraFrame(image, INTRINSICS, create_pose((x, 0, 1), (x + target_offset, 1, 1)))


def test_stationary_camera_gives_its_sharpest_frame_even_if_that_is_darker():
    images = [BLURRED_IMAGE, SHARP_IMAGE // 3, BLURRED_IMAGE]
    [keyframe] = select_keyframes(map(create_frame, images))
    np.testing.assert_array_equal(keyframe.frame.image, images[1])


def test_slow_translation_and_rotation_both_give_keyframes():
    assert len(list(select_keyframes(create_frame(SHARP_IMAGE, x=0.04 * step) for step in range(20)))) == 5
    assert len(list(select_keyframes(create_frame(SHARP_IMAGE, target_offset=0.03 * step) for step in range(20)))) == 3


def test_frames_are_not_kept_and_may_share_a_buffer():
    live_frames = weakref.WeakSet()
    buffer = SHARP_IMAGE.copy()

    def generate_frames():
        for index in range(10):
            buffer[0, 0] = index
            frame = create_frame(buffer, x=index)
            live_frames.add(frame)
            assert len(live_frames) <= 2
            yield frame

    assert [keyframe.frame.image[0, 0, 0] for keyframe in select_keyframes(generate_frames())] == list(range(10))
