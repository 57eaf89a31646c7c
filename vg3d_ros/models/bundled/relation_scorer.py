"""Scores every instance of a map against a parsed query, by its name, attributes and relations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vg3d_ros.models.bundled import features
from vg3d_ros.models.bundled.config import QueryParserConfig
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.query_parser import EXTRA_NAMES, ParsedQuery
from vg3d_ros.models.bundled.viewpoint import VIEW_FEATURE_COUNT, PlanarViewpoint
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.vocabulary.attributes import find_unverifiable_attributes

SCORE_FEATURE_COUNT = 5 + VIEW_FEATURE_COUNT
MIN_LOG_PROBABILITY = -15.0  # of an instance that cannot be the target
MAX_CLAUSE_COUNT = 3
# On a larger map, those that best match the nouns are scored.
MAX_TARGET_COUNT = 256
MAX_ANCHOR_COUNT = 128
TOURNAMENT_GROUP_SIZE = 64
TOURNAMENT_WINNER_COUNT = 12  # of each group
MIN_PLAUSIBLE_PRIOR_RATIO = 0.2  # to the best match's


@dataclass(frozen=True)
class InstanceScores:
    log_probabilities: Tensor  # (B, I) that each instance is the target, if any is
    score_features: Tensor  # (B, I, SCORE_FEATURE_COUNT) the heads' input
    presence_logits: Tensor  # (B,) that any instance is

    def select_instances(self, indices: slice) -> InstanceScores:
        return InstanceScores(self.log_probabilities[:, indices], self.score_features[:, indices], self.presence_logits)

    def select_sentences(self, indices: Tensor) -> InstanceScores:
        return InstanceScores(
            self.log_probabilities[indices], self.score_features[indices], self.presence_logits[indices]
        )


@dataclass(frozen=True)
class TileQuery:
    """What a head needs to refine the scores of one tile's instances."""

    tokens: TokenFeatures
    viewpoint: PlanarViewpoint
    scores: InstanceScores


@dataclass(frozen=True)
class _Clauses:
    """The K likeliest anchors of each of B sentences."""

    probabilities: Tensor  # (B, K) that the clause exists
    relation_probabilities: Tensor  # (B, K, R)
    anchor_matches: Tensor  # (B, K, I) that the anchor's noun names each instance


def _build_mlp(input_dim: int, hidden_dim: int, output_dim: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(input_dim, hidden_dim),
        nn.SiLU(),
        nn.Linear(hidden_dim, hidden_dim),
        nn.SiLU(),
        nn.Linear(hidden_dim, output_dim),
    )


