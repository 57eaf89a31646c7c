"""PCD files of any version: ASCII, binary and compressed."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import lzf
import numpy as np

from vg3d_ros.cloud import file_body, records
from vg3d_ros.cloud.points import Points, check_point_count
from vg3d_ros.errors import InputError

_TYPE_KINDS = {"F": "f", "I": "i", "U": "u", "B": "u"}
_PADDING_NAME = "_"
_COMPRESSED_SIZES = struct.Struct("<II")


@dataclass(frozen=True)
class _Field:
    name: str
    dtype: np.dtype
    count: int

    @property
    def byte_count(self) -> int:
        return self.dtype.itemsize * self.count


def read_pcd(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        header = _read_header(file)
        fields = _parse_fields(header)
        point_count = _parse_point_count(header)
        check_point_count(point_count)
        readers = {"ascii": _read_ascii, "binary": _read_binary, "binary_compressed": _read_compressed}
        encoding = " ".join(header["DATA"]).lower()
        if encoding not in readers:
            raise InputError(f"its DATA is {encoding!r}, but must be one of {', '.join(readers)}")
        columns = readers[encoding](file, fields, point_count) if point_count else {}
    return file_body.build_records(
        {
            field.name: values[:, 0] if field.count == 1 else values
            for field, values in columns.items()
            if field.name != _PADDING_NAME
        }
    )


def write_pcd(path: Path, points: Points) -> None:
    from pypcd4 import PointCloud

    cloud = records.from_arrays(points.xyz, points.rgb)
    names = cloud.dtype.names or ()
    types = [cloud.dtype[name].type for name in names]
    PointCloud.from_points([cloud[name] for name in names], names, types).save(path)


def _read_header(file: BinaryIO) -> dict[str, list[str]]:
    header = {}
    for keyword, *values in file_body.read_header_lines(file):
        header[keyword.upper()] = values
        if "DATA" in header:
            return header
    raise InputError("it has no PCD header that ends in a DATA line")


def _parse_fields(header: dict[str, list[str]]) -> list[_Field]:
    """The defaults are PCL's for old versions. A field with a COUNT of 0 occupies no bytes."""
    names = header.get("FIELDS") or header.get("COLUMNS")
    if not names:
        raise InputError("its header has no FIELDS line")
    sizes = header.get("SIZE", ["4"] * len(names))
    types = header.get("TYPE", ["F"] * len(names))
    counts = header.get("COUNT", ["1"] * len(names))
    if not len(names) == len(sizes) == len(types) == len(counts):
        raise InputError(f"its header needs one SIZE, TYPE and COUNT for each of its {len(names)} FIELDS")
    fields = []
    for name, size, type_code, count in zip(names, sizes, types, counts, strict=True):
        if not file_body.parse_count(count):
            continue
        try:
            dtype = np.dtype(f"<{_TYPE_KINDS[type_code.upper()]}{file_body.parse_count(size)}")
        except (KeyError, TypeError):
            raise InputError(f"its field {name} has the unknown TYPE {type_code} with SIZE {size}") from None
        fields.append(_Field(name, dtype, int(count)))
    if not fields:
        raise InputError("each of its FIELDS has a COUNT of 0")
    return fields


def _parse_point_count(header: dict[str, list[str]]) -> int:
    def parse_entry(keyword: str, default: str = "") -> int:
        return file_body.parse_count(" ".join(header.get(keyword, [default])))

    if "POINTS" in header:
        return parse_entry("POINTS")
    if "WIDTH" in header:
        return parse_entry("WIDTH") * parse_entry("HEIGHT", "1")
    raise InputError("its header has neither POINTS nor WIDTH")


def _read_ascii(file: BinaryIO, fields: list[_Field], point_count: int) -> dict[_Field, np.ndarray]:
    lines = file_body.read_body_lines(file)
    table = file_body.parse_table(line for _, line in zip(range(point_count), lines, strict=False))
    file_body.check_row_count(len(table), point_count)
    file_body.check_no_extra_lines(lines)
    if table.shape[1] != sum(field.count for field in fields):  # PCL writes no values for padding.
        fields = [field for field in fields if field.name != _PADDING_NAME]
    ends = np.cumsum([0, *(field.count for field in fields)])
    if table.shape[1] != ends[-1]:
        raise InputError(f"its header declares {ends[-1]} values in a row, but its rows have {table.shape[1]}")
    return {
        field: file_body.cast_text_column(field.name, table[:, end - field.count : end], field.dtype)
        for field, end in zip(fields, ends[1:], strict=True)
    }


def _read_binary(file: BinaryIO, fields: list[_Field], point_count: int) -> dict[_Field, np.ndarray]:
    data = np.frombuffer(file.read(), np.uint8)
    point_size = sum(field.byte_count for field in fields)
    file_body.check_row_count(len(data) // point_size, point_count)
    file_body.check_no_extra_bytes(data[point_count * point_size :])
    rows = data[: point_count * point_size].reshape(point_count, point_size)
    ends = np.cumsum([field.byte_count for field in fields])
    return {
        field: rows[:, end - field.byte_count : end].view(field.dtype) for field, end in zip(fields, ends, strict=True)
    }


def _read_compressed(file: BinaryIO, fields: list[_Field], point_count: int) -> dict[_Field, np.ndarray]:
    """The decompressed body holds one field after another."""
    sizes = file.read(_COMPRESSED_SIZES.size).ljust(_COMPRESSED_SIZES.size, b"\0")
    compressed_size, decompressed_size = _COMPRESSED_SIZES.unpack(sizes)
    compressed_data = file.read(compressed_size)
    if not compressed_data or len(compressed_data) < compressed_size:
        raise InputError("it is truncated within its compressed data; copy or export it again")
    if decompressed_size != point_count * sum(field.byte_count for field in fields):  # PCL stores no padding.
        fields = [field for field in fields if field.name != _PADDING_NAME]
    ends = np.cumsum([0, *(point_count * field.byte_count for field in fields)])
    if decompressed_size != ends[-1]:
        raise InputError(f"its header declares {ends[-1]:,} bytes of points, but it holds {decompressed_size:,}")
    try:
        data = lzf.decompress(compressed_data, decompressed_size)
    except ValueError:
        data = None
    if data is None or len(data) != decompressed_size:
        raise InputError("its compressed data is corrupt; copy or export it again")
    return {
        field: np.ndarray((point_count, field.count), field.dtype, data, start)
        for field, start in zip(fields, ends[:-1], strict=True)
    }
