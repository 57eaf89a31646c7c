"""The structures that every dataset is read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.result import Viewpoint


@dataclass(frozen=True, eq=False)
class LabelledScan:
    xyz: np.ndarray
    rgb: np.ndarray | None
    instance_ids: np.ndarray  # (N,), -1 where unlabelled
    labels: dict[int, str]  # the raw label by instance id; empty for a test scan
    classes: dict[int, str]  # the class by instance id, where the raw label maps to one
    alignment: RigidTransform = field(default_factory=RigidTransform)  # to the axis-aligned frame
    faces: np.ndarray | None = None  # (F, 3) for a mesh

    def compute_class_indices(self, class_names: Sequence[str], match_labels: bool = True) -> np.ndarray:
        """Returns each point's (N,) index in `class_names`, or -1. With `match_labels`, raw labels take precedence."""
        index_by_instance = np.full(max(self.labels, default=0) + 2, -1)  # The last entry serves instance id -1.
        for names in (self.classes, self.labels) if match_labels else (self.classes,):
            for instance_id, name in names.items():
                if name in class_names:
                    index_by_instance[instance_id] = class_names.index(name)
        return index_by_instance[self.instance_ids]


@dataclass(frozen=True)
class Description:
    scan_name: str
    target_id: int
    target_label: str
    text: str
    tokenized_text: str = ""  # the dataset's own tokens, joined by spaces, if it has any
    annotation_id: str = ""
    anchor_id: int | None = None  # the first other instance that the text mentions, if annotated
    viewpoint: Viewpoint | None = None


@dataclass(frozen=True)
class LabelledDataset:
    scan_names: Sequence[str]
    load_scan: Callable[[str], LabelledScan]  # must be picklable, for data loader workers
    descriptions: Sequence[Description]
    editable_files: Sequence[Path] = ()  # a user may change these between runs, so a run's manifest hashes them

    @cached_property
    def descriptions_by_scan(self) -> Mapping[str, list[Description]]:
        get_scan_name = attrgetter("scan_name")
        groups = groupby(sorted(self.descriptions, key=get_scan_name), get_scan_name)
        return {scan_name: list(descriptions) for scan_name, descriptions in groups}

    def validate_scans(self, require_labels: bool) -> None:
        """Reads every scan, so that an invalid file is reported before training starts."""
        for scan_name in tqdm(sorted({*self.scan_names, *self.descriptions_by_scan}), "validating", delay=3):
            scan = self.load_scan(scan_name)
            if not scan.labels:
                if require_labels:
                    raise InputError(f"{scan_name} has no labelled objects")
                continue
            present_ids = set(np.unique(scan.instance_ids).tolist())
            for description in self.descriptions_by_scan.get(scan_name, []):
                if description.target_id not in present_ids:
                    raise InputError(
                        f"{scan_name} has no point of object {description.target_id}, "
                        f"the target of {description.text!r}"
                    )
