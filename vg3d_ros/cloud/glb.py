"""Binary glTF clouds and meshes, with their node transforms applied. The frame stays the file's, which has y up."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from vg3d_ros.cloud import file_body
from vg3d_ros.cloud.mesh import Material, Mesh, convert_mesh_to_records
from vg3d_ros.cloud.points import check_point_count
from vg3d_ros.errors import InputError

_HEADER = struct.Struct("<4sIII4s")  # magic, version, file size, then the size and type of the JSON chunk
_COMPRESSION_EXTENSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization"}


def read_glb(path: Path) -> np.ndarray:
    try:
        _check_header(path)
        scene = trimesh.load_scene(path, "glb", process=False)
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # trimesh has no exception type for a malformed file.
        raise InputError(f"it is not valid glTF 2.0 ({type(error).__name__}: {error}); export it again") from error
    nodes = [(transform, scene.geometry[name]) for transform, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    nodes = [node for node in nodes if isinstance(node[1], trimesh.Trimesh | trimesh.PointCloud)]
    check_point_count(sum(len(geometry.vertices) for _, geometry in nodes))
    meshes = [_convert_node(transform, geometry) for transform, geometry in nodes]
    if not meshes:
        return np.zeros(0)
    surfaces = [mesh for mesh in meshes if len(mesh.faces)]
    parts = [convert_mesh_to_records(_merge_meshes(surfaces))] if surfaces else []
    parts += [mesh.vertices for mesh in meshes if not len(mesh.faces)]
    return _concatenate_records(parts)


def _check_header(path: Path) -> None:
    with path.open("rb") as file:
        magic, _, file_size, json_size, _ = _HEADER.unpack(file.read(_HEADER.size))
        if magic != b"glTF":
            raise InputError('it does not start with "glTF"')
        if path.stat().st_size < file_size:
            raise InputError(f"it is truncated: its header declares {file_size:,} bytes; copy or export it again")
        document = json.loads(file.read(json_size))
    if extensions := _COMPRESSION_EXTENSIONS.intersection(document.get("extensionsRequired", ())):
        raise InputError(f"it requires {min(extensions)}; export it without mesh compression")
    primitives = [primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]]
    accessor_indices = {primitive["attributes"]["POSITION"] for primitive in primitives}
    check_point_count(sum(document["accessors"][index]["count"] for index in accessor_indices))


def _convert_node(transform: np.ndarray, geometry: Any) -> Mesh:
    visual = geometry.visual
    faces = np.asarray(getattr(geometry, "faces", np.zeros((0, 3), np.int64)))
    material = getattr(visual, "material", None)
    base_color = getattr(material, "baseColorFactor", None)
    color_factor = None if base_color is None else np.asarray(base_color[:3]) / 255
    xyz = trimesh.transform_points(geometry.vertices, transform)
    vertices = file_body.build_records(
        file_body.split_into_columns(xyz, _compute_vertex_colors(geometry, color_factor))
    )
    image = getattr(material, "baseColorTexture", None)
    texture = None
    corner_uv = np.zeros((len(faces), 3, 2), np.float32)
    if image is not None and visual.uv is not None:
        texture = np.asarray(image.convert("RGB"))
        if color_factor is not None and (color_factor < 1).any():
            texture = (texture * color_factor.astype(np.float32)).round().astype(np.uint8)
        corner_uv = np.asarray(visual.uv).take(faces, 0, mode="clip")
    return Mesh(vertices, faces, [Material(texture=texture)], np.zeros(len(faces)), corner_uv)


def _compute_vertex_colors(geometry: Any, color_factor: np.ndarray | None) -> np.ndarray | None:
    """Returns (V, 3) bytes: the product of the vertex colours and `color_factor`, or None if neither exists."""
    visual = geometry.visual
    if visual.kind == "vertex":
        vertex_rgb = visual.vertex_colors
    else:
        vertex_rgb = getattr(visual, "vertex_attributes", {}).get("color")
    if vertex_rgb is not None and len(vertex_rgb):
        vertex_rgb = np.asarray(vertex_rgb)
        full_scale = 1 if vertex_rgb.dtype.kind == "f" else np.iinfo(vertex_rgb.dtype).max
        rgb = vertex_rgb[:, :3] / full_scale * (np.ones(3) if color_factor is None else color_factor)
    elif color_factor is not None:
        rgb = np.tile(color_factor, (len(geometry.vertices), 1))
    else:
        return None
    return (255 * rgb.clip(0, 1)).round().astype(np.uint8)


def _merge_meshes(meshes: list[Mesh]) -> Mesh:
    """Each mesh has one material and texture coordinates."""
    first_indices = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        _concatenate_records([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + index for mesh, index in zip(meshes, first_indices, strict=True)]),
        [mesh.materials[0] for mesh in meshes],
        np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes]),
        np.concatenate([mesh.corner_uv for mesh in meshes if mesh.corner_uv is not None]),
    )


def _concatenate_records(parts: list[np.ndarray]) -> np.ndarray:
    """If only some parts have colour, the others get glTF's default, which is white."""
    names = max((part.dtype.names or () for part in parts), key=len)
    columns = {
        name: [part[name] if name in (part.dtype.names or ()) else np.full(len(part), 255, np.uint8) for part in parts]
        for name in names
    }
    return file_body.build_records({name: np.concatenate(values) for name, values in columns.items()})
