"""Writes the sample map in the formats of ScanNet, ScanRefer, Nr3D, Sr3D and a user's site."""

import json

import numpy as np
import pytest
import trimesh
from pypcd4 import PointCloud
from rooms import RED_CHAIR, SOFA, TABLE, WEST_CHAIR
from scipy.spatial import KDTree

from vg3d_ros.cloud import records
from vg3d_ros.geometry.transforms import RigidTransform

LABELS = {0: "chair", 1: "chair", 2: "office chair", 3: "table", 4: "couch", 5: "coffee table", 6: "book"}
NYU40_IDS = {"chair": 5, "office chair": 5, "table": 7, "coffee table": 7, "couch": 6, "book": 23}
DESCRIPTIONS = [
    (RED_CHAIR, "chair", "the red chair, by the window."),
    (SOFA, "couch", "a green couch."),
    (TABLE, "table", "the brown table."),
]
SCAN_NAMES = {"train": "scene0000_00", "val": "scene0001_00", "test": "scene0002_00"}
ALIGNMENT = RigidTransform(RigidTransform.from_yaw(0.5).rotation, np.array([-3.0, -2, 0.1]))
POINT_STRIDE = 3
SEGMENT_ID_OFFSET = 100


@pytest.fixture(scope="session")
def scannet(tmp_path_factory, room):
    """The root of a dataset in which each split has one copy of the sample room."""
    root = tmp_path_factory.mktemp("scannet")
    mesh = build_mesh(room)
    for split, scan_name in SCAN_NAMES.items():
        write_lines(root / f"scannetv2_{split}.txt", [scan_name])
        write_scan(root / ("scans_test" if split == "test" else "scans") / scan_name, mesh, room)
        write_scanrefer(root / "scanrefer", split, scan_name)
    write_referit3d(root / "referit3d")
    label_rows = [f"{label}\t{nyu40_id}" for label, nyu40_id in NYU40_IDS.items()]
    write_lines(root / "scannetv2-labels.combined.tsv", ["raw_category\tnyu40id", *label_rows])
    return root


def write_site(directory, room, objects_yaml, instance_field="instance"):
    write_lines(directory / "lounge.yaml", ["objects:", objects_yaml])
    columns = [*room.xyz.T, records.from_arrays(room.xyz, room.rgb)["rgb"], room.instance_ids]
    cloud = PointCloud.from_points(columns, ("x", "y", "z", "rgb", instance_field), [np.float32] * 5)
    cloud.save(directory / "lounge.pcd")
    return directory


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def write_json(path, content):
    write_lines(path, [json.dumps(content)])


def build_mesh(room):
    """Joins each vertex to its four nearest neighbours with two triangles."""
    xyz = ALIGNMENT.inverse.apply(room.xyz[::POINT_STRIDE])
    neighbor_indices = KDTree(xyz).query(xyz, 5)[1]
    mesh = trimesh.Trimesh(xyz, neighbor_indices[:, [0, 1, 2, 0, 3, 4]].reshape(-1, 3), process=False)
    mesh.visual.vertex_colors = room.rgb[::POINT_STRIDE]
    return mesh


def write_scan(directory, mesh, room):
    scan_name = directory.name
    matrix = np.block([[ALIGNMENT.rotation, ALIGNMENT.translation[:, None]], [np.eye(4)[3]]])
    metadata = [f"axisAlignment = {' '.join(map(str, matrix.flat))}", "sceneType = Lounge"]
    write_lines(directory / f"{scan_name}.txt", metadata)
    mesh.export(directory / f"{scan_name}_vh_clean_2.ply")
    segment_ids = room.instance_ids[::POINT_STRIDE] + SEGMENT_ID_OFFSET
    write_json(directory / f"{scan_name}_vh_clean_2.0.010000.segs.json", {"segIndices": segment_ids.tolist()})
    groups = [
        {"objectId": instance_id, "label": label, "segments": [instance_id + SEGMENT_ID_OFFSET]}
        for instance_id, label in LABELS.items()
    ]
    write_json(directory / f"{scan_name}.aggregation.json", {"segGroups": groups})


def write_scanrefer(directory, split, scan_name):
    entries = [
        {
            "scene_id": scan_name,
            "object_id": str(target_id),
            "object_name": label,
            "ann_id": "0",
            "description": text,
            "token": text.replace(",", " ,").replace(".", " .").split(),
            "camera": {"position": [1, 2, 1.5]},
        }
        for target_id, label, text in DESCRIPTIONS
    ]
    write_json(directory / f"ScanRefer_filtered_{split}.json", entries)
    write_json(directory / f"annotated_cameras/{scan_name}.anns.json", entries)


def write_referit3d(directory):
    nr3d_rows = ["scan_id,target_id,instance_type,utterance,correct_guess,mentions_target_class"]
    sr3d_rows = ["scan_id,target_id,instance_type,utterance,anchor_ids,mentions_target_class"]
    for scan_name in SCAN_NAMES.values():
        for target_id, label, text in DESCRIPTIONS:
            nr3d_rows.append(f'{scan_name},{target_id},{label},"{text}",{target_id != TABLE},True')
        for mentions_class in (True, True, False):
            sr3d_rows.append(f'{scan_name},{WEST_CHAIR},chair,the chair near the table,"[{TABLE}]",{mentions_class}')
    write_lines(directory / "nr3d.csv", nr3d_rows)
    write_lines(directory / "sr3d.csv", sr3d_rows)
