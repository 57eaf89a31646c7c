"""Answers a query on a merged map: ranks its instances, refines the best with a head, and verifies them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.language.command import SPEAKER, Description
from vg3d_ros.language.states import SATISFIED, UNVERIFIABLE, VIOLATED
from vg3d_ros.models.base import DEFAULT_MIN_SCORE_RATIO, GroundingOutput, Proposal, SearchScope
from vg3d_ros.models.bundled.command_reader import BundledQuery
from vg3d_ros.models.bundled.constraint_ranking import verify_ranking
from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.network import BundledNetwork, TileFeatures
from vg3d_ros.models.bundled.relation_scorer import TileQuery
from vg3d_ros.models.bundled.tile_merging import MergedInstances
from vg3d_ros.models.bundled.verification.objects import ObjectTable
from vg3d_ros.models.bundled.verification.verifier import ConstraintVerifier
from vg3d_ros.models.bundled.viewpoint import PlanarViewpoint
from vg3d_ros.options import Mode
from vg3d_ros.vocabulary.attributes import VIEWPOINT_ATTRIBUTES

MAX_REFINED_TILE_COUNT = 3
MIN_TILE_PROBABILITY_RATIO = 0.02  # to the likeliest tile's
MIN_SCORE_RATIOS = {"mask": DEFAULT_MIN_SCORE_RATIO, "box": 4.0}  # in simulation, a box's lead is less reliable
UNCLEAR_INTENT = "the text may not be a request"
STOREY_TOLERANCE = 0.3  # metres that a viewpoint may be below its storey's floor


Entry = tuple[int, Proposal, float]  # an instance's index, proposal and logit


@dataclass(frozen=True, eq=False)
class MergedMap:
    mode: Mode
    tile_features: Sequence[TileFeatures]
    merged: MergedInstances
    proposals: list[Proposal]  # one for each merged instance, before any refinement
    objects: ObjectTable


def score_instances(
    network: BundledNetwork, merged_map: MergedMap | None, query: BundledQuery, scope: SearchScope
) -> GroundingOutput:
    target = query.command.target
    limitations = () if query.is_intent_certain else (UNCLEAR_INTENT,)
    if target is not None and target.is_region:
        proposal = Proposal(target.noun, scope.named_regions[target.noun].bounds)
        states = np.array([[SATISFIED, *[UNVERIFIABLE] * len(target.conditions)]])
        return GroundingOutput([proposal], np.ones(1), states=states, limitations=limitations)
    empty_output = GroundingOutput([], np.zeros(0), is_noun_known=query.parsed is not None or target is None)
    if merged_map is None:
        return empty_output

    viewpoint = PlanarViewpoint.from_viewpoint(scope.viewpoint, network.device)
    verifier = ConstraintVerifier(merged_map.objects, scope, *viewpoint.to_arrays())
    is_allowed = _compute_target_mask(merged_map.merged, target, scope)
    match = verifier.match_noun(target) if target is not None and verifier.images else None
    is_noun_unconfirmed = False
    if target and verifier.images and match and match.is_from_images:
        priors = verifier.images.score_noun(target, match)
        entries = [(index, merged_map.proposals[index], priors[index]) for index in np.flatnonzero(is_allowed).tolist()]
        presence_probability = float(match.probabilities[is_allowed].max(initial=0))
        is_noun_unconfirmed = match.states[is_allowed].max(initial=VIOLATED) == UNVERIFIABLE
    elif query.parsed is None:
        return empty_output
    elif target is not None and target.object_ids is not None:  # only the constraints choose among these
        is_allowed &= verifier.select_objects(target.object_ids)
        entries = [(index, merged_map.proposals[index], 0.0) for index in np.flatnonzero(is_allowed).tolist()]
        presence_probability = 1.0
    else:
        instances = merged_map.merged.instances
        scores = network.relation_scorer.score_map(
            query.parsed, instances, viewpoint, instances.confidences.new_tensor(is_allowed)
        )
        tile_query = TileQuery(query.parsed.tokens, viewpoint, scores)
        entries = _refine_proposals(network, merged_map, tile_query, use_head_logits=not query.is_structured)
        entries = [entry for entry in entries if is_allowed[entry[0]]]
        presence_probability = float(scores.presence_logits.sigmoid())
    if not entries:
        return GroundingOutput([], np.zeros(0))

    indices, proposals, logits = zip(*entries, strict=True)
    output = GroundingOutput(
        proposals=proposals,
        scores=softmax(logits),
        presence_probability=presence_probability,
        is_noun_unconfirmed=is_noun_unconfirmed,
        min_score_ratio=MIN_SCORE_RATIOS[merged_map.mode],
        limitations=limitations,
    )
    if target is None:
        return output
    ranking = verify_ranking(verifier, target, is_allowed, np.array(indices), np.array(logits, float))
    return replace(
        output,
        scores=softmax(ranking.logits),
        states=ranking.states,
        is_noun_known=ranking.is_noun_known,
        set_confidence=ranking.set_confidence,
        missing_inputs=tuple(dict.fromkeys(verifier.list_missing_inputs(target))),
    )


def _refine_proposals(
    network: BundledNetwork, merged_map: MergedMap, query: TileQuery, use_head_logits: bool
) -> list[Entry]:
    """Returns the instances of the tiles that may hold the target."""
    merged = merged_map.merged
    log_probabilities = query.scores.log_probabilities[0].cpu().numpy()
    tile_probabilities = np.diff(np.append(0, np.exp(log_probabilities).cumsum())[merged.tile_starts])
    tile_indices = np.argsort(-tile_probabilities, kind="stable")
    tile_indices = tile_indices[
        tile_probabilities[tile_indices] > MIN_TILE_PROBABILITY_RATIO * tile_probabilities.max()
    ]
    # The heads' corrections would favour the tiles that they ran on.
    use_head_logits &= len(tile_indices) <= MAX_REFINED_TILE_COUNT
    refined_count = MAX_REFINED_TILE_COUNT if use_head_logits or merged_map.mode == "box" else 0
    entries = [
        entry for index in tile_indices[:refined_count] for entry in _refine_tile(network, merged_map, index, query)
    ]
    if use_head_logits:
        return entries
    proposals = {index: proposal for index, proposal, _ in entries}
    for tile_index in tile_indices[refined_count:]:
        start, end = merged.tile_starts[tile_index : tile_index + 2]
        proposals |= {index: merged_map.proposals[index] for index in range(start, end)}
    return [(index, proposal, log_probabilities[index]) for index, proposal in proposals.items()]


def _refine_tile(network: BundledNetwork, merged_map: MergedMap, tile_index: int, query: TileQuery) -> list[Entry]:
    features = merged_map.tile_features[tile_index]
    tile_slice = merged_map.merged.get_tile_slice(tile_index)
    query = replace(query, scores=query.scores.select_instances(tile_slice))
    if isinstance(features, SegmentedInstances):
        logits = network.mask(features, query).logits[0].tolist()
        return list(
            zip(range(tile_slice.start, tile_slice.stop), merged_map.proposals[tile_slice], logits, strict=True)
        )
    entries = []
    for local_index, logit, bounds in zip(*network.box.refine_boxes(features, query), strict=True):
        index = int(tile_slice.start + local_index)
        proposal = merged_map.proposals[index]
        if index in merged_map.merged.fragments:  # the refined box covers only this tile's part
            bounds = compute_bounds(np.concatenate([bounds, proposal.bounds]))
        entries.append((index, replace(proposal, bounds=bounds), logit))
    return entries


def _compute_target_mask(merged: MergedInstances, target: Description | None, scope: SearchScope) -> np.ndarray:
    """Returns which instances are primary, in the region, and for a sentence about the viewer on its storey."""
    is_allowed = merged.is_primary.copy()
    if scope.region is not None:
        is_allowed &= scope.region.contains_points(merged.instances.centers.cpu().numpy())
    conditions = target.conditions if target else ()
    is_about_viewer = any(item.kind in VIEWPOINT_ATTRIBUTES or SPEAKER in item.anchors for item in conditions)
    if is_about_viewer and scope.viewpoint is not None:  # "near me" is judged on the floor plan
        floor_heights = merged.instances.floor_heights.cpu().numpy()
        is_below = floor_heights < scope.viewpoint.position[2] + STOREY_TOLERANCE
        is_allowed &= floor_heights == floor_heights[is_below].max(initial=floor_heights.min())
    return is_allowed
