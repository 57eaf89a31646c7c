"""The grounding stage's loss: the query parser, the relation scorer and both heads learn on a frozen backbone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.models.bundled.query_parser import ParsedQuery
from vg3d_ros.models.bundled.relation_scorer import TileQuery
from vg3d_ros.models.bundled.viewpoint import PlanarViewpoint
from vg3d_ros.models.checkpoint import get_stage
from vg3d_ros.models.concretenet.losses import compute_selection_loss
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.simulation.language.query import LabelledQuery
from vg3d_ros.training.bundled.grounding_dataset import GroundingSample
from vg3d_ros.training.bundled.head_losses import compute_box_refiner_losses, compute_mask_reranker_losses
from vg3d_ros.training.bundled.parser_loss import compute_parser_losses

HEAD_SAMPLE_COUNT = 2  # The heads are expensive, so each sees one scene of a batch.
MIN_HEAD_QUERY_COUNT = 2
ABSENT_TARGET_WEIGHT = 1.5  # It calibrates presence as if one request in five were for an absent object.
LENGTH_BUCKET_COUNT = 4


class GroundingLoss(nn.Module):
    def __init__(self, model: BundledModel) -> None:
        super().__init__()
        self.network = model.network
        self.model = model  # It is not a module, so its frozen text encoder stays out of the checkpoints.
        for name, parameter in self.network.named_parameters():
            parameter.requires_grad_(get_stage(name) == "grounding")

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        """Keeps the current perception weights, which may have been trained further since the checkpoint."""
        frozen_state = {
            f"network.{name}": tensor
            for name, tensor in self.network.state_dict().items()
            if get_stage(name) == "perception"
        }
        return super().load_state_dict({**state_dict, **frozen_state}, strict, assign)

    def train(self, mode: bool = True) -> "GroundingLoss":
        super().train(mode)
        for name, module in self.network.named_modules():
            if get_stage(f"{name}.") == "perception":
                module.eval()
        return self

    def forward(self, samples: list[GroundingSample]) -> dict[str, Tensor]:
        queries = [query for sample in samples for query in sample.queries]
        encodings = self.model.text_encoder.tokenize_sentences([query.annotated_text.text for query in queries])
        parsed = self.network.query_parser(self._encode_tokens(encodings))
        parser_terms = compute_parser_losses(parsed, queries, encodings)

        sample_terms = defaultdict(list)
        for index, sample in enumerate(samples):
            query_count = len(sample.queries)
            sample_parsed = parsed[index * query_count : (index + 1) * query_count]
            for name, term in self._compute_sample_losses(sample, sample_parsed, index < HEAD_SAMPLE_COUNT).items():
                sample_terms[name].append(term)
        return parser_terms | {name: torch.stack(terms).mean() for name, terms in sample_terms.items()}

    def _compute_sample_losses(
        self, sample: GroundingSample, parsed: ParsedQuery, train_head: bool
    ) -> dict[str, Tensor]:
        viewpoint = PlanarViewpoint.from_viewpoint(sample.scene_graph.viewpoint, self.network.device)
        scores = self.network.relation_scorer(parsed, sample.tile_features.instances, viewpoint)
        terms = {
            "relation scorer": compute_selection_loss(scores.log_probabilities, sample.target_distribution),
            "presence": _compute_presence_loss(scores.presence_logits, sample.queries),
        }
        query_indices = sample.target_distribution.any(1).nonzero()[:, 0]  # the queries with a detected target
        if not train_head or len(query_indices) < MIN_HEAD_QUERY_COUNT:
            return terms
        tokens = parsed.tokens.with_features(parsed.tokens.features.detach())[query_indices]
        query = TileQuery(tokens, viewpoint, scores.select_sentences(query_indices))
        if isinstance(sample.tile_features, SegmentedInstances):
            return terms | compute_mask_reranker_losses(self.network.mask, sample, query, query_indices)
        return terms | compute_box_refiner_losses(self.network.box, sample, query, query_indices)

    def _encode_tokens(self, encodings: Sequence[Encoding]) -> TokenFeatures:
        """Runs the text encoder on buckets of similar length, to reduce padding."""
        device = self.network.device
        lengths = [len(encoding) for encoding in encodings]
        padding_mask = torch.arange(max(lengths), device=device) >= torch.tensor(lengths, device=device)[:, None]
        features = torch.zeros(*padding_mask.shape, self.model.text_encoder.feature_dim, device=device)
        for indices in np.array_split(np.argsort(lengths), LENGTH_BUCKET_COUNT):
            bucket_features = self.model.text_encoder([encodings[index] for index in indices]).features
            features[indices, : bucket_features.shape[1]] = bucket_features
        return TokenFeatures(features, padding_mask)


def _compute_presence_loss(logits: Tensor, queries: Sequence[LabelledQuery]) -> Tensor:
    """Non-requests have no weight."""
    is_present = np.array([len(query.target_indices) > 0 for query in queries])
    is_request = np.array([query.spec is not None for query in queries])
    weights = is_request * np.where(is_present, 1, ABSENT_TARGET_WEIGHT)
    return binary_cross_entropy_with_logits(logits, logits.new_tensor(is_present), logits.new_tensor(weights))
