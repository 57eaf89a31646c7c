"""A point cloud with instance labels, and its cache file."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from vg3d_ros.errors import InputError


@dataclass(frozen=True)
class SceneObject:
    category: str
    colour: str
    adjectives: list[str]
    heading: float  # yaw of the direction that its front faces, in radians


@dataclass(frozen=True)
class Scan:
    xyz: np.ndarray  # (N, 3) metres, with the floor at z = 0
    rgb: np.ndarray  # (N, 3) uint8
    instance_ids: np.ndarray  # (N,) indices into `objects`, which include the walls, floor and ceiling
    objects: list[SceneObject]
    table_height: float | None = None  # metres; None unless this is a table-top scan
    has_colour: bool = True  # False if `rgb` is a placeholder
    user_queries: list[tuple[str, int]] = field(default_factory=list)  # (text, instance id) from custom data

    def select_points(self, indices: np.ndarray) -> Scan:
        return replace(self, xyz=self.xyz[indices], rgb=self.rgb[indices], instance_ids=self.instance_ids[indices])

    def save(self, path: Path) -> None:
        """Writes an .npz file atomically."""
        metadata = {
            "objects": [asdict(scene_object) for scene_object in self.objects],
            "table_height": self.table_height,
            "has_colour": self.has_colour,
            "user_queries": self.user_queries,
        }
        temporary_path = path.with_suffix(".partial")
        with temporary_path.open("wb") as file:
            np.savez(file, xyz=self.xyz, rgb=self.rgb, instance_ids=self.instance_ids, metadata=json.dumps(metadata))
        temporary_path.replace(path)

    @staticmethod
    def load(path: Path) -> Scan:
        with np.load(path) as archive:
            if "metadata" not in archive:
                raise InputError(f"{path} is a stale scan in an older format; delete {path.parent} to regenerate it")
            metadata = json.loads(str(archive["metadata"]))
            return Scan(
                xyz=archive["xyz"],
                rgb=archive["rgb"],
                instance_ids=archive["instance_ids"],
                objects=[SceneObject(**fields) for fields in metadata["objects"]],
                table_height=metadata["table_height"],
                has_colour=metadata["has_colour"],
                user_queries=[(text, instance_id) for text, instance_id in metadata["user_queries"]],
            )
