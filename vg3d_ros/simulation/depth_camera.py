"""A virtual RGB-D camera: ray casting, sensor noise, dropout and shading."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import MeshPart
from vg3d_ros.simulation.smooth_noise import sample_smooth_noise

_TAN_HALF_FIELD_OF_VIEW = np.array([0.56, 0.42])  # 58 by 45 degrees
_MIN_RANGE_M = 0.35
_MAX_DARK_SURFACE_VALUE = 0.2  # of the brightest channel, from 0 to 1
_MIN_HORIZONTAL_NORMAL_Z = 0.7


class RangeImages(NamedTuple):
    """F frames. A tuple, so that Numba kernels accept it."""

    camera_positions: np.ndarray  # (F, 3)
    projections: np.ndarray  # (F, 3, 3); each maps an offset from the camera to (column * depth, row * depth, depth)
    ranges: np.ndarray  # (F, H, W) metres from the camera; 0 where there is no return
    colours: np.ndarray  # (F, H, W, 3)
    instance_ids: np.ndarray  # (F, H, W)


@dataclass(frozen=True)
class CameraView:
    position: np.ndarray
    look_at: np.ndarray

    def build_projection(self, width: int, height: int, roll: float) -> np.ndarray:
        """Returns one matrix of `RangeImages.projections`. `roll` tilts the up vector."""
        forward = (self.look_at - self.position) / np.linalg.norm(self.look_at - self.position)
        right = np.cross(forward, (roll, roll, 1))
        right /= np.linalg.norm(right)
        up = np.cross(right, forward)
        principal_point = np.array([[width - 1], [height - 1]]) / 2
        return np.vstack([principal_point * ([right, up] / _TAN_HALF_FIELD_OF_VIEW[:, None] + forward), forward])


def render_range_images(
    rng: RandomGenerator,
    instance_parts: list[list[MeshPart]],
    views: list[CameraView],
    rays_per_view: int,
    noise_std: float,
) -> tuple[RangeImages, np.ndarray]:
    """Renders `instance_parts`, which has the room-frame meshes of each instance id.

    Returns the images, and the (N, 3) position of each return in pixel order. `noise_std` is in metres, at 1 m range.
    """
    numpy_rng = rng.spawn_numpy_generator()
    width = int((rays_per_view * 4 / 3) ** 0.5)
    height = int((rays_per_view * 3 / 4) ** 0.5)
    parts = [part for object_parts in instance_parts for part in object_parts]
    part_instance_ids = np.repeat(np.arange(len(instance_parts)), list(map(len, instance_parts)))
    part_colours = np.array([part.material.rgb for part in parts], np.float32)
    part_texture_strengths = np.array([[part.material.texture_strength] for part in parts], np.float32)

    camera_positions = np.array([view.position for view in views], np.float32)
    projections = np.array([view.build_projection(width, height, rng.gauss(0, 0.06)) for view in views], np.float32)
    directions = _compute_ray_directions(projections, width, height)
    hits = _cast_rays(parts, np.repeat(camera_positions, width * height, axis=0), directions)

    # Dark surfaces drop out at smaller incidence angles, and their ranges are noisier.
    part_absorption = (part_colours.max(1) < _MAX_DARK_SURFACE_VALUE) * numpy_rng.uniform(0, 0.45, len(parts))
    max_range = rng.uniform(3.2, 5)
    min_incidence_cosines = rng.uniform(0.08, 0.25) + part_absorption[hits.part_indices]
    is_in_range = hits.is_hit & (hits.ranges > _MIN_RANGE_M) & (hits.ranges < max_range)
    ray_indices = np.flatnonzero(is_in_range & (np.abs(hits.incidence_cosines) > min_incidence_cosines))
    frame_indices = ray_indices // (width * height)
    part_indices = hits.part_indices[ray_indices]
    normals = hits.normals[ray_indices] * -np.sign(hits.incidence_cosines[ray_indices, None])  # towards the camera

    ranges = hits.ranges[ray_indices]
    range_noise = numpy_rng.standard_normal(len(ranges), np.float32) * noise_std * (0.5 + ranges**2 / 2)
    ranges += range_noise * (1 + 6 * part_absorption[part_indices])
    pose_error_std = noise_std * rng.uniform(0, 3)
    camera_positions += numpy_rng.normal(0, pose_error_std, camera_positions.shape).astype(np.float32)
    xyz = camera_positions[frame_indices] + directions[ray_indices] * ranges[:, None]

    # Offsetting the points by their part's index gives each part an independent texture.
    texture = sample_smooth_noise(rng, xyz + part_indices[:, None].astype(np.float32), rng.uniform(0.12, 0.4))
    texture = 0.6 * texture[:, :1] + 0.3 * texture
    albedo = part_colours[part_indices] * (1 + part_texture_strengths[part_indices] * texture)
    illumination = _sample_illumination(rng, xyz, normals)
    exposures = numpy_rng.normal(1, rng.uniform(0.03, 0.15), len(views))
    black_level = rng.uniform(0, 0.05)
    colours = albedo * (illumination * exposures[frame_indices])[:, None] + black_level

    def scatter_to_pixels(values: np.ndarray, dtype: type) -> np.ndarray:
        pixels: np.ndarray = np.zeros((len(directions), *values.shape[1:]), dtype)
        pixels[ray_indices] = values
        return pixels.reshape(len(views), height, width, *values.shape[1:])

    images = RangeImages(
        camera_positions=camera_positions,
        projections=projections,
        ranges=scatter_to_pixels(ranges, np.float32),
        colours=scatter_to_pixels(colours, np.float32),
        instance_ids=scatter_to_pixels(part_instance_ids[part_indices], np.int16),
    )
    return images, xyz


def _compute_ray_directions(projections: np.ndarray, width: int, height: int) -> np.ndarray:
    """Returns (F * H * W, 3) unit vectors."""
    columns, rows = np.meshgrid(range(width), range(height))
    homogeneous_pixels = np.dstack([columns, rows, np.ones((height, width))]).reshape(-1, 3).astype(np.float32)
    directions = (homogeneous_pixels @ np.linalg.inv(projections).swapaxes(1, 2)).reshape(-1, 3)
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


@dataclass(frozen=True)
class _RayHits:
    """One entry for each ray. The other fields are valid only where `is_hit`."""

    is_hit: np.ndarray
    ranges: np.ndarray
    normals: np.ndarray
    incidence_cosines: np.ndarray  # the dot product of the normal and the ray's direction
    part_indices: np.ndarray


def _cast_rays(parts: list[MeshPart], origins: np.ndarray, directions: np.ndarray) -> _RayHits:
    triangles = np.concatenate([part.vertices[part.faces] for part in parts]).astype(np.float32)
    triangle_part_indices = np.repeat(np.arange(len(parts)), [len(part.faces) for part in parts])
    hits = _build_ray_caster(triangles).run(origins, directions, output=1)
    normals = hits["Ng"] / (np.linalg.norm(hits["Ng"], axis=1, keepdims=True) + 1e-20)
    return _RayHits(
        is_hit=hits["primID"] >= 0,
        ranges=hits["tfar"],
        normals=normals,
        incidence_cosines=np.einsum("ij,ij->i", normals, directions),
        part_indices=triangle_part_indices[hits["primID"]],
    )


def _build_ray_caster(triangles: np.ndarray) -> Any:
    """Imports embreex only here, so that machines without it can still train on scans simulated elsewhere."""
    try:
        from embreex import mesh_construction, rtcore_scene
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'the simulator needs embreex: pip install ".[train]". It has no build for Linux on aarch64; there, copy '
            "the run's `scans` directory from an x86-64 machine.",
            name=error.name,
        ) from error
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, triangles)
    return scene


def _sample_illumination(rng: RandomGenerator, xyz: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Returns (N,) gains: ambient and directional light, spatial variation, and shadow near the floor."""
    ambient = rng.uniform(0.75, 1.05)
    light_vector = np.array([rng.uniform(-0.12, 0.12), rng.uniform(-0.12, 0.12), rng.uniform(0.03, 0.2)], np.float32)
    illumination = ambient + normals @ light_vector
    illumination *= 1 + rng.uniform(0.04, 0.16) * sample_smooth_noise(rng, xyz, 2)[:, 0]
    is_shadowed = normals[:, 2] < _MIN_HORIZONTAL_NORMAL_Z
    return illumination * (1 - rng.uniform(0, 0.35) * is_shadowed * np.exp(-np.abs(xyz[:, 2]) / 0.3))
