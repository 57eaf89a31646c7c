"""The furniture meshes of Debian's `sweethome3d-furniture`, decimated to a depth camera's resolution."""

import io
import json
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.simulation.furniture import BUILDERS
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, SupportSurface, make_interval
from vg3d_ros.vocabulary.categories import CATEGORIES

_DECIMATED_FILE_NAME = "furniture-mm.npz"
_Y_UP_TO_Z_UP = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])
_HOLD_OUT_PERIOD = 7
_TOP_SURFACE_TOLERANCE_M = 0.02
_MAX_DECIMATION_VOXEL_SIZE_M = 0.025
_MIN_DECIMATION_RESOLUTION = 25  # voxels along the longest side
_CATEGORY_BY_ASSET_NAME = {
    asset_name: class_name for class_name, category in CATEGORIES.items() for asset_name in category.asset_names
}


@dataclass(frozen=True)
class MeshAsset:
    credit: str
    parts: list[tuple[np.ndarray, np.ndarray]]  # vertices and faces of each material, by descending area
    size: np.ndarray  # (3,) metres

    @property
    def is_held_out(self) -> bool:
        """Whether it is one of the assets that never appear in a training room."""
        return zlib.crc32(self.credit.encode()) % _HOLD_OUT_PERIOD == 0

    def build_shape(self, rng: RandomGenerator, category: str) -> Shape:
        """Rescales the mesh at random, and takes its material and support surface from a procedural shape."""
        reference = BUILDERS[category](rng)
        shape = Shape(reference.material)
        scale = np.array([rng.uniform(0.88, 1.12), rng.uniform(0.9, 1.1), rng.uniform(0.93, 1.07)])
        for part_index, (vertices, faces) in enumerate(self.parts):
            is_metal = part_index > 0 and rng.bernoulli(0.5)
            shape.add_mesh(vertices * scale, faces, sample_material(rng, "metal") if is_metal else None)
        surfaces = reference.support_surfaces
        if surfaces and abs(surfaces[-1].z - reference.size[2]) < _TOP_SURFACE_TOLERANCE_M:
            width, depth, height = self.size * scale
            top = SupportSurface(make_interval(width * 0.8), (0.1 * depth, 0.9 * depth), height)
            shape.support_surfaces.append(top)
        return shape


AssetLibrary = dict[str, list[MeshAsset]]  # by category


def load_mesh_assets(directory: Path) -> AssetLibrary:
    """Reads the output of `save_decimated_assets` if `directory` has it, and otherwise its .sh3f catalogues."""
    if (directory / _DECIMATED_FILE_NAME).exists():
        return _load_decimated_assets(directory / _DECIMATED_FILE_NAME)
    catalogue_paths = sorted(directory.glob("*.sh3f"))
    if not catalogue_paths:
        raise InputError(
            f"{directory} has no .sh3f files; `apt install sweethome3d-furniture`, or set `furniture: null`"
        )
    assets = defaultdict(list)
    for path in catalogue_paths:
        with zipfile.ZipFile(path) as archive:
            for entry in _read_catalogue_entries(archive):
                category = _CATEGORY_BY_ASSET_NAME.get(entry["name"])
                if category and entry["model"].endswith(".obj"):
                    assets[category].append(_read_asset(archive, entry))
    return dict(assets)


def save_decimated_assets(assets: AssetLibrary, directory: Path) -> None:
    """Writes one file of a few megabytes, with vertices as integer millimetres and delta-encoded faces."""
    arrays: dict[str, Any] = {}
    metadata: list[tuple[str, str, list[float], int]] = []
    for category, category_assets in assets.items():
        for asset in category_assets:
            asset_index = len(metadata)
            metadata.append((category, asset.credit, asset.size.tolist(), len(asset.parts)))
            for part_index, (vertices, faces) in enumerate(asset.parts):
                arrays[f"{asset_index} {part_index} vertices"] = (vertices.T * 1000).round().astype(np.int16)
                arrays[f"{asset_index} {part_index} faces"] = np.diff(faces.T, prepend=0).astype(np.int32)
    np.savez_compressed(directory / _DECIMATED_FILE_NAME, about=json.dumps(metadata), **arrays)


def _load_decimated_assets(path: Path) -> AssetLibrary:
    assets = defaultdict(list)
    with np.load(path) as archive:
        metadata = json.loads(str(archive["about"]))
        for asset_index, (category, credit, size, part_count) in enumerate(metadata):
            parts = []
            for part_index in range(part_count):
                vertices = archive[f"{asset_index} {part_index} vertices"].T / 1000
                faces = archive[f"{asset_index} {part_index} faces"].cumsum(1).T
                parts.append((vertices, faces))
            assets[category].append(MeshAsset(credit, parts, np.array(size)))
    return dict(assets)


def _read_catalogue_entries(archive: zipfile.ZipFile) -> list[dict[str, str]]:
    """Parses the `key#index=value` lines of a catalogue into one dictionary for each index."""
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    text = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
    for key, index, value in re.findall(r"^(\w+)#(\d+)=(.*?)\s*$", text, re.MULTILINE):
        entries[index][key] = value
    return list(entries.values())


def _read_asset(archive: zipfile.ZipFile, entry: dict[str, str]) -> MeshAsset:
    obj_file = io.BytesIO(archive.read(entry["model"].lstrip("/")))
    geometries = trimesh.load_scene(obj_file, "obj", skip_materials=True, process=False).dump()
    meshes = sorted((mesh for mesh in geometries if isinstance(mesh, trimesh.Trimesh)), key=lambda mesh: -mesh.area)
    rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    upright_vertices = [mesh.vertices @ rotation.T @ _Y_UP_TO_Z_UP for mesh in meshes]
    all_vertices = np.concatenate(upright_vertices)
    min_corner = all_vertices.min(0)
    extent = np.ptp(all_vertices, axis=0)
    size = np.array([entry[key] for key in ("width", "depth", "height")], float) / 100  # from centimetres
    voxel_size = min(_MAX_DECIMATION_VOXEL_SIZE_M, size.max() / _MIN_DECIMATION_RESOLUTION)
    parts = [
        _decimate_mesh(((vertices - min_corner) / extent - (0.5, 0, 0)) * size, mesh.faces, voxel_size)
        for vertices, mesh in zip(upright_vertices, meshes, strict=True)
    ]
    return MeshAsset(f"{entry['id']} by {entry['creator']}", parts, size)


def _decimate_mesh(vertices: np.ndarray, faces: np.ndarray, voxel_size: float) -> tuple[np.ndarray, np.ndarray]:
    """Vertex clustering: merges the vertices of each voxel, and drops duplicate and degenerate faces."""
    voxel_keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(vertices, voxel_size))
    merged_faces = np.unique(np.sort(voxel_indices[faces], axis=1), axis=0)
    has_distinct_vertices = (np.diff(merged_faces) > 0).all(1)
    return grid.compute_group_means(vertices, voxel_indices, len(voxel_keys)), merged_faces[has_distinct_vertices]
