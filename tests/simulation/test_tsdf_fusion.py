import numpy as np
from numpy.testing import assert_allclose

from vg3d_ros.simulation.depth_camera import RangeImages
from vg3d_ros.simulation.tsdf_fusion import fuse_range_images

IMAGE_SIZE = 120
FOCAL_LENGTH = 150
VOXEL_SIZE = 0.025
PLANE_BRIGHTNESS = 0.4


def fuse_plane_images(*camera_heights):
    """Fuses top-down images of the plane z = 0. Each image has its own instance id, counted from 1."""
    ray_slopes = (np.arange(IMAGE_SIZE) - IMAGE_SIZE / 2) / FOCAL_LENGTH
    x, y = np.meshgrid(ray_slopes, ray_slopes)
    projection = [(FOCAL_LENGTH, 0, -IMAGE_SIZE / 2), (0, FOCAL_LENGTH, -IMAGE_SIZE / 2), (0, 0, -1)]
    ranges = np.float32([height * np.sqrt(1 + x**2 + y**2) for height in camera_heights])
    images = RangeImages(
        camera_positions=np.float32([(0, 0, height) for height in camera_heights]),
        projections=np.float32([projection] * len(camera_heights)),
        ranges=ranges,
        colours=np.full((*ranges.shape, 3), PLANE_BRIGHTNESS, np.float32),
        instance_ids=np.int16([np.full(x.shape, index + 1) for index in range(len(camera_heights))]),
    )
    measured_xyz = np.float32([np.dstack([x * height, y * height, 0 * x]) for height in camera_heights]).reshape(-1, 3)
    measured_xyz[0, 2] = -0.013  # shifts the grid's origin, so that the plane lies between two layers of voxels
    return fuse_range_images(images, measured_xyz, VOXEL_SIZE, truncation=0.08)


def test_fusion_recovers_position_colour_and_instance_id():
    xyz, rgb, instance_ids = fuse_plane_images(1.5)
    visible_width = 1.5 * IMAGE_SIZE / FOCAL_LENGTH
    assert len(xyz) > 0.9 * (visible_width / VOXEL_SIZE) ** 2
    assert_allclose(xyz[:, 2], 0, atol=0.002)
    assert_allclose(rgb, PLANE_BRIGHTNESS, atol=1e-5)
    assert (instance_ids == 1).all()


def test_overlapping_images_fuse_into_one_surface():
    single_image_xyz, _, _ = fuse_plane_images(1.5)
    xyz, _, _ = fuse_plane_images(1.5, 1.0)
    assert len(xyz) == len(single_image_xyz)
    assert_allclose(xyz[:, 2], 0, atol=0.002)
