"""Reads ScanNet's scans in their distributed format."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import trimesh
from pydantic import BaseModel

from vg3d_ros.datasets.file_parsing import read_csv, read_json, wrap_file_errors
from vg3d_ros.datasets.labelled_dataset import LabelledScan
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.models.concretenet.config import SCANNET_CLASSES
from vg3d_ros.models.ess3d.voxelization import SCANNET_POINT_COUNT

BENCHMARK_NYU40_IDS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 24, 28, 33, 34, 36, 39)
BACKGROUND_LABELS = ("wall", "floor")
OTHER_CLASS = "other furniture"
ESS3D_SAMPLING_SEED = 1184


class _LabelMapRow(BaseModel):
    raw_category: str
    nyu40id: int


class _SegmentFile(BaseModel):
    segIndices: list[int]


class _SegmentGroup(BaseModel):
    objectId: int
    label: str
    segments: list[int]


class _AggregationFile(BaseModel):
    segGroups: list[_SegmentGroup]


class ScanNet:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read_split(self, split: str) -> list[str]:
        path = self.root / f"scannetv2_{split}.txt"
        with wrap_file_errors(path):
            return path.read_text("utf-8-sig").split()

    @cached_property
    def class_by_label(self) -> dict[str, str]:
        """The benchmark class of each raw label that has one."""
        class_by_id = dict(zip(BENCHMARK_NYU40_IDS, SCANNET_CLASSES, strict=True))
        rows = read_csv(self.root / "scannetv2-labels.combined.tsv", list[_LabelMapRow], "\t")
        return {row.raw_category: class_by_id[row.nyu40id] for row in rows if row.nyu40id in class_by_id}

    def load_scan(self, scan_name: str) -> LabelledScan:
        is_test_scan = (self.root / "scans_test" / scan_name).is_dir()
        directory = self.root / ("scans_test" if is_test_scan else "scans") / scan_name
        mesh_path = directory / f"{scan_name}_vh_clean_2.ply"
        with wrap_file_errors(mesh_path):
            mesh = trimesh.load_mesh(mesh_path, process=False)
            xyz = np.array(mesh.vertices, np.float32)
            rgb = np.array(mesh.visual.vertex_colors[:, :3])
        instance_ids = np.full(len(xyz), -1)
        faces = np.array(mesh.faces)
        if is_test_scan:
            return LabelledScan(xyz, rgb, instance_ids, labels={}, classes={}, faces=faces)

        segment_path = directory / f"{scan_name}_vh_clean_2.0.010000.segs.json"
        segment_ids = np.array(read_json(segment_path, _SegmentFile).segIndices)
        if len(segment_ids) != len(xyz):
            raise InputError(f"{segment_path} has {len(segment_ids):,} vertices, and its mesh has {len(xyz):,}")
        groups = read_json(directory / f"{scan_name}.aggregation.json", _AggregationFile).segGroups
        for group in groups:
            instance_ids[np.isin(segment_ids, group.segments)] = group.objectId
        labels = {group.objectId: group.label for group in groups}
        classes = {
            instance_id: self.class_by_label[label]
            for instance_id, label in labels.items()
            if label in self.class_by_label
        }
        alignment = _read_axis_alignment(directory / f"{scan_name}.txt")
        return LabelledScan(xyz, rgb, instance_ids, labels, classes, alignment, faces)


def get_object_class(class_name: str | None) -> str:
    """Maps wall, floor and a missing class to OTHER_CLASS, as ScanRefer's unique/multiple split does."""
    return OTHER_CLASS if class_name is None or class_name in BACKGROUND_LABELS else class_name


def align_and_subsample(scan: LabelledScan) -> LabelledScan:
    """ESS3D's preprocessing: the axis alignment, and a fixed number of points sampled with the authors' seed."""
    point_count = len(scan.xyz)
    rng = np.random.RandomState(ESS3D_SAMPLING_SEED)
    indices = rng.choice(point_count, SCANNET_POINT_COUNT, replace=point_count < SCANNET_POINT_COUNT)
    return replace(
        scan,
        xyz=scan.alignment.apply_as_float32(scan.xyz[indices]),
        rgb=None if scan.rgb is None else scan.rgb[indices],
        instance_ids=scan.instance_ids[indices],
        alignment=RigidTransform(),
        faces=None,
    )


def _read_axis_alignment(path: Path) -> RigidTransform:
    with wrap_file_errors(path):
        for line in path.read_text("utf-8-sig").splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "axisAlignment":
                matrix = np.array(value.split(), float).reshape(4, 4)
                return RigidTransform(matrix[:3, :3], matrix[:3, 3])
        raise InputError("the key axisAlignment is missing")
