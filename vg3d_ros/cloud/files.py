"""Reads clouds from files and bags, and writes them to files."""

import os
import pkgutil
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vg3d_ros.cloud import records
from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError

SAMPLE_MAP = Path(__file__).parents[1] / "sample_map.ply"
# A format's module is imported on first use, since some of their libraries are slow to import.
_READERS = {
    ".ply": "ply:read_ply",
    ".pcd": "pcd:read_pcd",
    ".las": "las:read_las",
    ".laz": "las:read_las",
    ".obj": "obj:read_obj",
    ".glb": "glb:read_glb",
} | dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".csv", ".tsv", ".pts", ".asc", ".txt"), "xyz:read_xyz")
_WRITERS = {".ply": "ply:write_ply", ".pcd": "pcd:write_pcd"}
_BAG_SUFFIXES = (".bag", ".mcap", ".db3")
READABLE_SUFFIXES = tuple(_READERS)
WRITABLE_SUFFIXES = tuple(_WRITERS)


@dataclass(frozen=True)
class CloudFile:
    points: Points
    records: np.ndarray  # every field
    frame: str = ""  # known only for a bag


def read_cloud(path: str | os.PathLike[str], topic: str | None = None) -> CloudFile:
    """Reads a file by its suffix, or a bag's `topic`. Raises InputError, which names `path`, if that is invalid."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    frame = ""
    try:
        if path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES:
            from vg3d_ros.mapping.bag_fusion import read_bag_map

            bag_map = read_bag_map(path, topic)
            cloud = bag_map.records
            frame = bag_map.frame
        else:
            cloud = _read_file(path)
        points = Points.from_arrays(records.extract_positions(cloud), records.extract_colors(cloud))
        return CloudFile(points, cloud, frame)
    except (InputError, OSError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _read_file(path: Path) -> np.ndarray:
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise InputError(f"it is not a {', '.join(_READERS)} file, nor a bag; convert it to one of these")
    if not path.stat().st_size:
        raise InputError("the file is empty")
    cloud = pkgutil.resolve_name(f"{__package__}.{_READERS[suffix]}")(path)
    if not len(cloud):
        raise InputError("the cloud is empty")
    return cloud


def write_cloud(path: str | os.PathLike[str], points: Points) -> None:
    """Writes binary PLY or PCD, by the suffix. If writing fails, any existing file at `path` is unchanged."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"cannot write {path}: the name must end in {' or '.join(_WRITERS)}")
    output_path = Path(path).resolve()
    temporary_path = output_path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        pkgutil.resolve_name(f"{__package__}.{_WRITERS[suffix]}")(temporary_path, points)
        temporary_path.replace(output_path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)
