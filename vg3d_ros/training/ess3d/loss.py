"""ESS3D's forward pass and loss terms for a training batch."""

import torch
from torch import Tensor, nn

from vg3d_ros.models.ess3d.losses import compute_box_losses
from vg3d_ros.models.ess3d.model import Ess3dModel
from vg3d_ros.sparse.voxels import stack_batch
from vg3d_ros.training.ess3d.dataset import Ess3dSample
from vg3d_ros.training.precision import disable_autocast


class Ess3dLoss(nn.Module):
    def __init__(self, model: Ess3dModel) -> None:
        super().__init__()
        self.network = model.network
        self.model = model  # It is not a module, so its frozen text encoder stays out of the checkpoints.

    def forward(self, samples: list[Ess3dSample]) -> dict[str, Tensor]:
        parameter = next(self.parameters())
        target_bounds = []
        target_stage_bounds = []  # what each pruning stage should keep
        scene_stage_bounds = []
        for sample in samples:
            targets = parameter.new_tensor(sample.target_bounds)
            related = parameter.new_tensor(sample.related_bounds)
            target_bounds.append(targets)
            target_stage_bounds.append(torch.cat([targets, related]))
            scene_stage_bounds.append(torch.cat([targets, related, parameter.new_tensor(sample.scene_bounds)]))

        head = self.network.box
        text_encoder = self.model.text_encoder
        inputs = stack_batch([sample.cloud.to_sparse_tensor(parameter.device) for sample in samples])
        inputs = inputs.with_features(inputs.features.to(parameter.dtype))
        with disable_autocast(self.network.backbone(inputs)) as pyramid:
            levels = head.select_levels(pyramid)
            output = head(
                levels, text_encoder(text_encoder.tokenize_sentences([sample.sentence for sample in samples]))
            )
            pruning_targets = (scene_stage_bounds, target_stage_bounds)
            return compute_box_losses(
                output, head.decode_bounds(output), head.voxel_size, target_bounds, pruning_targets
            )
