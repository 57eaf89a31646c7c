"""Converts between PointCloud2 messages, from rclpy or a bag, and structured arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vg3d_ros.cloud.points import check_point_count
from vg3d_ros.cloud.records import check_position_fields
from vg3d_ros.errors import InputError

_DTYPE_CODES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8", "b1"), 1))  # by datatype
_DATATYPES = {code: datatype for datatype, code in _DTYPE_CODES.items()}
_PADDING_NAMES = ("", "_")  # as PCL writes them


@dataclass(frozen=True)
class Field:
    """The values of a sensor_msgs/PointField."""

    name: str
    offset: int
    datatype: int
    count: int


def decode_message(message: Any) -> np.ndarray:
    """Returns the points in row-major order. The array is a view of `message.data` unless rows are padded."""
    point_count = message.height * message.width
    check_point_count(point_count)
    dtype = _build_dtype(message)
    check_position_fields(dtype)
    row_size = message.width * message.point_step
    row_step = max(message.row_step, row_size)  # Some drivers leave row_step at 0.
    required_size = (message.height - 1) * row_step + row_size if point_count else 0
    if len(message.data) < required_size:
        raise InputError(f"the cloud's data has {len(message.data):,} bytes, but its header needs {required_size:,}")
    if not required_size:
        return np.zeros(0, dtype)
    shape = message.height, message.width
    raw_points = np.ndarray(shape, f"V{message.point_step}", message.data, strides=(row_step, message.point_step))
    return raw_points.reshape(-1).view(dtype)


def _build_dtype(message: Any) -> np.dtype:
    fields = [field for field in message.fields if field.name not in _PADDING_NAMES]
    # Some drivers leave the count of a scalar at 0, so such a field is dropped only if it has no bytes of its own.
    occupied_offsets = {message.point_step, *(field.offset for field in fields if field.count)}
    fields = [field for field in fields if field.count or field.offset not in occupied_offsets]
    byte_order = ">" if message.is_bigendian else "<"
    try:
        formats = [
            np.dtype((byte_order + _DTYPE_CODES[field.datatype], (field.count,) if field.count > 1 else ()))
            for field in fields
        ]
        names = [field.name for field in fields]
        offsets = [field.offset for field in fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": message.point_step})
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(
            "the cloud's fields have an unknown type, repeat a name "
            f"or do not fit its point_step of {message.point_step} ({error})"
        ) from error


def describe_fields(records: np.ndarray) -> list[Field]:
    fields: Any = records.dtype.fields
    return [
        Field(name, offset, _DATATYPES[dtype.base.str[1:]], int(np.prod(dtype.shape)))
        for name, (dtype, offset, *_) in fields.items()
    ]


def is_big_endian(records: np.ndarray) -> bool:
    return records.dtype["x"].str[0] == ">"
