"""Converts a triangle mesh to points: its vertices if it is dense, and samples of its faces otherwise."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vg3d_ros.cloud import file_body, records
from vg3d_ros.cloud.points import convert_colors_to_bytes
from vg3d_ros.errors import InputError

SAMPLE_SPACING_METRES = 0.02
MAX_SAMPLE_COUNT = 4_000_000
# By edge length in metres: a mesh is sampled if faces with a longer edge exceed this fraction of its area.
MAX_COARSE_AREA_FRACTIONS = {0.12: 0.25, 0.5: 0.01}
MIN_REFERENCED_VERTEX_FRACTION = 0.5  # Below it, the file is a cloud with a few incidental faces.
# The lengths of a bounding box's shortest side, in file units, from which those are presumed to be cm and mm.
MIN_CENTIMETRE_EXTENT = 50
MIN_MILLIMETRE_EXTENT = 1500
_DEFAULT_GRAY = 128  # for the parts without colour in a mesh that has some
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Material:
    rgb: np.ndarray | None = None  # (3,) from 0 to 255
    texture: np.ndarray | None = None  # (H, W, 3) bytes, top row first


@dataclass(frozen=True)
class Mesh:
    """A point's colour comes from the first that exists of texture, vertex colour, face colour and material colour."""

    vertices: np.ndarray  # (V,) structured, with every field of the file
    faces: np.ndarray  # (F, 3) vertex indices
    materials: Sequence[Material]
    material_indices: np.ndarray  # (F,), -1 for no material
    corner_uv: np.ndarray | None = None  # (F, 3, 2), with v = 0 at the texture's bottom
    face_rgb: np.ndarray | None = None  # (F, 3) bytes


def read_texture(path: Path) -> np.ndarray | None:
    from PIL import Image

    try:
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        logging.getLogger(__name__).warning("the mesh is read without the texture %s: %s", path, error)
        return None


