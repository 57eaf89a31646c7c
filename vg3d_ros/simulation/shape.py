"""An object as coloured triangle meshes, and the primitives that furniture is built from.

In an object's own frame, x runs across its width, y from its back to its front, and z up from its base.
Lengths are in metres and angles in radians. A primitive without a `material` takes the shape's.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_ros.geometry.boxes import UNIT_CORNERS
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.simulation.materials import Material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.smooth_noise import sample_smooth_noise

Interval = tuple[float, float]
Vector2 = tuple[float, float]
Vector3 = tuple[float, float, float]

RING_VERTEX_COUNT = 17  # for each point of a revolved profile; the last vertex repeats the first
_GLASS_GRID_SIZE = 13

_CUBE_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_CUBE_FACES = np.concatenate([_CUBE_QUADS[:, :3], _CUBE_QUADS[:, [0, 2, 3]]])
_LONGITUDES = np.linspace(0, 2 * np.pi, RING_VERTEX_COUNT)
_LATITUDES = np.linspace(-np.pi / 2, np.pi / 2, 9)[:, None, None]
_UNIT_CIRCLE = np.stack([np.cos(_LONGITUDES), np.sin(_LONGITUDES)], 1)
_UNIT_SPHERE = np.concatenate(
    [np.cos(_LATITUDES) * _UNIT_CIRCLE, np.sin(_LATITUDES) * np.ones((RING_VERTEX_COUNT, 1))], 2
)


def make_interval(length: float, centre: float = 0.0) -> Interval:
    return centre - length / 2, centre + length / 2


def build_yaw_matrix(yaw: float) -> np.ndarray:
    """Returns the matrix that rotates row vectors about z: `points @ matrix`."""
    return RigidTransform.from_yaw(yaw).rotation.T


def compute_overlap_extents(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the (..., 3) overlap of two broadcast (..., 2, 3) bounds on each axis. A gap is negative."""
    return np.minimum(first[..., 1, :], second[..., 1, :]) - np.maximum(first[..., 0, :], second[..., 0, :])


@cache
def _triangulate_grid(row_count: int, column_count: int) -> np.ndarray:
    first_vertices = (np.arange(row_count - 1)[:, None] * column_count + np.arange(column_count - 1)).reshape(-1, 1)
    upper_faces = first_vertices + np.array([0, 1, column_count + 1])
    lower_faces = first_vertices + np.array([0, column_count + 1, column_count])
    return np.concatenate([upper_faces, lower_faces])


def _apply_superquadric_exponent(unit_points: np.ndarray, exponent: float) -> np.ndarray:
    return np.sign(unit_points.round(9)) * np.abs(unit_points) ** exponent


@dataclass
class MeshPart:
    vertices: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 3) vertex indices
    material: Material

    @property
    def size(self) -> np.ndarray:
        return np.ptp(self.vertices, axis=0)

    def rotate_about_axis(self, axis: str, angle: float, pivot: Vector3 = (0, 0, 0)) -> None:
        self.vertices = Rotation.from_euler(axis, angle).apply(self.vertices - pivot) + pivot

    def perturb_vertices(self, rng: RandomGenerator, amplitude: float, wavelength: float = 0.3) -> None:
        self.vertices = self.vertices + amplitude * sample_smooth_noise(rng, self.vertices, wavelength)


@dataclass(frozen=True)
class SupportSurface:
    """A horizontal rectangle that other objects can be placed on."""

    x: Interval
    y: Interval
    z: float
    clearance: float = 1.0  # the free height above it


