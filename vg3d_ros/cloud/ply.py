"""PLY clouds and meshes, ASCII or binary, with any elements and list properties."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from vg3d_ros.cloud import file_body, records
from vg3d_ros.cloud.mesh import Material, Mesh, convert_mesh_to_records, read_texture, triangulate_polygons
from vg3d_ros.cloud.points import Points, check_point_count, convert_colors_to_bytes
from vg3d_ros.errors import InputError
from vg3d_ros.jit import compile_kernel

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CLASSIC_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4", "double": "f8"
}  # fmt: skip
_SIZED_TYPES = {np.dtype(code).name: code for code in (*_CLASSIC_TYPES.values(), "i8", "u8", "f2")}
_TYPES = _CLASSIC_TYPES | _SIZED_TYPES | {"bool": "u1"}
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))


@dataclass(frozen=True)
class _Property:
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None = None  # set for a list


@dataclass(frozen=True)
class _Element:
    name: str
    row_count: int
    properties: list[_Property] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(entry.length_dtype is not None for entry in self.properties)


@dataclass(frozen=True)
class _Header:
    is_ascii: bool
    elements: list[_Element]  # only those that occupy space in the body
    texture_names: list[str]


@dataclass(frozen=True)
class _Rows:
    """The content of an element. A list property has its concatenated values in `columns`."""

    columns: dict[str, np.ndarray]
    list_lengths: dict[str, np.ndarray] = field(default_factory=dict)

    def build_scalar_records(self) -> np.ndarray:
        return file_body.build_records(
            {name: values for name, values in self.columns.items() if name not in self.list_lengths}
        )


def read_ply(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        header = _read_header(file)
        check_point_count(sum(element.row_count for element in header.elements if element.name == "vertex"))
        content = dict((_read_ascii_body if header.is_ascii else _read_binary_body)(file, header.elements))
    vertices = content.get("vertex", _Rows({})).build_scalar_records()
    faces = content.get("face", _Rows({}))
    index_name = next((name for name in ("vertex_indices", "vertex_index") if name in faces.list_lengths), None)
    if index_name is None or not len(vertices):
        return vertices
    textures = [read_texture(path.parent / name) for name in header.texture_names]
    return convert_mesh_to_records(_build_mesh(vertices, faces, index_name, textures))


def write_ply(path: Path, points: Points) -> None:
    """trimesh writes only float32, which is half a metre off at UTM coordinates."""
    columns = file_body.split_into_columns(points.xyz, points.rgb)
    type_names = {code: name for name, code in _CLASSIC_TYPES.items()}
    properties = "".join(f"property {type_names[values.dtype.str[1:]]} {name}\n" for name, values in columns.items())
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points.xyz)}\n{properties}end_header\n"
    path.write_bytes(header.encode() + file_body.build_records(columns).tobytes())


def _read_header(file: BinaryIO) -> _Header:
    lines = file_body.read_header_lines(file)
    if [token.lower() for token in next(lines, [])] != ["ply"]:
        raise InputError('its first line is not "ply" alone')
    encoding = ""
    elements: list[_Element] = []
    texture_names = []
    for keyword, *values in lines:
        match keyword.lower(), values:
            case "format", [name, *_] if name.lower() in _BYTE_ORDERS:
                encoding = name.lower()
            case "element", [name, count] if encoding:
                elements.append(_Element(name.lower(), file_body.parse_count(count)))
            case "property", ["list", length_type, value_type, *tokens] if elements and tokens:
                dtypes = (_parse_type(name, encoding) for name in (value_type, length_type))
                elements[-1].properties.append(_Property(" ".join(tokens), *dtypes))
            case "property", [value_type, *tokens] if elements and tokens:
                elements[-1].properties.append(_Property(" ".join(tokens), _parse_type(value_type, encoding)))
            case "comment", [tag, *tokens] if tag.lower() == "texturefile":
                texture_names.append(" ".join(tokens))
            case "end_header", []:
                elements = [element for element in elements if element.row_count and element.properties]
                return _Header(encoding == "ascii", elements, texture_names)
            case "format" | "element" | "property", _:
                raise InputError(f"its header line {' '.join([keyword, *values])!r} is invalid or out of order")
    raise InputError("its header has no end_header line, so it may be truncated")


def _parse_type(name: str, encoding: str) -> np.dtype:
    if name.lower() not in _TYPES:
        raise InputError(f"its header has the unknown property type {name!r}")
    return np.dtype(_BYTE_ORDERS[encoding] + _TYPES[name.lower()])


def _read_ascii_body(file: BinaryIO, elements: list[_Element]) -> Iterator[tuple[str, _Rows]]:
    lines = file_body.read_body_lines(file)
    for element in elements:
        parse_rows = _parse_ascii_lists if element.has_lists else _parse_ascii_scalars
        rows = parse_rows(element, itertools.islice(lines, element.row_count))
        columns = {
            entry.name: file_body.cast_text_column(entry.name, rows.columns[entry.name], entry.dtype)
            for entry in element.properties
        }
        yield element.name, _Rows(columns, rows.list_lengths)
    file_body.check_no_extra_lines(lines)


def _parse_ascii_scalars(element: _Element, lines: Iterator[str]) -> _Rows:
    table = file_body.parse_table(lines)
    file_body.check_row_count(len(table), element.row_count)
    if table.shape[1] != len(element.properties):
        raise _create_layout_error(element)
    return _Rows({entry.name: values for entry, values in zip(element.properties, table.T, strict=True)})


def _parse_ascii_lists(element: _Element, lines: Iterator[str]) -> _Rows:
    rows = list(lines)
    file_body.check_row_count(len(rows), element.row_count)
    values = file_body.parse_numbers("".join(rows))
    row_bounds = np.cumsum([0, *(len(row.split()) for row in rows)])
    if row_bounds[-1] != len(values):
        raise _create_layout_error(element)
    return _gather_rows(element, row_bounds, lambda offsets, _: values[offsets], lambda _: 1)


def _read_binary_body(file: BinaryIO, elements: list[_Element]) -> Iterator[tuple[str, _Rows]]:
    data = np.frombuffer(file.read(), np.uint8)
    for element in elements:
        parse_rows = _parse_binary_lists if element.has_lists else _parse_binary_scalars
        rows, byte_count = parse_rows(element, data)
        data = data[byte_count:]
        yield element.name, rows
    file_body.check_no_extra_bytes(data)


def _parse_binary_scalars(element: _Element, data: np.ndarray) -> tuple[_Rows, int]:
    dtype = np.dtype([("", entry.dtype) for entry in element.properties])
    file_body.check_row_count(len(data) // dtype.itemsize, element.row_count)
    table = np.frombuffer(data, dtype, element.row_count)
    return _Rows({entry.name: table[f"f{index}"] for index, entry in enumerate(element.properties)}), table.nbytes


def _parse_binary_lists(element: _Element, data: np.ndarray) -> tuple[_Rows, int]:
    def read_values(offsets: np.ndarray, dtype: np.dtype) -> np.ndarray:
        return np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, strides=(1,))[offsets]

    length_dtypes = [entry.length_dtype for entry in element.properties]
    row_bounds = _find_row_bounds(
        data,
        min(element.row_count, len(data)),
        np.array([0 if dtype is None else dtype.itemsize for dtype in length_dtypes]),
        np.array([entry.dtype.itemsize for entry in element.properties]),
        any(dtype is not None and dtype.byteorder == ">" for dtype in length_dtypes),
    )
    file_body.check_row_count(len(row_bounds) - 1, element.row_count)
    return _gather_rows(element, row_bounds, read_values, lambda dtype: dtype.itemsize), int(row_bounds[-1])


@compile_kernel()
def _find_row_bounds(
    data: np.ndarray, row_count: int, length_sizes: np.ndarray, value_sizes: np.ndarray, is_big_endian: bool
) -> np.ndarray:
    """Returns 0 and the end offset of each complete row. `length_sizes` is 0 for a scalar property."""
    bounds = np.zeros(row_count + 1, np.int64)
    offset = 0
    for row in range(row_count):
        for index in range(len(value_sizes)):
            length_size = length_sizes[index]
            if offset + length_size > len(data):
                return bounds[: row + 1]
            length = 0 if length_size else 1
            for byte in range(length_size):
                length = length * 256 + int(data[offset + (byte if is_big_endian else length_size - 1 - byte)])
            offset += length_size + length * value_sizes[index]
            if not 0 <= length <= len(data) or offset > len(data):
                return bounds[: row + 1]
        bounds[row + 1] = offset
    return bounds


def _gather_rows(
    element: _Element,
    row_bounds: np.ndarray,
    read_values: Callable[[np.ndarray, np.dtype], np.ndarray],
    get_size: Callable[[np.dtype], int],
) -> _Rows:
    """Reads one property of all rows at a time. Offsets and sizes count bytes, or tokens in an ASCII file."""
    rows = _Rows({})
    offsets = row_bounds[:-1]
    for entry in element.properties:
        if (offsets >= row_bounds[1:]).any():
            raise _create_layout_error(element)
        size = get_size(entry.dtype)
        if entry.length_dtype is None:
            rows.columns[entry.name] = read_values(offsets, entry.dtype)
            offsets = offsets + size
            continue
        lengths = read_values(offsets, entry.length_dtype).astype(np.int64)
        offsets = offsets + get_size(entry.length_dtype)
        if (lengths < 0).any() or (offsets + lengths * size > row_bounds[1:]).any():
            raise _create_layout_error(element)
        value_offsets = np.repeat(offsets - (lengths.cumsum() - lengths) * size, lengths)
        value_offsets += np.arange(len(value_offsets)) * size
        rows.columns[entry.name] = read_values(value_offsets, entry.dtype)
        rows.list_lengths[entry.name] = lengths
        offsets = offsets + lengths * size
    if (offsets != row_bounds[1:]).any():
        raise _create_layout_error(element)
    return rows


def _create_layout_error(element: _Element) -> InputError:
    return InputError(f"its {element.name} rows do not match its header; check the header's counts and properties")


def _build_mesh(vertices: np.ndarray, faces: _Rows, index_name: str, textures: list[np.ndarray | None]) -> Mesh:
    corner_counts = faces.list_lengths[index_name]
    corners, polygon_indices = triangulate_polygons(corner_counts)
    vertex_indices = faces.columns[index_name].astype(np.int64)
    corner_uv = None
    if np.array_equal(faces.list_lengths.get("texcoord", ()), 2 * corner_counts):
        corner_uv = faces.columns["texcoord"].reshape(-1, 2)[corners]
    for names in _UV_NAMES:
        if corner_uv is None and set(names) <= set(vertices.dtype.names or ()):
            vertex_uv = np.stack([vertices[name] for name in names], 1)
            corner_uv = vertex_uv.take(vertex_indices[corners], 0, mode="clip")
    face_rgb = records.extract_colors(faces.build_scalar_records())
    if face_rgb is not None:
        face_rgb = convert_colors_to_bytes(face_rgb, len(face_rgb))[polygon_indices]
    material_indices = faces.columns.get("texnumber", np.zeros_like(corner_counts))[polygon_indices]
    materials = [Material(texture=texture) for texture in textures]
    return Mesh(vertices, vertex_indices[corners], materials, material_indices, corner_uv, face_rgb)
