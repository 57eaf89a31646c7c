"""Verifies the ranked instances against a command, and lowers the scores of those that violate it."""

from dataclasses import dataclass

import numpy as np

from vg3d_ros.language.command import UNKNOWN_KIND, Condition, Description
from vg3d_ros.language.states import UNVERIFIABLE, VIOLATED
from vg3d_ros.models.bundled.structured_query import is_rankable
from vg3d_ros.models.bundled.verification.verifier import ConstraintVerifier

NEAR_MISS_COUNT = 3  # instances of other classes that are verified too, because they can be candidates
# Added to the logit of an instance whose condition is violated, unverifiable or satisfied.
RANKED_PENALTIES = np.array([-0.7, -0.2, 0.0])  # the relation scorer has weighed these conditions already
UNRANKED_PENALTIES = np.array([-4.0, -1.5, 0.0])


@dataclass(frozen=True, eq=False)
class VerifiedRanking:
    logits: np.ndarray  # (P,)
    states: np.ndarray  # (P, 1 + conditions)
    is_noun_known: bool
    set_confidence: float  # the lowest probability among the instances that the noun may name


def verify_ranking(
    verifier: ConstraintVerifier, target: Description, is_allowed: np.ndarray, indices: np.ndarray, logits: np.ndarray
) -> VerifiedRanking:
    """`indices` are the instances of P proposals, and `logits` their scores. `is_allowed` is for all instances."""
    match = verifier.match_noun(target)
    is_noun_known = match is not None
    noun_states = match.states if match else np.full(len(is_allowed), UNVERIFIABLE)
    is_possible = is_allowed & (noun_states > VIOLATED) & is_noun_known
    ranked_indices = indices[np.argsort(-logits, kind="stable")]
    near_misses = ranked_indices[~is_possible[ranked_indices]][:NEAR_MISS_COUNT]
    checked_indices = np.concatenate([np.flatnonzero(is_possible), near_misses])

    all_states = np.full((len(is_allowed), 1 + len(target.conditions)), UNVERIFIABLE)
    all_states[:, 0] = noun_states
    all_states[checked_indices] = verifier.check_description(target, noun_states, checked_indices)
    states = all_states[indices]

    penalties = np.zeros(len(indices))
    for column, condition in enumerate(target.conditions, 1):
        if condition.kind != UNKNOWN_KIND:
            is_ranked = (
                is_rankable(condition) and not target.is_reference and not _uses_images(verifier, target, condition)
            )
            penalties += (RANKED_PENALTIES if is_ranked else UNRANKED_PENALTIES)[states[:, column] + 1]
    # A penalty never promotes an object of another class over the best of the right class.
    is_member = is_possible[indices]
    penalties[~is_member] = penalties[is_member].max() if is_member.any() else 0
    if verifier.images:
        penalties += verifier.images.score_details(target)[indices]
    set_confidence = float(match.probabilities[is_possible].min(initial=1)) if match else 0.0
    return VerifiedRanking(logits + penalties, states, is_noun_known, set_confidence)


def _uses_images(verifier: ConstraintVerifier, target: Description, condition: Condition) -> bool:
    """Whether only images know the target's or an anchor's noun, so that the relation scorer could not weigh it."""
    matches = map(verifier.match_noun, (target, *condition.anchors)) if verifier.images else ()
    return any(match is not None and match.is_from_images for match in matches)
