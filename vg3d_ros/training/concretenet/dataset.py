"""ConcreteNet's training samples: a scan, its point labels, and a chunk of its descriptions."""

from dataclasses import dataclass

import numpy as np

from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.datasets.scannet import BACKGROUND_LABELS
from vg3d_ros.models.concretenet.voxelization import voxelize_normalized
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.training.concretenet.augmentation import Augmentation, sample_augmentation, sample_crop_mask
from vg3d_ros.training.epoch_dataset import EpochDataset

MAX_DESCRIPTIONS_PER_SAMPLE = 32
TARGET_MASKING_PROBABILITY = 0.5  # of replacing the target's label in a sentence with the mask token
UNKNOWN_POSITION = (np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class DescriptionChunk:
    scan_name: str
    descriptions: list[Description]


@dataclass(frozen=True)
class ConcreteNetSample:
    cloud: VoxelizedCloud
    classes: np.ndarray  # (N,), -1 where unlabelled
    instance_ids: np.ndarray  # (N,) consecutive from 0; -1 outside all objects
    sentences: list[str]
    target_ids: np.ndarray  # (B,), -1 if the target is cropped out
    camera_positions: np.ndarray  # (B, 3) in the frame of the centred points; NaN where unknown


@dataclass(frozen=True)
class ConcreteNetBatch:
    samples: list[ConcreteNetSample]
    epoch: int  # from 0


class ConcreteNetDataset(EpochDataset[DescriptionChunk, ConcreteNetBatch]):
    def __init__(
        self, dataset: LabelledDataset, config: ModelConfig, batch_size: int, augment: bool, mask_token: str | None
    ) -> None:
        """Without a `mask_token`, it serves the segmenter's pre-training, and has no sentences."""
        if mask_token:
            chunks = [
                DescriptionChunk(scan_name, descriptions[start : start + MAX_DESCRIPTIONS_PER_SAMPLE])
                for scan_name, descriptions in dataset.descriptions_by_scan.items()
                for start in range(0, len(descriptions), MAX_DESCRIPTIONS_PER_SAMPLE)
            ]
        else:
            chunks = [DescriptionChunk(scan_name, []) for scan_name in dataset.scan_names]
        super().__init__(chunks, batch_size)
        self.dataset = dataset
        self.config = config
        self.augment = augment
        self.mask_token = mask_token or ""

    def build_batch(self, items: list[DescriptionChunk], rng: np.random.RandomState, epoch: int) -> ConcreteNetBatch:
        return ConcreteNetBatch([self._build_sample(chunk, rng) for chunk in items], epoch)

    def _build_sample(self, chunk: DescriptionChunk, rng: np.random.RandomState) -> ConcreteNetSample:
        scan = self.dataset.load_scan(chunk.scan_name)
        centroid = scan.xyz.mean(0)
        centered_xyz = scan.xyz - centroid
        colors = np.zeros_like(centered_xyz) if scan.rgb is None else scan.rgb / 127.5 - 1
        if self.augment:
            augmentation = sample_augmentation(centered_xyz, colors, self.config.voxel_size, rng)
            keep_mask = sample_crop_mask(augmentation.grid_positions, rng)
        else:
            augmentation = Augmentation(np.eye(3), colors, centered_xyz / self.config.voxel_size)
            keep_mask = np.ones(len(centered_xyz), bool)
        xyz = (centered_xyz[keep_mask] @ augmentation.matrix).astype(np.float32)

        consecutive_ids = _compute_consecutive_ids(scan, keep_mask)
        camera_positions = [
            description.viewpoint.position if description.viewpoint else UNKNOWN_POSITION
            for description in chunk.descriptions
        ]
        return ConcreteNetSample(
            cloud=voxelize_normalized(xyz, augmentation.colors[keep_mask], augmentation.grid_positions[keep_mask]),
            classes=scan.compute_class_indices(self.config.classes)[keep_mask],
            instance_ids=consecutive_ids[scan.instance_ids[keep_mask]],
            sentences=[self._augment_sentence(description, rng) for description in chunk.descriptions],
            target_ids=consecutive_ids[[description.target_id for description in chunk.descriptions]],
            camera_positions=(np.array(camera_positions).reshape(-1, 3) - centroid) @ augmentation.matrix,
        )

    def _augment_sentence(self, description: Description, rng: np.random.RandomState) -> str:
        if self.augment and rng.rand() < TARGET_MASKING_PROBABILITY:
            return description.text.replace(description.target_label, self.mask_token)
        return description.text


def _compute_consecutive_ids(scan: LabelledScan, keep_mask: np.ndarray) -> np.ndarray:
    """Returns a table by instance id, which is -1 for the background and for objects without a kept point."""
    object_ids = [
        instance_id
        for instance_id in np.unique(scan.instance_ids[keep_mask]).tolist()
        if instance_id >= 0 and scan.labels[instance_id] not in BACKGROUND_LABELS
    ]
    consecutive_ids = np.full(max(scan.labels) + 2, -1)  # The last entry serves instance id -1.
    consecutive_ids[object_ids] = np.arange(len(object_ids))
    return consecutive_ids