class RelationScorer(nn.Module):
    def __init__(self, config: QueryParserConfig, class_count: int) -> None:
        super().__init__()
        self.attribute_names = config.attributes
        self.class_count = class_count
        attribute_input_dim = features.INSTANCE_FEATURE_COUNT + VIEW_FEATURE_COUNT + features.RANK_FEATURE_COUNT
        # That a name fits an instance of a class. It is flat, so that the optimiser does not treat it as a layer.
        self.name_class_logits = nn.Parameter(torch.zeros((class_count + len(EXTRA_NAMES)) * class_count))
        self.objectness_mlp = _build_mlp(features.INSTANCE_FEATURE_COUNT + 2, 32, 1)
        self.attribute_mlp = _build_mlp(attribute_input_dim, 96, len(config.attributes))
        self.relation_mlp = _build_mlp(features.PAIR_FEATURE_COUNT, 48, len(config.relations))
        # The log likelihood of a clause whose anchor is wrong or undetected.
        self.relation_noise_logits = nn.Parameter(torch.full((len(config.relations),), -3.0))
        self.presence_mlp = _build_mlp(7, 32, 1)

    def score_map(
        self, query: ParsedQuery, instances: InstanceSet, viewpoint: PlanarViewpoint, is_allowed: Tensor
    ) -> InstanceScores:
        """Scores one sentence on a map of any size.

        The rank features are trained on rooms, so many plausible targets play a tournament: each round scores them
        in groups, and keeps the best of each group.
        """
        priors = self._match_target_names(query, instances)[0] * instances.confidences * is_allowed
        indices = (priors > MIN_PLAUSIBLE_PRIOR_RATIO * priors.max()).nonzero()[:, 0]
        if len(indices) <= TOURNAMENT_GROUP_SIZE:
            return self(query, instances, viewpoint, is_allowed)
        while len(indices) > TOURNAMENT_GROUP_SIZE:
            winners = []
            for group in indices.tensor_split(-(-len(indices) // TOURNAMENT_GROUP_SIZE)):
                group_scores = self(query, instances, viewpoint, is_allowed, group).log_probabilities[0, group]
                winners.append(group[group_scores.topk(TOURNAMENT_WINNER_COUNT).indices])
            indices = torch.cat(winners).sort().values
        return self(query, instances, viewpoint, is_allowed, indices)

    def forward(
        self,
        query: ParsedQuery,
        instances: InstanceSet,
        viewpoint: PlanarViewpoint,
        is_allowed: Tensor | float = 1.0,
        target_indices: Tensor | None = None,
    ) -> InstanceScores:
        """Any instance can be an anchor. A target must be allowed by the (I,) mask, and among `target_indices`."""
        target_matches = self._match_target_names(query, instances) * is_allowed + 1e-5
        clauses = self._extract_clauses(query, instances)
        if target_indices is None:
            target_indices = _select_best_matches(target_matches * instances.confidences, MAX_TARGET_COUNT)
        targets = instances[target_indices]
        matches = target_matches[:, target_indices]
        instance_features = features.compute_instance_features(targets).expand(len(matches), -1, -1)

        objectness_inputs = torch.cat([instance_features, matches[..., None], matches[..., None].log() / 3], 2)
        name_scores = matches.log() + self.objectness_mlp(objectness_inputs)[..., 0]
        relation_scores = self._score_relations(clauses, instances, target_indices, name_scores, viewpoint)
        # "The leftmost pillow on the sofa" is ranked among the pillows that are on it.
        peer_weights = (3 * _compute_ratios_to_best((name_scores + relation_scores).detach())).clamp(max=1).square()
        attribute_scores = self._score_attributes(query, targets, instance_features, peer_weights, viewpoint)
        log_probabilities = (name_scores + attribute_scores + relation_scores).log_softmax(1)

        terms = torch.stack([matches.log(), name_scores, attribute_scores, relation_scores], 2) / 3
        expected_terms = (log_probabilities.exp()[:, None] @ terms)[:, 0]
        summary = torch.cat([expected_terms, terms[..., :2].amax(1), clauses.probabilities.sum(1, keepdim=True)], 1)
        presence_logits = 3 * self.presence_mlp(summary.detach())[:, 0]

        all_log_probabilities = log_probabilities.new_full(target_matches.shape, MIN_LOG_PROBABILITY).index_copy(
            1, target_indices, log_probabilities.clamp(min=MIN_LOG_PROBABILITY)
        )
        score_features = _build_score_features(all_log_probabilities, target_matches, clauses, instances, viewpoint)
        return InstanceScores(all_log_probabilities, score_features, presence_logits)

    def _match_names(self, name_probabilities: Tensor, instances: InstanceSet) -> Tensor:
        """Returns the (..., I) probability that (..., C + 2) names fit each instance."""
        name_to_class = self.name_class_logits.view(-1, self.class_count).sigmoid()
        return name_probabilities @ name_to_class @ instances.class_probabilities.T

    def _match_target_names(self, query: ParsedQuery, instances: InstanceSet) -> Tensor:
        return self._match_names(query.target_name_probabilities, instances)

    def _extract_clauses(self, query: ParsedQuery, instances: InstanceSet) -> _Clauses:
        logits, token_indices = query.anchor_logits.topk(min(MAX_CLAUSE_COUNT, query.anchor_logits.shape[1]), 1)
        batch_indices = torch.arange(len(token_indices), device=token_indices.device)[:, None]
        names = query.name_logits[batch_indices, token_indices].softmax(2)
        return _Clauses(
            probabilities=logits.sigmoid(),
            relation_probabilities=query.relation_logits[batch_indices, token_indices].softmax(2),
            anchor_matches=self._match_names(names, instances) * instances.confidences,
        )

    def _score_relations(
        self,
        clauses: _Clauses,
        instances: InstanceSet,
        target_indices: Tensor,
        name_scores: Tensor,
        viewpoint: PlanarViewpoint,
    ) -> Tensor:
        """Returns the (B, targets) log likelihood of the clauses."""
        targets = instances[target_indices]
        target_weights = _compute_ratios_to_best(name_scores)
        anchor_priors = clauses.anchor_matches.flatten(0, 1)
        if len(instances) > MAX_ANCHOR_COUNT:  # of many equal anchors, those near a likely target matter
            distances = torch.cdist(instances.centers, targets.centers)
            anchor_priors = anchor_priors * (target_weights.detach().amax(0) / (1 + distances)).amax(1)
        anchor_indices = _select_best_matches(anchor_priors, MAX_ANCHOR_COUNT)
        anchors = instances[anchor_indices]

        relation_logits = 4 * self.relation_mlp(features.compute_pair_features(targets, anchors, viewpoint))
        is_valid_pair = (target_indices[:, None] != anchor_indices) & (
            targets.floor_heights[:, None] == anchors.floor_heights
        )
        pair_logits = torch.einsum("bkr,ijr->bkij", clauses.relation_probabilities, relation_logits)
        pair_odds = pair_logits.clamp(-30, 30).exp() * is_valid_pair
        # Each anchor selects one of the targets, or none. That makes "closest" a comparison.
        selections = pair_odds / (1 + (pair_odds * target_weights[:, None, :, None]).sum(2, keepdim=True))
        likelihoods = (selections.clamp(max=3) @ clauses.anchor_matches[:, :, anchor_indices, None])[..., 0]
        noise = (clauses.relation_probabilities @ self.relation_noise_logits).exp()[..., None]
        return (clauses.probabilities[..., None] * (likelihoods + noise).log()).sum(1)

    def _score_attributes(
        self,
        query: ParsedQuery,
        targets: InstanceSet,
        instance_features: Tensor,
        peer_weights: Tensor,
        viewpoint: PlanarViewpoint,
    ) -> Tensor:
        """Returns (B, targets) logits. An attribute that cannot be checked counts for nothing."""
        view_features = viewpoint.compute_features(targets.centers[:, :2]).expand(len(peer_weights), -1, -1)
        rank_features = features.compute_rank_features(targets, peer_weights, viewpoint)
        attribute_logits = self.attribute_mlp(torch.cat([instance_features, view_features, rank_features], 2))
        unverifiable = _list_unverifiable_attributes(targets, viewpoint)
        is_verifiable = attribute_logits.new_tensor([name not in unverifiable for name in self.attribute_names])
        return 3 * (attribute_logits @ (query.attribute_logits.sigmoid() * is_verifiable)[..., None])[..., 0]


def _list_unverifiable_attributes(instances: InstanceSet, viewpoint: PlanarViewpoint) -> Mapping[str, str]:
    return find_unverifiable_attributes(
        instances.has_color, viewpoint.position is not None, viewpoint.forward is not None
    )


def _build_score_features(
    log_probabilities: Tensor,
    target_matches: Tensor,
    clauses: _Clauses,
    instances: InstanceSet,
    viewpoint: PlanarViewpoint,
) -> Tensor:
    anchor_matches = (clauses.probabilities[..., None] * clauses.anchor_matches).amax(1)
    columns = [
        log_probabilities / 4,
        2 * log_probabilities.exp(),
        target_matches,
        target_matches.log() / 4,
        anchor_matches,
    ]
    view_features = viewpoint.compute_features(instances.centers[:, :2]).expand(len(log_probabilities), -1, -1)
    return torch.cat([torch.stack(columns, 2).detach(), view_features], 2)


def _compute_ratios_to_best(logits: Tensor) -> Tensor:
    """Returns the (B, I) probability of each instance, divided by that of the likeliest."""
    return (logits - logits.amax(1, keepdim=True)).exp()


def _select_best_matches(matches: Tensor, count: int) -> Tensor:
    """Returns the ascending indices of the `count` columns with the highest maximum."""
    return matches.amax(0).topk(min(count, matches.shape[1])).indices.sort().values
