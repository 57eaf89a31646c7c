"""Reads the ScanRefer, Nr3D and Sr3D annotations in their distributed formats."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Json

from vg3d_ros.datasets.file_parsing import read_csv, read_json
from vg3d_ros.datasets.labelled_dataset import Description
from vg3d_ros.errors import InputError
from vg3d_ros.result import Viewpoint


class _AnnotationKey(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    object_id: int
    ann_id: str


class _ScanReferEntry(_AnnotationKey):
    scene_id: str
    object_name: str
    description: str
    token: list[str]


class _CameraPose(BaseModel):
    position: tuple[float, float, float]


class _CameraEntry(_AnnotationKey):
    camera: _CameraPose


class _ReferItRow(BaseModel):
    scan_id: str
    target_id: int
    instance_type: str
    utterance: str
    correct_guess: bool = True
    mentions_target_class: bool
    anchor_ids: Json[list[int]] = []


def read_scanrefer(
    directory: Path, split: str, scan_names: Collection[str], with_viewpoints: bool
) -> list[Description]:
    """A viewpoint holds only the annotator's position, because the camera's direction would leak the target."""

    @cache
    def read_camera_poses(scan_name: str) -> dict[tuple[int, str], _CameraPose]:
        entries = read_json(directory / f"annotated_cameras/{scan_name}.anns.json", list[_CameraEntry])
        return {(entry.object_id, entry.ann_id): entry.camera for entry in entries}

    def get_viewpoint(entry: _ScanReferEntry) -> Viewpoint:
        pose = read_camera_poses(entry.scene_id).get((entry.object_id, entry.ann_id))
        if pose is None:
            raise InputError(
                f"{entry.scene_id}.anns.json has no camera for object {entry.object_id}, annotation {entry.ann_id}"
            )
        return Viewpoint(pose.position)

    return [
        Description(
            scan_name=entry.scene_id,
            target_id=entry.object_id,
            target_label=entry.object_name.replace("_", " "),
            text=entry.description,
            tokenized_text=" ".join(entry.token),
            annotation_id=entry.ann_id,
            viewpoint=get_viewpoint(entry) if with_viewpoints else None,
        )
        for entry in read_json(directory / f"ScanRefer_filtered_{split}.json", list[_ScanReferEntry])
        if entry.scene_id in scan_names
    ]


def read_referit3d(path: Path, scan_names: Collection[str], is_training: bool) -> list[Description]:
    """Sr3D keeps the rows that mention the target's class. Nr3D's evaluation keeps those with `correct_guess`."""

    def is_included(row: _ReferItRow) -> bool:
        if path.stem == "sr3d":
            return row.mentions_target_class
        return is_training or row.correct_guess

    return [
        Description(
            scan_name=row.scan_id,
            target_id=row.target_id,
            target_label=row.instance_type,
            text=row.utterance,
            anchor_id=next(iter(row.anchor_ids), None),
        )
        for row in read_csv(path, list[_ReferItRow])
        if row.scan_id in scan_names and is_included(row)
    ]