@dataclass
class Shape:
    material: Material  # the dominant one, whose colour a query may name
    parts: list[MeshPart] = field(default_factory=list)
    support_surfaces: list[SupportSurface] = field(default_factory=list)
    adjectives: list[str] = field(default_factory=list)  # true of the object, for use in queries

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3). Cached, so use `compute_bounds` while the shape is still being built."""
        return self.compute_bounds()

    @property
    def size(self) -> np.ndarray:
        return self.bounds[1] - self.bounds[0]

    def compute_bounds(self) -> np.ndarray:
        vertices = np.concatenate([part.vertices for part in self.parts])
        return np.array([vertices.min(0), vertices.max(0)])

    def replace_material(self, material: Material) -> None:
        """Replaces the dominant material in every part that has it."""
        for part in self.parts:
            if part.material is self.material:
                part.material = material
        self.material = material

    def rotate_about_axis(self, axis: str, angle: float, pivot: Vector3 = (0, 0, 0)) -> None:
        for part in self.parts:
            part.rotate_about_axis(axis, angle, pivot)

    def flatten_base(self, depth: float) -> None:
        """Moves the lowest vertex to z = -`depth` and clamps z at 0, as a soft object deforms on its support."""
        min_z = self.compute_bounds()[0, 2]
        for part in self.parts:
            part.vertices[:, 2] = (part.vertices[:, 2] - min_z - depth).clip(0)

    def add_mesh(self, vertices: np.ndarray, faces: np.ndarray, material: Material | None = None) -> MeshPart:
        part = MeshPart(vertices, faces, material or self.material)
        self.parts.append(part)
        return part

    def add_grid_surface(self, vertex_grid: np.ndarray, material: Material | None = None) -> MeshPart:
        """Triangulates a (rows, columns, 3) grid of vertices."""
        return self.add_mesh(vertex_grid.reshape(-1, 3), _triangulate_grid(*vertex_grid.shape[:2]), material)

    def add_box(self, x: Interval, y: Interval, z: Interval, material: Material | None = None) -> MeshPart:
        min_corner, max_corner = np.array([x, y, z]).T
        return self.add_mesh(min_corner + UNIT_CORNERS * (max_corner - min_corner), _CUBE_FACES, material)

    def add_support_box(self, x: Interval, y: Interval, z: Interval, clearance: float = 1.0) -> None:
        """Adds a box whose top is a support surface."""
        self.add_box(x, y, z)
        self.support_surfaces.append(SupportSurface(x, y, z[1], clearance))

    def add_rounded_box(
        self, x: Interval, y: Interval, z: Interval, material: Material | None = None, roundness: float = 0.35
    ) -> MeshPart:
        """Adds a superellipsoid: a box at `roundness` 0, and an ellipsoid at 1."""
        min_corner, max_corner = np.array([x, y, z]).T
        unit_vertices = _apply_superquadric_exponent(_UNIT_SPHERE, roundness)
        return self.add_grid_surface(min_corner + (unit_vertices + 1) / 2 * (max_corner - min_corner), material)

    def add_revolved_surface(
        self,
        profile: list[Vector2],
        material: Material | None = None,
        centre: Vector2 = (0, 0),
        y_scale: float = 1,
        roundness: float = 1,
    ) -> MeshPart:
        """Revolves (radius, z) pairs about a vertical axis. The section is a square at `roundness` 0, a circle at 1."""
        radii, heights = np.array(profile).T[:, :, None, None]
        ring = _apply_superquadric_exponent(_UNIT_CIRCLE, roundness) * (1, y_scale)
        vertex_grid = np.concatenate([radii * ring + centre, heights * np.ones((RING_VERTEX_COUNT, 1))], 2)
        return self.add_grid_surface(vertex_grid, material)

    def add_cylinder(
        self, radius: float, z: Interval, material: Material | None = None, centre: Vector2 = (0, 0), y_scale: float = 1
    ) -> MeshPart:
        profile = [(0, z[0]), (radius, z[0]), (radius, z[1]), (0, z[1])]
        return self.add_revolved_surface(profile, material, centre, y_scale)

    def add_rod(self, start: Vector3, end: Vector3, thickness: float, material: Material | None = None) -> MeshPart:
        """Adds a bar of square cross-section."""
        direction = np.subtract(end, start)
        cross_section_axes = np.argsort(np.abs(direction))[:2]
        edges = np.array([direction, *np.eye(3)[cross_section_axes] * thickness])
        return self.add_mesh(start + (UNIT_CORNERS - (0, 0.5, 0.5)) @ edges, _CUBE_FACES, material)

    def add_legs(
        self,
        x: Interval,
        y: Interval,
        height: float,
        thickness: float,
        material: Material | None = None,
        splay: float = 0,
    ) -> None:
        """Adds a leg inside each corner of the rectangle. Each foot is offset outwards by `splay`."""
        for corner_x, sign_x in zip(x, (-1, 1), strict=True):
            for corner_y, sign_y in zip(y, (-1, 1), strict=True):
                top_x = corner_x - sign_x * thickness / 2
                top_y = corner_y - sign_y * thickness / 2
                foot = (top_x + sign_x * splay, top_y + sign_y * splay, 0)
                self.add_rod(foot, (top_x, top_y, height), thickness, material)

    def add_frame(
        self, x: Interval, y: Interval, z: Interval, border_width: float, material: Material | None = None
    ) -> None:
        """Adds four bars along the edges of a vertical rectangle."""
        for min_x in (x[0], x[1] - border_width):
            self.add_box((min_x, min_x + border_width), y, z, material)
        for min_z in (z[0], z[1] - border_width):
            self.add_box(x, y, (min_z, min_z + border_width), material)

    def add_glass_pane(
        self, rng: RandomGenerator, x: Interval, y: float, z: Interval, material: Material, dropout_fraction: float
    ) -> None:
        """Adds a vertical specular pane as a depth camera measures it: warped, with `dropout_fraction` missing."""
        grid_x, grid_z = np.meshgrid(np.linspace(*x, _GLASS_GRID_SIZE), np.linspace(*z, _GLASS_GRID_SIZE))
        pane = self.add_grid_surface(np.dstack([grid_x, np.full_like(grid_x, y), grid_z]), material)
        warp_amplitude = rng.choice([0.002, rng.uniform(0, 0.025)])
        pane.vertices[:, 1] += warp_amplitude * sample_smooth_noise(rng, pane.vertices, 0.25)[:, 0]
        return_strength = sample_smooth_noise(rng, pane.vertices[pane.faces[:, 0]], rng.uniform(0.5, 1.5))[:, 0]
        pane.faces = pane.faces[return_strength >= np.quantile(return_strength, dropout_fraction)]
