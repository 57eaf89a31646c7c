"""Merges the candidates that are parts of one instance."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from torch import Tensor, nn
from torch.nn.functional import one_hot

from vg3d_ros.models.concretenet.candidates import Candidates
from vg3d_ros.models.concretenet.config import SegmenterConfig
from vg3d_ros.models.layers import build_mlp


@dataclass(frozen=True)
class MergeOutput:
    pairs: Tensor  # (2, P) the candidates that were compared
    logits: Tensor  # (P,) that they are one instance
    instance_ids: Tensor  # (K,) of each candidate
    first_candidates: Tensor  # (I,) each instance's candidate with the highest heatmap value
    embeddings: Tensor  # (I, E)


class CandidateMerger(nn.Module):
    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.config = config
        self.score = build_mlp(*[2 * config.embedding_dim + 3] * 4, 1, hidden_bias=False)

    def forward(self, candidates: Candidates) -> MergeOutput:
        pairs, logits = self.score_pairs(candidates)
        return self.cluster_candidates(candidates, pairs, logits, logits)

    def score_pairs(self, candidates: Candidates) -> tuple[Tensor, Tensor]:
        descriptors = candidates.descriptors
        is_near = torch.cdist(descriptors[:, -3:], descriptors[:, -3:]) <= (self.config.merge_radius or torch.inf)
        pairs = (is_near & (candidates.batch_indices[:, None] == candidates.batch_indices)).nonzero().T
        differences = descriptors.index_select(0, pairs[0]) - descriptors.index_select(0, pairs[1])
        return pairs, self.score(differences.abs().clamp(min=1e-6))[:, 0]

    def cluster_candidates(
        self, candidates: Candidates, pairs: Tensor, logits: Tensor, linkage_logits: Tensor
    ) -> MergeOutput:
        """Clusters by `linkage_logits`. `logits` are passed through for the loss."""
        count = len(candidates.seeds)
        distances = logits.new_ones(count, count).index_put(tuple(pairs), (-linkage_logits.detach()).sigmoid())
        cluster_ids = _cluster_agglomeratively(distances.cpu().numpy(), self.config.linkage)
        instance_ids = torch.as_tensor(cluster_ids, device=logits.device).long()
        first_candidates = torch.as_tensor(np.unique(cluster_ids, return_index=True)[1], device=logits.device)
        weights = one_hot(instance_ids).T * candidates.support_sizes.to(logits.dtype)
        embeddings = weights / weights.sum(1, keepdim=True) @ candidates.descriptors[:, : self.config.embedding_dim]
        return MergeOutput(pairs, logits, instance_ids, first_candidates, embeddings)


def _cluster_agglomeratively(distances: np.ndarray, method: str) -> np.ndarray:
    """Takes (K, K) probabilities of being different instances. Clusters are numbered by their first member."""
    if len(distances) == 1:
        return np.zeros(1, int)
    labels = fcluster(linkage(distances[np.triu_indices(len(distances), 1)], method), 0.5, "distance")
    _, first_indices, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first_indices.argsort().argsort()[inverse]
