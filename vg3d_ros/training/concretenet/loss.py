"""ConcreteNet's forward pass and loss terms for a training batch."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.geometry.grid import compute_group_means
from vg3d_ros.models.concretenet import losses
from vg3d_ros.models.concretenet.masks import SoftMasks
from vg3d_ros.models.concretenet.matching import Matches, match_instances
from vg3d_ros.models.concretenet.model import ConcreteNetModel
from vg3d_ros.models.concretenet.segmenter import InstancePredictions
from vg3d_ros.sparse.voxels import stack_batch
from vg3d_ros.training.concretenet.dataset import ConcreteNetBatch, ConcreteNetSample
from vg3d_ros.training.precision import disable_autocast
from vg3d_ros.training.schedules import EpochSchedule

SCENE_SPACING = 1000.0  # metres between the scenes of a batch, so that no attention radius spans two
UNMATCHED_ID = -2  # of a predicted instance; it must differ from -1, the id of a cropped-out target


class ConcreteNetStage(EpochSchedule):
    max_instances: int  # predicted in a batch
    candidate_loss_start_epoch: int = 0  # of the heatmap and merge losses
    mask_loss_start_epoch: int = 0
    use_contrastive_loss: bool = True
    # The paper trains only masks that already overlap their object, and selects only among matched instances.
    # On a small dataset, the other instances would never learn.
    supervise_unmatched_instances: bool = False


class ConcreteNetLoss(nn.Module):
    def __init__(self, model: ConcreteNetModel, stage: ConcreteNetStage) -> None:
        super().__init__()
        self.network = model.network
        self.model = model  # It is not a module, so its frozen text encoder stays out of the checkpoints.
        self.stage = stage

    def forward(self, batch: ConcreteNetBatch) -> dict[str, Tensor]:
        samples = _offset_instance_ids(batch.samples)
        head = self.network.mask
        device = self.network.device
        xyz, labels = _collate_points(samples, device)
        point_to_voxel = _collate_voxel_indices(samples)
        inputs = stack_batch([sample.cloud.to_sparse_tensor(device) for sample in samples])
        with disable_autocast(self.network.backbone(inputs)[:1]) as [finest_level]:
            voxel_indices = torch.as_tensor(point_to_voxel, device=device)
            segmentation = head.segmenter(finest_level, xyz, voxel_indices, self.stage.max_instances)
            terms = losses.compute_point_losses(segmentation, xyz, labels)
            if batch.epoch < self.stage.candidate_loss_start_epoch:
                return {name: terms[name] for name in ("semantic", "offset")}
            instances = segmentation.instances
            has_objects = any(sample.instance_ids.max() >= 0 for sample in samples)
            if batch.epoch < self.stage.mask_loss_start_epoch or instances is None or not has_objects:
                return terms

            point_classes = segmentation.points.class_logits.argmax(1).cpu().numpy()
            batch_indices = inputs.voxels.batch_indices[point_to_voxel]
            matches = match_instances(
                instances, point_classes, self.model.config.background_class_count, labels, batch_indices
            )
            terms |= self._compute_mask_losses(instances, matches, labels)
            if samples[0].sentences:
                terms |= self._compute_grounding_losses(samples, instances, matches)
            return terms

    def _compute_mask_losses(
        self, instances: InstancePredictions, matches: Matches, labels: losses.PointLabels
    ) -> dict[str, Tensor]:
        is_supervised = matches.is_supervised | self.stage.supervise_unmatched_instances
        indices = matches.predicted_indices[is_supervised].tolist()
        if not indices:
            return {}
        masks = SoftMasks(
            [instances.masks.point_indices[index] for index in indices],
            [instances.masks.logits[index] for index in indices],
        )
        target_ids = labels.instance_ids.new_tensor(matches.true_indices[is_supervised])
        return {"mask": losses.compute_mask_loss(masks, target_ids, labels.instance_ids)}

    def _compute_grounding_losses(
        self, samples: list[ConcreteNetSample], instances: InstancePredictions, matches: Matches
    ) -> dict[str, Tensor]:
        """Selection is among the matched instances, and the contrastive loss among those of the sentence's scene."""
        head = self.network.mask
        text_encoder = self.model.text_encoder
        new_tensor = instances.centers.new_tensor
        matched_ids = np.full(len(instances.batch_indices), UNMATCHED_ID)
        matched_ids[matches.predicted_indices] = matches.true_indices
        target_ids = np.concatenate([sample.target_ids for sample in samples])
        target_distribution = new_tensor(target_ids[:, None] == matched_ids)
        camera_positions = new_tensor(np.concatenate([sample.camera_positions for sample in samples]))

        sentences = [sentence for sample in samples for sentence in sample.sentences]
        tokens = text_encoder(text_encoder.tokenize_sentences(sentences))
        centers = instances.centers + instances.batch_indices[:, None] * new_tensor([SCENE_SPACING, 0, 0])
        fusion = head(instances.merged.embeddings, centers, tokens, camera_positions[:, :2])

        is_selectable = None if self.stage.supervise_unmatched_instances else new_tensor(matched_ids) >= 0
        terms = {"selection": losses.compute_selection_loss(fusion.logits, target_distribution, is_selectable)}
        if self.stage.use_contrastive_loss:
            batch_indices = new_tensor([index for index, sample in enumerate(samples) for _ in sample.sentences])
            is_same_scene = batch_indices[:, None] == instances.batch_indices
            terms["contrastive"] = losses.compute_contrastive_loss(
                fusion.tokens.compute_mean(), fusion.instance_features, target_distribution, is_same_scene
            )
        has_camera = ~camera_positions[:, 0].isnan()
        if self.model.config.mask.fusion.camera == "learned" and has_camera.any():
            predicted_positions = head.fusion.locate_camera(fusion.camera_features)
            terms["camera"] = losses.compute_camera_loss(predicted_positions[has_camera], camera_positions[has_camera])
        return terms


