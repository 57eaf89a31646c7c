"""Degrades a simulated scan with the defects of real mapping: coverage, noise, point density and colour.

Lengths are in metres.
"""

from dataclasses import replace

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.normals import compute_local_covariances
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.simulation.shape import build_yaw_matrix
from vg3d_ros.simulation.smooth_noise import sample_smooth_noise
from vg3d_ros.sparse.voxels import Voxels
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES

# These get as little noise as walls, or the network would tell them from walls by the noise alone.
PLANAR_CLASSES = (*BACKGROUND_CLASSES, "door", "picture", "mirror", "whiteboard", "bulletin board", "rug", "column")
FULL_COVERAGE_PROBABILITY = 0.4
MIN_COVERAGE_FRACTION = 0.3  # of the points; below it, nothing is removed
MAX_FLOOR_HEIGHT = 0.07
NOISELESS_ROOM_PROBABILITY = 0.35
NOISELESS_TABLETOP_PROBABILITY = 0.7
UNFUSED_NOISE_PROBABILITY = 0.12  # depth frames that are concatenated without TSDF fusion
COLOR_LOOKUP_VOXEL_SIZE = 0.04
RESAMPLING_WEIGHTS = {"none": 1.5, "mesh_vertices": 4.5, "uniform": 1.5, "voxel_points": 2, "voxel_centres": 0.4}


def remove_unscanned_regions(scan: Scan, rng: RandomGenerator) -> Scan:
    """Removes the upper part of a room, random holes, and patches of the floor."""
    if rng.bernoulli(FULL_COVERAGE_PROBABILITY):
        return scan
    heights = scan.xyz[:, 2]
    height_noise, hole_noise, floor_noise = sample_smooth_noise(rng, scan.xyz, rng.uniform(1.5, 3.5)).T
    keep_mask = heights + rng.uniform(0.1, 0.45) * height_noise < rng.uniform(1.15, 2.6)
    keep_mask &= hole_noise < rng.uniform(1, 3)
    keep_mask &= (heights > MAX_FLOOR_HEIGHT) | (floor_noise < rng.uniform(-0.3, 3))
    return scan.select_points(np.flatnonzero(keep_mask)) if keep_mask.mean() > MIN_COVERAGE_FRACTION else scan


def add_reconstruction_noise(scan: Scan, rng: RandomGenerator, voxel_size: float) -> Scan:
    """Displaces surfaces, and duplicates them as misregistered frames do. Planes are affected least."""
    if rng.bernoulli(NOISELESS_ROOM_PROBABILITY if scan.table_height is None else NOISELESS_TABLETOP_PROBABILITY):
        return scan
    numpy_rng = rng.spawn_numpy_generator()
    xyz = scan.xyz
    curvatures = _estimate_curvatures(xyz, voxel_size) + rng.choice([0.05, 0.15, 0.5])
    noise_scales = curvatures * _sample_instance_scales(scan, rng, planar_factor=0.2) ** 0.7
    displacements = sample_smooth_noise(rng, xyz, rng.uniform(0.12, 0.35)) * noise_scales * rng.uniform(0.003, 0.02)

    duplicate_probabilities = noise_scales[:, 0] * rng.uniform(0, 1.2)
    duplicate_indices = np.flatnonzero(numpy_rng.random(len(xyz), np.float32) < duplicate_probabilities)
    registration_errors = sample_smooth_noise(rng, xyz[duplicate_indices], 1.0) * rng.uniform(0.005, 0.022)
    duplicate_offsets = registration_errors + numpy_rng.normal(0, 0.005, (len(duplicate_indices), 3))

    if rng.bernoulli(UNFUSED_NOISE_PROBABILITY):
        depth_noise = numpy_rng.standard_normal(xyz.shape, np.float32) * rng.uniform(0.008, 0.028)
        displacements += depth_noise * np.exp(0.5 * sample_smooth_noise(rng, xyz, 4))
    scan = replace(scan, xyz=xyz + displacements, rgb=_misalign_colors(scan, rng))
    scan = scan.select_points(np.append(np.arange(len(xyz)), duplicate_indices))
    scan.xyz[len(xyz) :] += duplicate_offsets
    return scan


