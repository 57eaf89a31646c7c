"""ESS3D's training samples: a scan, a description or a detection prompt, and the boxes to predict and to keep."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.datasets.scannet import BACKGROUND_LABELS, align_and_subsample
from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.ess3d.voxelization import voxelize_first_point
from vg3d_ros.models.text_normalization import normalize_dataset_text
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.training.epoch_dataset import EpochDataset

VIEW_DEPENDENT_WORDS = {
    "front", "behind", "back", "left", "right", "facing", "leftmost", "rightmost", "looking", "across",
}  # fmt: skip
MAX_PROMPT_LABEL_COUNT = 10


@dataclass(frozen=True)
class Ess3dSample:
    cloud: VoxelizedCloud
    sentence: str
    target_bounds: np.ndarray  # (G, 2, 3), like the next two
    related_bounds: np.ndarray  # of the objects that the sentence mentions
    scene_bounds: np.ndarray  # of all objects


@dataclass(frozen=True)
class _Prompt:
    sentence: str
    target_ids: list[int]
    related_ids: list[int]
    is_view_dependent: bool


class Ess3dDataset(EpochDataset[Description | str, list[Ess3dSample]]):
    """An item that is a scan name stands for a detection prompt on that scan."""

    def __init__(
        self, dataset: LabelledDataset, config: ModelConfig, batch_size: int, prompt_count: int, augment: bool
    ) -> None:
        super().__init__([*dataset.descriptions, *list(dataset.scan_names) * prompt_count], batch_size)
        self.dataset = dataset
        self.config = config
        self.augment = augment

    def build_batch(self, items: list[Description | str], rng: np.random.RandomState, epoch: int) -> list[Ess3dSample]:
        return [self._build_sample(item, rng) for item in items]

    def _build_sample(self, item: Description | str, rng: np.random.RandomState) -> Ess3dSample:
        scan = align_and_subsample(self.dataset.load_scan(item if isinstance(item, str) else item.scan_name))
        present_ids = np.unique(scan.instance_ids[scan.instance_ids >= 0]).tolist()
        labels = {instance_id: scan.labels[instance_id] for instance_id in present_ids}
        if isinstance(item, str) or item.target_id not in labels:  # Subsampling may miss a tiny target.
            prompt = _sample_detection_prompt(labels, rng)
        else:
            prompt = self._build_description_prompt(item, scan, labels)

        if self.augment:
            scan = _augment_scan(scan, rng, prompt.is_view_dependent)
        bounds = compute_group_bounds(scan.xyz, scan.instance_ids, max(labels) + 1)
        regression_bounds = _jitter_bounds(bounds, rng) if self.augment else bounds
        pruning_bounds = _jitter_bounds(bounds, rng) if self.augment else bounds
        return Ess3dSample(
            cloud=voxelize_first_point(scan.xyz, scan.rgb, self.config.voxel_size),
            sentence=prompt.sentence,
            target_bounds=regression_bounds[prompt.target_ids],
            related_bounds=pruning_bounds[prompt.related_ids],
            scene_bounds=pruning_bounds[present_ids],
        )

    def _build_description_prompt(
        self, description: Description, scan: LabelledScan, labels: dict[int, str]
    ) -> _Prompt:
        sentence = normalize_dataset_text(
            description.tokenized_text or description.text, self.config.text_normalization
        )
        target_ids = [description.target_id]
        if description.anchor_id is not None and description.anchor_id in labels:
            target_ids.append(description.anchor_id)
        related_ids = _find_related_ids(scan, labels, description.target_id, sentence)
        return _Prompt(sentence, target_ids, related_ids, not VIEW_DEPENDENT_WORDS.isdisjoint(sentence.split()[1:]))


def _sample_detection_prompt(labels: dict[int, str], rng: np.random.RandomState) -> _Prompt:
    shuffled_labels = rng.permutation(sorted(set(labels.values()))).tolist()
    prompt_labels = shuffled_labels[: rng.randint(1, MAX_PROMPT_LABEL_COUNT + 1)]
    target_ids = [instance_id for instance_id, label in labels.items() if label in prompt_labels]
    return _Prompt(" . ".join(prompt_labels), target_ids, related_ids=[], is_view_dependent=False)


def _find_related_ids(scan: LabelledScan, labels: dict[int, str], target_id: int, sentence: str) -> list[int]:
    """Returns the instance nearest to the target that has the first other label in `sentence`, if there is one."""
    mentions = [
        (match.start(), label)
        for label in set(labels.values()) - {labels[target_id], *BACKGROUND_LABELS}
        if (match := re.search(rf"\b{re.escape(label)}s?\b", sentence.lower()))
    ]
    if not mentions:
        return []
    _, first_label = min(mentions)
    centers = compute_group_bounds(scan.xyz, scan.instance_ids, max(labels) + 1).mean(1)
    candidate_ids = [instance_id for instance_id, label in labels.items() if label == first_label]
    distances = np.linalg.norm(centers[candidate_ids] - centers[target_id], axis=1)
    return [candidate_ids[distances.argmin()]]


def _augment_scan(scan: LabelledScan, rng: np.random.RandomState, is_view_dependent: bool) -> LabelledScan:
    """A view-dependent sentence rules out flips and quarter turns."""
    axis_signs = np.ones(3)
    quarter_turns = 0
    if not is_view_dependent:
        axis_signs[:2] = rng.choice([-1, 1], 2)
        quarter_turns = rng.randint(4)
    yaw_degrees = 90 * quarter_turns + rng.uniform(-5, 5)
    tilt_degrees = rng.uniform(-2.5, 2.5, 2)
    xyz = Rotation.from_euler("zxy", [yaw_degrees, *tilt_degrees], degrees=True).apply(scan.xyz * axis_signs)
    point_noise = rng.uniform(0, 0.005, xyz.shape)
    translation = rng.uniform(-0.5, 0.5, 3)
    xyz = (xyz + point_noise + translation) * rng.uniform(0.98, 1.02)
    rgb = None if scan.rgb is None else scan.rgb * rng.uniform(0.98, 1.02, xyz.shape)
    return replace(scan, xyz=xyz.astype(np.float32), rgb=rgb)


def _jitter_bounds(bounds: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    centers = bounds.mean(1) * rng.uniform(0.95, 1.05, (len(bounds), 3))
    sizes = np.ptp(bounds, axis=1) * rng.uniform(0.95, 1.05, (len(bounds), 3))
    return np.stack([centers - sizes / 2, centers + sizes / 2], 1)
