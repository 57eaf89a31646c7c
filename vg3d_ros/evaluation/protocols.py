"""Grounds every description of a dataset: under ESS3D's protocol in box mode, and ConcreteNet's in mask mode."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.datasets.scannet import align_and_subsample, get_object_class
from vg3d_ros.geometry import superpoints
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_iou
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.grounder import Grounder
from vg3d_ros.models.text_normalization import normalize_dataset_text
from vg3d_ros.options import Mode
from vg3d_ros.result import Result, Status, Viewpoint


@dataclass(frozen=True)
class TargetMatch:
    """Compares the top candidate with the ground truth."""

    is_unique: bool  # no other object of the scan has the target's class
    box_iou: float
    mask_iou: float = np.nan  # mask mode only
    has_correct_class: bool = False  # mask mode only


@dataclass(frozen=True)
class EvaluationRecord:
    description: Description
    bounds: np.ndarray  # (2, 3) of the top candidate, in the axis-aligned frame
    score: float
    is_found: bool
    encode_seconds: float  # of the description's scan
    query_seconds: float
    match: TargetMatch | None = None  # None if the scan is unlabelled


def evaluate_dataset(grounder: Grounder, mode: Mode, dataset: LabelledDataset) -> Iterator[EvaluationRecord]:
    """The papers' models get the authors' preprocessing. The bundled model preprocesses a scan like any map."""
    config = grounder.config(mode)
    prepare = config.family == "bundled"
    uses_superpoints = config.family == "concretenet"
    for scan_name, descriptions in tqdm(dataset.descriptions_by_scan.items(), "scans", mininterval=2):
        scan = dataset.load_scan(scan_name)
        scan_to_input = RigidTransform()
        if mode == "box":
            scan_to_input = scan.alignment
            scan = align_and_subsample(scan)
        superpoint_ids = None
        if uses_superpoints and scan.faces is not None:
            superpoint_ids = superpoints.segment_mesh(scan.xyz, scan.faces)
        start_time = time.perf_counter()
        scene = grounder.encode(scan.xyz, scan.rgb, prepare=prepare, superpoints=superpoint_ids)
        encode_seconds = time.perf_counter() - start_time

        for description in descriptions:
            text = description.text
            if config.text_normalization != "raw":
                text = normalize_dataset_text(description.tokenized_text or text, config.text_normalization)
            viewpoint = description.viewpoint
            if viewpoint:
                viewpoint = Viewpoint(scan_to_input.apply(np.asarray(viewpoint.position)), viewpoint.forward)
            start_time = time.perf_counter()
            result = grounder.ground(scene, text, mode, viewpoint)
            query_seconds = time.perf_counter() - start_time
            yield _build_record(description, result, scan, mode, encode_seconds, query_seconds)


def _build_record(
    description: Description,
    result: Result,
    scan: LabelledScan,
    mode: Mode,
    encode_seconds: float,
    query_seconds: float,
) -> EvaluationRecord:
    top_candidate = result.candidates[0] if result.candidates else None
    indices = top_candidate.indices if top_candidate else np.zeros(0, int)
    bounds = top_candidate.bounds if top_candidate else np.zeros((2, 3))
    return EvaluationRecord(
        description=description,
        bounds=compute_bounds(scan.alignment.apply(scan.xyz[indices])) if mode == "mask" else bounds,
        score=top_candidate.score if top_candidate else 0.0,
        is_found=result.status == Status.FOUND,
        encode_seconds=encode_seconds,
        query_seconds=query_seconds,
        match=_match_target(scan, description.target_id, indices, bounds, mode) if scan.labels else None,
    )


def _match_target(
    scan: LabelledScan, target_id: int, indices: np.ndarray, bounds: np.ndarray, mode: Mode
) -> TargetMatch:
    target_mask = scan.instance_ids == target_id
    box_iou = float(compute_iou(bounds, compute_bounds(scan.xyz[target_mask])))
    if mode == "box":
        object_classes = [get_object_class(scan.classes.get(instance_id)) for instance_id in scan.labels]
        return TargetMatch(object_classes.count(get_object_class(scan.classes.get(target_id))) == 1, box_iou)

    class_names = sorted(set(scan.classes.values()))
    point_classes = scan.compute_class_indices(class_names, match_labels=False) + 1  # Class 0 is "unlabelled".
    target_class = point_classes[target_mask][0]
    intersection = target_mask[indices].sum()
    return TargetMatch(
        is_unique=target_class not in point_classes[~target_mask],
        box_iou=box_iou,
        mask_iou=intersection / (target_mask.sum() + len(indices) - intersection),
        has_correct_class=len(indices) > 0 and np.bincount(point_classes[indices]).argmax() == target_class,
    )