def _offset_instance_ids(samples: list[ConcreteNetSample]) -> list[ConcreteNetSample]:
    """Makes the instance ids unique across the batch."""
    offset_samples = []
    offset = 0
    for sample in samples:
        instance_ids = np.where(sample.instance_ids < 0, -1, sample.instance_ids + offset)
        target_ids = np.where(sample.target_ids < 0, -1, sample.target_ids + offset)
        offset_samples.append(replace(sample, instance_ids=instance_ids, target_ids=target_ids))
        offset += sample.instance_ids.max() + 1
    return offset_samples


def _collate_voxel_indices(samples: list[ConcreteNetSample]) -> np.ndarray:
    """Returns each point's index among the voxels of the whole batch."""
    offsets = np.cumsum([0, *(len(sample.cloud.voxels) for sample in samples[:-1])])
    return np.concatenate(
        [sample.cloud.point_to_voxel + offset for sample, offset in zip(samples, offsets, strict=True)]
    )


def _collate_points(samples: list[ConcreteNetSample], device: torch.device) -> tuple[Tensor, losses.PointLabels]:
    """Returns the batch's (N, 3) positions and their labels."""
    xyz = np.concatenate([sample.cloud.xyz for sample in samples])
    instance_ids = np.concatenate([sample.instance_ids for sample in samples])
    instance_count = max(instance_ids.max() + 1, 1)
    labels = losses.PointLabels(
        classes=torch.as_tensor(np.concatenate([sample.classes for sample in samples]), device=device),
        instance_ids=torch.as_tensor(instance_ids, device=device),
        weights=torch.ones(len(xyz), device=device),
        heatmap_weights=torch.as_tensor(instance_ids >= 0, device=device).float(),
        centroids=torch.as_tensor(compute_group_means(xyz, instance_ids + 1, instance_count + 1)[1:], device=device),
        bounds=torch.as_tensor(compute_group_bounds(xyz, instance_ids, instance_count), device=device),
    )
    return torch.as_tensor(xyz, device=device), labels