def resample_points(scan: Scan, rng: RandomGenerator, voxel_size: float) -> Scan:
    """Gives the scan the point distribution of a mesh, a random subsample, a voxel map or an occupancy map."""
    numpy_rng = rng.spawn_numpy_generator()
    method = rng.weighted_choice(RESAMPLING_WEIGHTS)
    if method == "none":
        return scan
    if method == "uniform":
        return scan.select_points(np.flatnonzero(numpy_rng.random(len(scan.xyz)) < rng.uniform(0.25, 0.75)))
    if method == "mesh_vertices":  # A simplified mesh has few vertices on planes.
        is_planar = numpy_rng.random(len(scan.xyz)) > _estimate_curvatures(scan.xyz, voxel_size)[:, 0] ** 0.5
        planar_indices = np.flatnonzero(is_planar)
        planar_xyz = scan.xyz[planar_indices] @ build_yaw_matrix(rng.uniform(0, 7))
        planar_indices = planar_indices[_sample_point_per_voxel(planar_xyz, rng.uniform(0.035, 0.055), rng)]
        indices = np.append(np.flatnonzero(~is_planar), planar_indices)
        keep_probability = rng.choice([1, 1, rng.uniform(0.4, 1)])
        return scan.select_points(indices[numpy_rng.random(len(indices)) < keep_probability])

    grid_rotation = build_yaw_matrix(rng.uniform(0, 7)).astype(np.float32)
    map_resolution = rng.choice([0.05, rng.uniform(0.03, 0.055)])
    scan = scan.select_points(_sample_point_per_voxel(scan.xyz @ grid_rotation, map_resolution, rng))
    if method == "voxel_centres":
        centers = (np.floor(scan.xyz @ grid_rotation / map_resolution) + 0.5) * map_resolution
        return replace(scan, xyz=(centers @ grid_rotation.T).astype(np.float32))
    jitter = numpy_rng.normal(0, rng.choice([0, rng.uniform(0, 0.012)]), scan.xyz.shape)
    return replace(scan, xyz=scan.xyz + jitter.astype(np.float32))


def jitter_colors(scan: Scan, rng: RandomGenerator) -> np.ndarray:
    """Returns the colours with random texture, lighting, exposure, white balance and gamma."""
    color_matrix = _sample_color_matrix(rng)
    drift_noise = sample_smooth_noise(rng, scan.xyz, rng.uniform(0.8, 3))
    exposure_drift = drift_noise[:, :1] * rng.uniform(0, 0.35)
    white_balance_drift = drift_noise[:, 1:2] * np.array([1, 0, -1.3], np.float32) * rng.uniform(0, 0.07)
    gains = np.exp(exposure_drift + white_balance_drift)

    texture_noise = sample_smooth_noise(rng, scan.xyz, rng.uniform(0.08, 0.3))
    decal_noise = sample_smooth_noise(rng, scan.xyz, rng.uniform(0.3, 1.2))
    # If every scan were strongly textured, the network would learn to ignore colour.
    texture_strength = rng.choice([rng.uniform(0.1, 0.4), rng.uniform(0.3, 1)])
    texture = (texture_noise[:, :1] + 0.2 * texture_noise) * _sample_instance_scales(scan, rng, planar_factor=0.4)
    gains = gains * np.exp(texture * rng.uniform(0.05, 0.6) * texture_strength)
    shadows = np.tanh(5 * sample_smooth_noise(rng, scan.xyz, rng.uniform(1, 3))[:, :1])
    gains *= np.exp(shadows * rng.uniform(0, 0.17))

    # Decals stand for printed labels, glare, and objects too flat to model.
    decal_brightness = rng.spawn_numpy_generator().random((len(scan.objects), 1)) * 255
    decal_colors = decal_brightness * rng.spawn_numpy_generator().uniform(0.7, 1.2, (len(scan.objects), 3))
    decal_thresholds = 2.6 - 2.4 * texture_strength * _sample_instance_scales(scan, rng, planar_factor=0.6)
    rgb = np.where(decal_noise[:, :1] > decal_thresholds, decal_colors.astype(np.float32)[scan.instance_ids], scan.rgb)

    pixel_noise = rng.spawn_numpy_generator().standard_normal((len(rgb), 1), np.float32)
    pixel_noise = pixel_noise * rng.uniform(0, 10) * texture_strength
    rgb = rgb @ color_matrix * gains + pixel_noise + rng.uniform(-8, 12)
    gamma_table = (255 * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.4)).astype(np.uint8)
    return gamma_table[rgb.clip(0, 255).astype(np.uint8)]


