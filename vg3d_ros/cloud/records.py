"""Operations on records: a cloud with all of its fields, as a NumPy structured array."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform

POSITION_FIELDS = ("x", "y", "z")
RGB_FIELDS = ("red", "green", "blue")
PACKED_COLOR_FIELDS = ("rgb", "rgba")
_NORMAL_FIELDS = ("normal_x", "normal_y", "normal_z")
_SPLAT_FIELDS = ("f_dc_0", "f_dc_1", "f_dc_2")  # a Gaussian splat's spherical harmonics of degree 0
_SPLAT_COEFFICIENT = 0.5 / np.pi**0.5
_CHANNEL_FIELD_SETS = (
    RGB_FIELDS,
    ("r", "g", "b"),
    ("rf", "gf", "bf"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
    ("scalar_red", "scalar_green", "scalar_blue"),
    _SPLAT_FIELDS,
)
COLOR_FIELD_NAMES = frozenset(PACKED_COLOR_FIELDS).union(*_CHANNEL_FIELD_SETS)
_MAX_FLOAT32_TRANSLATION_METRES = 8000  # Beyond it, float32 no longer resolves millimetres.


def from_arrays(xyz: np.ndarray, rgb: np.ndarray | None) -> np.ndarray:
    """Returns records with the colour packed in a float32, as PCL and RViz expect."""
    fields: list[tuple[str, Any]] = [(name, xyz.dtype) for name in POSITION_FIELDS]
    if rgb is not None:
        fields.append(("rgb", "<f4"))
    records = np.zeros(len(xyz), fields)
    _assign_fields(records, POSITION_FIELDS, xyz)
    if rgb is not None:
        records["rgb"] = (rgb.astype("<u4") @ np.array([1 << 16, 1 << 8, 1], "<u4")).view("<f4")
    return records


def select_indices(records: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Copies whole records. NumPy's indexing copies field by field, and leaves the padding uninitialised."""
    return records.view(f"V{records.itemsize}").take(indices).view(records.dtype)


def check_position_fields(dtype: np.dtype) -> None:
    names = dtype.names or ()
    for name in POSITION_FIELDS:
        if name not in names or dtype[name].shape:
            raise InputError(
                f"the cloud has no {name} field with a scalar type; its fields are {', '.join(names) or 'none'}"
            )


def extract_positions(records: np.ndarray) -> np.ndarray:
    """Returns (N, 3) float32, or float64 if the fields need it."""
    check_position_fields(records.dtype)
    dtype = np.result_type(np.float32, *(records.dtype[name] for name in POSITION_FIELDS))
    return _stack_fields(records, POSITION_FIELDS, dtype)


def extract_colors(records: np.ndarray) -> np.ndarray | None:
    """Returns (N, 3) from a packed `rgb` or `rgba`, separate channels or splat coefficients, named in any case."""
    names = {name.lower(): name for name in records.dtype.names or ()}
    for name in filter(None, map(names.get, PACKED_COLOR_FIELDS)):
        dtype = records.dtype[name]
        if dtype.shape in ((3,), (4,)):
            return records[name][:, :3]
        if dtype.itemsize == 4 and not dtype.shape:
            packed_colors = records[name].view(dtype.str[0] + "u4").astype("<u4")
            return packed_colors.view(np.uint8).reshape(-1, 4)[:, 2::-1]
    for channels in _CHANNEL_FIELD_SETS:
        if names.keys() >= set(channels):
            fields = tuple(names[channel] for channel in channels)
            dtype = np.result_type(*(records.dtype[field] for field in fields))
            rgb = _stack_fields(records, fields, np.uint8 if dtype == np.int8 else dtype.newbyteorder("="))
            if channels == _SPLAT_FIELDS:
                rgb = (0.5 + _SPLAT_COEFFICIENT * rgb).clip(0, 1)
            return rgb >> 8 if rgb.dtype == np.uint16 and rgb.max(initial=0) > 255 else rgb
    return None


def transform_cloud(records: np.ndarray, transform: RigidTransform) -> np.ndarray:
    """Returns a copy with transformed positions and normals. Positions become float64 if they would lose precision."""
    names = records.dtype.names or ()
    with np.errstate(invalid="ignore"):
        xyz = transform.apply(extract_positions(records))
        has_normals = set(_NORMAL_FIELDS) <= set(names)
        normals = _stack_fields(records, _NORMAL_FIELDS, np.float64) @ transform.rotation.T if has_normals else None
    output = select_indices(records, np.arange(len(records)))
    if records.dtype["x"].kind != "f" or np.abs(transform.translation).max() > _MAX_FLOAT32_TRANSLATION_METRES:
        fields = [(name, "f8" if name in POSITION_FIELDS else records.dtype[name]) for name in names]
        output = repack_fields(output).astype(np.dtype(fields).newbyteorder("<"))
    _assign_fields(output, POSITION_FIELDS, xyz)
    if normals is not None:
        _assign_fields(output, _NORMAL_FIELDS, normals)
    return output


def _stack_fields(records: np.ndarray, names: tuple[str, ...], dtype: Any) -> np.ndarray:
    return np.stack([records[name] for name in names], 1, dtype=dtype, casting="unsafe")


def _assign_fields(records: np.ndarray, names: tuple[str, ...], values: np.ndarray) -> None:
    for name, column in zip(names, values.T, strict=True):
        records[name] = column
