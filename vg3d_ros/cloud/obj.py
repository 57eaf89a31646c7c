"""Wavefront OBJ clouds and meshes. trimesh is not used, since it reorders and duplicates vertices."""

import logging
import re
from array import array
from pathlib import Path

import numpy as np

from vg3d_ros.cloud import file_body
from vg3d_ros.cloud.mesh import Material, Mesh, convert_mesh_to_records, read_texture, triangulate_polygons
from vg3d_ros.cloud.points import check_point_count
from vg3d_ros.errors import InputError

_STATEMENT = re.compile(r"^[ \t]*(v|vt|f|usemtl|mtllib|newmtl|Kd|map_Kd)[ \t]+([^#\n]*)", re.MULTILINE)
_TEXTURE_OPTIONS = re.compile(r"^(-\w+\s+((on|off|[-+.\d]+)\s+)*)*")


def read_obj(path: Path) -> np.ndarray:
    text = _read_text(path)
    check_point_count(text.count("\nv "))
    rows: dict[str, list[str]] = {"v": [], "vt": [], "f": []}
    face_states = array("q")  # for each face: the counts of preceding v and vt statements, and the material's index
    materials: dict[str, Material] = {}
    material_indices: dict[str, int] = {}
    material_index = -1
    for statement in _STATEMENT.finditer(text):
        keyword, arguments = statement.groups()
        if keyword in rows:
            rows[keyword].append(arguments)
        if keyword == "f":
            face_states.extend((len(rows["v"]), len(rows["vt"]), material_index))
        elif keyword == "usemtl":
            material_index = material_indices.setdefault(arguments.strip(), len(material_indices))
        elif keyword == "mtllib":
            materials |= _read_materials(path.parent / arguments.strip())
    vertices = _parse_vertices(rows["v"])
    if not rows["f"] or not len(vertices):
        return vertices

    corner_counts = np.array([len(row.split()) for row in rows["f"]])
    corners, polygon_indices = triangulate_polygons(corner_counts)
    vertex_counts, uv_counts, face_materials = np.reshape(face_states, (-1, 3)).T
    face_text = " ".join(rows["f"])
    vertex_indices = _parse_indices(re.sub(r"/\S*", "", face_text), vertex_counts.repeat(corner_counts))
    corner_uv = None
    if rows["vt"] and any(material.texture is not None for material in materials.values()):
        uv_text = " ".join(index or "1" for index in re.findall(r"[^\s/]+/?(-?\d*)\S*", face_text))
        uv_indices = _parse_indices(uv_text, uv_counts.repeat(corner_counts))
        corner_uv = file_body.parse_table(rows["vt"], column_indices=(0, 1)).take(uv_indices[corners], 0, mode="clip")
    used_materials = [materials.get(name, Material()) for name in material_indices]
    mesh = Mesh(vertices, vertex_indices[corners], used_materials, face_materials[polygon_indices], corner_uv)
    return convert_mesh_to_records(mesh)


def _read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace").replace("\\\n", " ")


def _parse_vertices(rows: list[str]) -> np.ndarray:
    """The colour that may follow a position is used only if every vertex has one."""
    has_color = all(len(row.split()) >= 6 for row in rows)
    names = ("x", "y", "z", "red", "green", "blue")[: 6 if has_color else 3]
    table = file_body.parse_table(rows, column_indices=range(len(names)))
    return file_body.build_records(dict(zip(names, table.T, strict=False)))


def _parse_indices(text: str, preceding_counts: np.ndarray) -> np.ndarray:
    """Converts indices that count from 1, or backwards from the latest statement, to indices from 0."""
    indices = file_body.parse_numbers(text).astype(np.int64)
    if len(indices) != len(preceding_counts):
        raise InputError("a face has a corner without a vertex index")
    return np.where(indices < 0, indices + preceding_counts, indices - 1)


def _read_materials(path: Path) -> dict[str, Material]:
    if not path.is_file():
        logging.getLogger(__name__).warning("the mesh is read without the materials in %s, which is missing", path)
        return {}
    definitions: dict[str, dict[str, str]] = {}
    definition: dict[str, str] = {}
    for keyword, arguments in _STATEMENT.findall(_read_text(path)):
        if keyword == "newmtl":
            definition = definitions.setdefault(arguments.strip(), {})
        definition[keyword] = arguments.strip()
    return {name: _build_material(definition, path.parent) for name, definition in definitions.items()}


def _build_material(definition: dict[str, str], directory: Path) -> Material:
    if "map_Kd" in definition:
        name = _TEXTURE_OPTIONS.sub("", definition["map_Kd"]).replace("\\", "/")
        return Material(texture=read_texture(directory / name))
    if "Kd" in definition:
        return Material(rgb=255 * np.resize(file_body.parse_numbers(definition["Kd"]), 3))
    return Material()