def _sample_color_matrix(rng: RandomGenerator) -> np.ndarray:
    """Returns a (3, 3) change of brightness, saturation and colour temperature."""
    warmth = rng.gauss(0.03, 0.05)
    saturation = rng.uniform(0.6, 1.15)
    channel_gains = rng.uniform(0.6, 1.4) * np.array([1 + warmth, 1 + rng.gauss(0, 0.015), 1 - 1.5 * warmth])
    return ((saturation * np.eye(3) + (1 - saturation) / 3) * channel_gains).astype(np.float32)


def _misalign_colors(scan: Scan, rng: RandomGenerator) -> np.ndarray:
    """Returns each point's colour as sampled at a displaced position, so that colour bleeds over edges."""
    point_indices = np.arange(len(scan.xyz))
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(scan.xyz, COLOR_LOOKUP_VOXEL_SIZE))
    point_by_voxel = np.empty(len(keys), np.int64)
    point_by_voxel[voxel_indices] = point_indices
    lookup_xyz = scan.xyz + sample_smooth_noise(rng, scan.xyz, 1.5) * rng.uniform(0, 0.035)
    source_voxels = Voxels(keys).find_keys(grid.compute_voxel_keys(lookup_xyz, COLOR_LOOKUP_VOXEL_SIZE))
    return scan.rgb[np.where(source_voxels < 0, point_indices, point_by_voxel[source_voxels])]


def _sample_instance_scales(scan: Scan, rng: RandomGenerator, planar_factor: float) -> np.ndarray:
    """Returns (N, 1) values from 0 to 1, constant within an instance, times `planar_factor` for PLANAR_CLASSES."""
    factors = [planar_factor if instance.category in PLANAR_CLASSES else 1 for instance in scan.objects]
    scales = np.array(factors, np.float32) * rng.spawn_numpy_generator().random(len(factors), np.float32) ** 1.5
    return scales[scan.instance_ids, None]


def _estimate_curvatures(xyz: np.ndarray, voxel_size: float) -> np.ndarray:
    """Returns (N, 1) values from 0 on a plane to 1 at an edge."""
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, voxel_size))
    centroids = grid.compute_group_means(xyz, voxel_indices, len(keys))
    covariances = compute_local_covariances(centroids, *grid.find_neighbor_pairs(keys))
    determinants = np.einsum("ni,ni->n", covariances[:, 0], np.cross(covariances[:, 1], covariances[:, 2]))
    return (100 * determinants).clip(0, 1).astype(np.float32)[voxel_indices, None]


def _sample_point_per_voxel(xyz: np.ndarray, voxel_size: float, rng: RandomGenerator) -> np.ndarray:
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, voxel_size))
    order = rng.spawn_numpy_generator().permutation(len(xyz))
    point_by_voxel = np.empty(len(keys), np.int64)
    point_by_voxel[voxel_indices[order]] = order
    return point_by_voxel
