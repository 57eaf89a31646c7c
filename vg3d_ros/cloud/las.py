"""LAS and LAZ files."""

from pathlib import Path

import laspy
import lazrs
import numpy as np

from vg3d_ros.cloud import file_body
from vg3d_ros.cloud.points import check_point_count
from vg3d_ros.errors import InputError

_STANDARD_FIELD_NAMES = ("red", "green", "blue", "intensity", "classification")


def read_las(path: Path) -> np.ndarray:
    """Returns scaled float64 positions, the usual standard fields and all extra dimensions."""
    try:
        with laspy.open(path) as reader:
            header = reader.header
            check_point_count(header.point_count)
            if not header.are_points_compressed:
                body_size = max(path.stat().st_size - header.offset_to_point_data, 0)
                file_body.check_row_count(body_size // header.point_format.size, header.point_count)
            points = reader.read()
    except InputError:
        raise
    except (laspy.LaspyException, lazrs.LazrsError, ValueError) as error:
        raise InputError(f"it is truncated or is not a LAS file ({error}); copy or export it again") from error
    standard_names = [name for name in _STANDARD_FIELD_NAMES if name in set(header.point_format.dimension_names)]
    names = ["x", "y", "z", *standard_names, *header.point_format.extra_dimension_names]
    return file_body.build_records({name: np.asarray(points[name]) for name in names})
