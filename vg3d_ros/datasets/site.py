"""A user's site: a directory of clouds with an `instance` field, each with a YAML annotation file of the same stem."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from vg3d_ros.cloud.files import READABLE_SUFFIXES, read_cloud
from vg3d_ros.datasets.file_parsing import wrap_file_errors
from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.errors import InputError
from vg3d_ros.schema import StrictModel
from vg3d_ros.sentence import normalize_sentence
from vg3d_ros.vocabulary.categories import resolve_class_name

MAX_INSTANCE_ID = 999_999


class _ObjectAnnotation(StrictModel):
    instance: int
    label: str
    sentences: tuple[str, ...] = ()


class _AnnotationFile(StrictModel):
    objects: tuple[_ObjectAnnotation, ...]


def read_site(directory: Path) -> LabelledDataset:
    cloud_paths = [path for path in sorted(directory.glob("*")) if _is_site_cloud(path)]
    if not cloud_paths:
        raise InputError(f"{directory} has no cloud with a YAML file of its name, such as lounge.ply and lounge.yaml")
    annotations_by_scan = {path.name: _read_annotations(path.with_suffix(".yaml")) for path in cloud_paths}
    descriptions = [
        Description(scan_name, annotation.instance, annotation.label, sentence)
        for scan_name, annotations in annotations_by_scan.items()
        for annotation in annotations
        for sentence in annotation.sentences
    ]
    return LabelledDataset(
        scan_names=list(annotations_by_scan),
        load_scan=partial(_load_scan, directory, annotations_by_scan),
        descriptions=descriptions,
        editable_files=[*cloud_paths, *(path.with_suffix(".yaml") for path in cloud_paths)],
    )


def _is_site_cloud(path: Path) -> bool:
    """OBJ and GLB cannot hold an `instance` field. A text file without a YAML file may be notes, so it is skipped."""
    suffix = path.suffix.lower()
    if suffix in (".txt", ".csv", ".tsv"):
        return path.with_suffix(".yaml").exists()
    return suffix in READABLE_SUFFIXES and suffix not in (".obj", ".glb")


def _load_scan(
    directory: Path, annotations_by_scan: dict[str, tuple[_ObjectAnnotation, ...]], scan_name: str
) -> LabelledScan:
    path = directory / scan_name
    cloud = read_cloud(path)
    labels = {annotation.instance: annotation.label for annotation in annotations_by_scan[scan_name]}
    fields = {field.lower().removeprefix("scalar_"): field for field in cloud.records.dtype.names or ()}
    if "instance" not in fields:
        raise InputError(f"{path} has no field called instance; its fields are {', '.join(fields)}")
    indices = cloud.points.find_finite_indices()
    points = cloud.points.select_indices(indices)
    instance_ids = cloud.records[fields["instance"]][indices]
    if missing_ids := set(labels) - set(np.unique(instance_ids).tolist()):
        raise InputError(f"{path} has no point with the instance number {min(missing_ids)}")
    instance_ids = np.where(np.isin(instance_ids, list(labels)), instance_ids, -1).astype(np.int64)
    classes = {instance_id: resolve_class_name(label) for instance_id, label in labels.items()}
    return LabelledScan(points.xyz, points.rgb, instance_ids, labels, classes)


def _read_annotations(path: Path) -> tuple[_ObjectAnnotation, ...]:
    annotations = _AnnotationFile.read_yaml(path).objects
    with wrap_file_errors(path):
        for instance_id, count in Counter(annotation.instance for annotation in annotations).items():
            if count > 1:
                raise InputError(f"instance {instance_id} is listed twice")
            if not 0 <= instance_id <= MAX_INSTANCE_ID:
                raise InputError(f"instance {instance_id} is outside the range 0 to {MAX_INSTANCE_ID:,}")
        for annotation in annotations:
            resolve_class_name(annotation.label)
            if not all(map(normalize_sentence, annotation.sentences)):
                raise InputError(f"a sentence of instance {annotation.instance} has no word")
    return annotations
