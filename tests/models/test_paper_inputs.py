"""A robot's map is brought to the density and extent that the papers' weights were trained on."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry import grid
from vg3d_ros.models.base import SCANNET_TILING
from vg3d_ros.models.concretenet import voxelization as concretenet_voxelization
from vg3d_ros.models.ess3d import voxelization as ess3d_voxelization
from vg3d_ros.preprocessing.gate import validate_cloud
from vg3d_ros.preprocessing.pipeline import preprocess_cloud


@pytest.fixture(params=[0.05, 0.005], ids=["sparse", "dense"])
def voxel_map(request, room):
    xyz = room.xyz.repeat(4, 0) + np.random.default_rng(0).normal(0, 0.002, (4 * len(room.xyz), 3)).astype("f4")
    indices = np.unique(grid.compute_voxel_keys(xyz, request.param), return_index=True)[1]
    return xyz[indices], room.rgb[indices // 4], room.instance_ids[indices // 4]


def test_ess3d_input_has_fifty_thousand_points_on_the_surfaces(voxel_map):
    xyz, rgb, _ = voxel_map
    resampled_xyz = ess3d_voxelization.voxelize_at_scannet_density(xyz, rgb, 0.01).xyz
    assert 47_000 < len(resampled_xyz) <= 50_000
    assert KDTree(xyz).query(resampled_xyz)[0].max() < 0.05


def test_concretenet_input_has_mesh_density_and_superpoints_within_instances(voxel_map):
    xyz, rgb, instance_ids = voxel_map
    cloud = concretenet_voxelization.voxelize_at_scannet_density(xyz, rgb, 0.02)
    assert 3 < len(cloud.xyz) / len(np.unique(grid.compute_voxel_keys(xyz, 0.05))) < 3.6
    assert np.median(np.linalg.norm(cloud.xyz[cloud.input_to_point] + cloud.origin - xyz, axis=1)) < 0.015
    superpoint_indices = np.unique(cloud.superpoints[cloud.input_to_point], return_inverse=True)[1]
    votes = np.zeros((superpoint_indices.max() + 1, instance_ids.max() + 1))
    np.add.at(votes, (superpoint_indices, instance_ids), 1)
    assert len(votes) < len(xyz) / 8
    assert votes.max(1).sum() > 0.9 * len(xyz)


def test_tiles_are_room_sized_with_the_floor_at_the_origin(room):
    xyz = np.concatenate([room.xyz + np.array([6.0 * column, 300, -1.4]) for column in range(3)])
    validated = validate_cloud(Points(xyz), "z", "m", SCANNET_TILING, None)
    cloud = preprocess_cloud(validated.cloud, validated.up, SCANNET_TILING)
    assert len(cloud.tiles) > 1
    for tile in cloud.tiles:
        model_xyz = tile.to_model(cloud.xyz[tile.point_indices])
        assert np.abs(model_xyz[:, :2]).max() < 4.5
        assert abs(np.percentile(model_xyz[:, 2], 1)) < 0.08
