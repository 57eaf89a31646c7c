import numpy as np
import pytest
from camera_frames import HEIGHT, INTRINSICS, WIDTH, create_pose

from vg3d_ros import CameraFrame
from vg3d_ros.errors import InputError

POSE = create_pose((1, 2, 1), (3, 3, 0))
VALID_ARGUMENTS = {"image": np.zeros((HEIGHT, WIDTH, 3), np.uint8), "intrinsics": INTRINSICS, "pose": POSE}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("image", np.zeros((HEIGHT, WIDTH), np.uint8), "RGB of uint8"),
        ("image", np.zeros((HEIGHT, WIDTH, 3)), "RGB of uint8"),
        ("image", np.zeros((4, WIDTH, 3), np.uint8), "at least 32 pixels"),
        ("intrinsics", INTRINSICS.ravel(), "3 x 3"),
        ("intrinsics", "K", "matrix of numbers"),
        ("intrinsics", np.zeros((3, 3)), "calibrate the camera"),
        ("intrinsics", INTRINSICS.T, "fx, 0, cx"),
        ("intrinsics", INTRINSICS * [[1, 1, 1], [1, 3, 1], [1, 1, 1]], "similar focal lengths"),
        ("intrinsics", INTRINSICS / [[WIDTH], [HEIGHT], [1]], "must be in pixels"),
        ("intrinsics", INTRINSICS * [[2], [2], [1]], "this image's resolution"),
        ("intrinsics", INTRINSICS / [[2], [2], [1]], "this image's resolution"),
        ("pose", POSE[:3], "4 x 4"),
        ("pose", POSE * np.nan, "finite"),
        ("pose", POSE.T, "transposed"),
        ("pose", POSE * [2, 2, 2, 1], "rigid"),
        ("pose", POSE * [1, -1, 1, 1], "rigid"),
        ("depth", np.ones((HEIGHT // 2, WIDTH // 2)), "registered to the image"),
        ("depth", np.full((HEIGHT, WIDTH), 1500, np.uint16), "divide millimetres"),
        ("depth", np.full((HEIGHT, WIDTH), 1500.0), "divide millimetres"),
    ],
)
def test_invalid_argument_is_refused_with_its_cause(name, value, message):
    with pytest.raises(InputError, match=f"^{name} .*{message}"):
        CameraFrame(**VALID_ARGUMENTS | {name: value})


def test_nested_lists_and_depth_without_valid_pixels_are_accepted():
    frame = CameraFrame(VALID_ARGUMENTS["image"], INTRINSICS.tolist(), POSE.tolist(), np.full((HEIGHT, WIDTH), np.nan))
    np.testing.assert_array_equal(frame.pose, POSE)