def triangulate_polygons(corner_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns triangle fans as (F, 3) indices into the concatenated corners, and the (F,) polygon index of each."""
    triangle_counts = (corner_counts - 2).clip(0)
    polygon_indices = np.repeat(np.arange(len(corner_counts)), triangle_counts)
    first_corners = (corner_counts.cumsum() - corner_counts)[polygon_indices]
    fan_indices = np.arange(len(polygon_indices)) - (triangle_counts.cumsum() - triangle_counts)[polygon_indices]
    corners = np.stack([first_corners, first_corners + fan_indices + 1, first_corners + fan_indices + 2], 1)
    return corners, polygon_indices


def convert_mesh_to_records(mesh: Mesh) -> np.ndarray:
    if not len(mesh.faces):
        return mesh.vertices
    if mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices):
        raise InputError(f"a face refers to a vertex outside its {len(mesh.vertices):,} vertices; export it again")
    xyz = records.extract_positions(mesh.vertices)
    areas, longest_edges = _measure_faces(xyz, mesh.faces)
    if not areas.any() or np.count_nonzero(np.bincount(mesh.faces.ravel())) < MIN_REFERENCED_VERTEX_FRACTION * len(xyz):
        return mesh.vertices
    units_per_metre = _estimate_units_per_metre(xyz)
    if all(
        areas[longest_edges > edge_length * units_per_metre].sum() <= max_fraction * areas.sum()
        for edge_length, max_fraction in MAX_COARSE_AREA_FRACTIONS.items()
    ):
        return _assign_vertex_colors(mesh)
    sample_count = min(int(np.ceil(areas.sum() / (SAMPLE_SPACING_METRES * units_per_metre) ** 2)), MAX_SAMPLE_COUNT)
    return _sample_faces(mesh, xyz, areas, sample_count)


def _measure_faces(xyz: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each face's area, which is 0 if a corner is not finite, and the length of its longest edge."""
    with np.errstate(invalid="ignore", over="ignore"):
        origins = xyz.take(faces[:, 0], 0)
        first_edges = xyz.take(faces[:, 1], 0) - origins
        second_edges = xyz.take(faces[:, 2], 0) - origins
        areas = np.linalg.norm(np.cross(first_edges, second_edges), axis=1).astype(np.float64) / 2
        lengths = [np.linalg.norm(edges, axis=1) for edges in (first_edges, second_edges, second_edges - first_edges)]
    return np.nan_to_num(areas, posinf=0), np.maximum.reduce(lengths)


def _estimate_units_per_metre(xyz: np.ndarray) -> int:
    """Sets only the sampling density: the coordinates keep the file's units."""
    extent = np.ptp(xyz[np.isfinite(xyz).all(1)], axis=0).min()
    if extent >= MIN_MILLIMETRE_EXTENT:
        return 1000
    return 100 if extent >= MIN_CENTIMETRE_EXTENT else 1


def _assign_vertex_colors(mesh: Mesh) -> np.ndarray:
    """Returns the vertices in their order, each coloured as one of the face corners that refer to it."""
    if not mesh.materials and mesh.face_rgb is None:
        return mesh.vertices
    corner_indices = np.zeros(len(mesh.vertices), np.int64)
    corner_indices[mesh.faces.ravel()] = np.arange(mesh.faces.size)
    face_indices, corners = np.divmod(corner_indices, 3)
    rgb = _compute_colors(mesh, face_indices, np.eye(3)[corners], _get_vertex_colors(mesh))
    return _replace_fields(mesh.vertices, records.extract_positions(mesh.vertices), rgb)


def _sample_faces(mesh: Mesh, xyz: np.ndarray, areas: np.ndarray, sample_count: int) -> np.ndarray:
    """Maps a Fibonacci lattice onto the faces, which is deterministic and leaves smaller gaps than random samples."""
    area_bounds = np.append(0, areas.cumsum())
    sample_areas = (np.arange(sample_count) + 0.5) * area_bounds[-1] / sample_count
    face_indices = np.searchsorted(area_bounds, sample_areas, "right") - 1
    radial = np.sqrt((sample_areas - area_bounds[face_indices]) / areas[face_indices])
    lateral = np.arange(sample_count) * _GOLDEN_RATIO % 1
    weights = np.stack([1 - radial, radial * (1 - lateral), radial * lateral], 1)
    corners = mesh.faces[face_indices]
    rgb = _get_vertex_colors(mesh)
    rgb = _compute_colors(
        mesh, face_indices, weights, None if rgb is None else _interpolate_barycentric(rgb[corners], weights)
    )
    nearest_vertices = records.select_indices(mesh.vertices, corners[np.arange(sample_count), weights.argmax(1)])
    # Positions keep their type, so that the precision check still sees what the file could hold.
    return _replace_fields(nearest_vertices, _interpolate_barycentric(xyz[corners], weights).astype(xyz.dtype), rgb)


def _interpolate_barycentric(corner_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("nck,nc->nk", corner_values, weights)


def _get_vertex_colors(mesh: Mesh) -> np.ndarray | None:
    rgb = records.extract_colors(mesh.vertices)
    return None if rgb is None else convert_colors_to_bytes(rgb, len(rgb))


def _compute_colors(
    mesh: Mesh, face_indices: np.ndarray, weights: np.ndarray, vertex_rgb: np.ndarray | None
) -> np.ndarray | None:
    """Returns (N, 3) bytes for the points with barycentric `weights`, whose vertex colours are `vertex_rgb`."""
    base_rgb = mesh.face_rgb[face_indices] if vertex_rgb is None and mesh.face_rgb is not None else vertex_rgb
    has_color = base_rgb is not None
    rgb = np.full(weights.shape, _DEFAULT_GRAY, np.uint8) if base_rgb is None else base_rgb.round().astype(np.uint8)
    material_indices = mesh.material_indices[face_indices]
    order = np.argsort(material_indices, kind="stable")
    bounds = np.searchsorted(material_indices[order], np.arange(len(mesh.materials) + 1))
    for material, start, end in zip(mesh.materials, bounds[:-1], bounds[1:], strict=True):
        indices = order[start:end]
        if material.texture is not None and mesh.corner_uv is not None:
            uv = _interpolate_barycentric(mesh.corner_uv[face_indices[indices]], weights[indices])
            rgb[indices] = _sample_texture(material.texture, uv)
            has_color = True
        elif material.rgb is not None and base_rgb is None:
            rgb[indices] = material.rgb.clip(0, 255).round()
            has_color = True
    return rgb if has_color else None


def _sample_texture(texture: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """Returns the nearest texels. The texture repeats outside the closed interval from 0 to 1."""
    uv = np.nan_to_num(uv)
    uv = np.where((uv < 0) | (uv > 1), uv % 1, uv)
    height, width = texture.shape[:2]
    rows = ((1 - uv[:, 1]) * height).astype(int).clip(0, height - 1)
    columns = (uv[:, 0] * width).astype(int).clip(0, width - 1)
    return texture[rows, columns]


def _replace_fields(vertices: np.ndarray, xyz: np.ndarray, rgb: np.ndarray | None) -> np.ndarray:
    names = [name for name in vertices.dtype.names or () if name.lower() not in records.COLOR_FIELD_NAMES]
    columns = {name: vertices[name] for name in names}
    return file_body.build_records(columns | file_body.split_into_columns(xyz, rgb))
