"""Reads and encodes the cloud of `vg3d ground` and `vg3d view`."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from vg3d_ros.cloud.files import read_cloud
from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError
from vg3d_ros.options import Mode, Units, Up

if TYPE_CHECKING:
    from vg3d_ros.grounder import Grounder, Scene


@dataclass(frozen=True)
class FileScene:
    grounder: "Grounder"
    scene: "Scene"
    points: Points  # in metres, in the file's frame


def encode_file(
    path: Path,
    topic: str | None,
    up: Up | Literal["auto"],
    units: Units | Literal["auto"],
    modes: Collection[Mode],
    weights: str | None,
    device: str,
    min_confidence: float,
    names_file: Path | None,
) -> FileScene:
    if names_file and not names_file.is_file():
        raise InputError(f"--names {names_file} is not a file; pass the names_file of a node or of a Grounder")
    points = read_cloud(path, topic).points
    points.find_finite_indices()  # refuses an empty cloud before torch is imported

    from vg3d_ros.grounder import Grounder

    grounder = Grounder(modes, weights, weights, device, min_confidence=min_confidence, names_file=names_file)
    # The file may be older than the positions that a node saved with the names.
    scene = grounder.encode(points.xyz, points.rgb, up=up, units=units, update_names=False)
    if up == "auto" and not np.array_equal(scene.up_rotation, np.eye(3)):
        message = "the up direction in %s is (%.2f, %.2f, %.2f); pass --up if that is wrong"
        logging.getLogger("vg3d").warning(message, path, *scene.up_rotation[2])
    return FileScene(grounder, scene, Points(scene.xyz, points.rgb))
