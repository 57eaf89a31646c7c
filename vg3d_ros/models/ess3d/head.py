"""ESS3D's head: the decoder on a backbone's pyramid, with absolute positions."""

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_ros.models.ess3d.batching import select_random_per_sample
from vg3d_ros.models.ess3d.boxes import compute_voxel_positions, decode_boxes
from vg3d_ros.models.ess3d.config import Ess3dConfig
from vg3d_ros.models.ess3d.decoder import BoxDecoder, DecoderOutput, FeatureLevels
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.voxels import SparseTensor, Voxels


class BoxHead(nn.Module):
    def __init__(self, config: Ess3dConfig, text_dim: int) -> None:
        super().__init__()
        self.voxel_size = config.voxel_size
        self.completion_candidate_count = config.box.completion_candidates
        self.decoder = BoxDecoder(config.box, text_dim, 3)

    def select_levels(self, pyramid: list[SparseTensor]) -> FeatureLevels:
        """In evaluation, the completion candidates are a seeded draw, so that answers are reproducible."""
        fine, middle, coarse = pyramid[-3:]
        if self.training:
            is_candidate = select_random_per_sample(fine, self.completion_candidate_count)
        else:
            ranks = np.random.default_rng(0).permutation(len(fine.voxels))
            is_candidate = torch.as_tensor(ranks < self.completion_candidate_count)
        return FeatureLevels(fine, middle, coarse, fine[is_candidate])

    def forward(self, levels: FeatureLevels, tokens: TokenFeatures) -> DecoderOutput:
        def compute_positions(voxels: Voxels, padded_count: int) -> Tensor:
            # In the paper's training, the padding counts in the embedding's batch normalisation.
            padding = max(padded_count * len(tokens.features) - len(voxels), 0) if self.training else 0
            positions = compute_voxel_positions(voxels, self.voxel_size, tokens.features)
            return nn.functional.pad(positions, (0, 0, 0, padding), value=-self.voxel_size)

        return self.decoder(levels, tokens, compute_positions)

    def decode_bounds(self, output: DecoderOutput) -> Tensor:
        origins = compute_voxel_positions(output.voxels, self.voxel_size, output.regression)
        return decode_boxes(output.regression, origins)
