"""Selects a query's candidates from their scores, decides its status and writes the reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vg3d_ros.language.command import Command
from vg3d_ros.language.references import NO_CONTEXT_REASON
from vg3d_ros.language.states import SATISFIED, UNVERIFIABLE, VIOLATED
from vg3d_ros.models.base import GroundingOutput, Proposal
from vg3d_ros.result import Candidate, Constraint, ConstraintState, Intent, Result, Status

NO_REQUEST_REASONS = {
    Intent.NONE: "the text asks for no object",
    Intent.CANCEL: "the text cancels a request",
    Intent.AVOID: "the text forbids an object",
}
MIN_CANDIDATE_COUNT = 3
MAX_CANDIDATE_COUNT = 64
MIN_INEXACT_TIE_COUNT = 20  # among very many equal objects, only a part is scored to the end
MIN_PRESENCE_PROBABILITY = 0.5
MISSING_INPUT_RATIO_FACTOR = 4.0  # multiplies the score ratio that breaks a tie, if a constraint is unverifiable
_STATE_NAMES = {
    SATISFIED: ConstraintState.SATISFIED,
    UNVERIFIABLE: ConstraintState.UNVERIFIABLE,
    VIOLATED: ConstraintState.VIOLATED,
}


@dataclass(frozen=True)
class _Decision:
    status: Status
    reason: str
    answer_indices: Sequence[int] = ()  # into the proposals, best first


def build_result(
    command: Command,
    output: GroundingOutput,
    build_candidate: Callable[[Proposal, float], Candidate],
    doubts: Sequence[str],
    min_confidence: float,
) -> Result:
    """The status is FOUND only if every constraint is satisfied, and there are no `doubts` about the cloud."""
    order = np.argsort(-output.scores, kind="stable")
    states = np.zeros((len(order), 0), int) if output.states is None else output.states
    texts = [] if command.target is None else [command.target.noun, *(item.text for item in command.target.conditions)]
    if command.intent == Intent.FIND:
        decision = _decide_status(command, output, order, states, texts, doubts, min_confidence)
    else:
        decision = _Decision(Status.NO_REQUEST, NO_REQUEST_REASONS[command.intent])

    answer_count = len(decision.answer_indices)
    indices = list(dict.fromkeys([*decision.answer_indices, *order[:MIN_CANDIDATE_COUNT]]))
    indices = indices[: max(answer_count, MIN_CANDIDATE_COUNT)]
    best_states = states[indices[0]] if indices else np.full(len(texts), UNVERIFIABLE)
    return Result(
        status=decision.status,
        reason=decision.reason,
        candidates=[
            build_candidate(output.proposals[index], float(output.scores[index] * output.presence_probability))
            for index in indices
        ],
        tied=answer_count if decision.status == Status.AMBIGUOUS else 0,
        constraints=[Constraint(text, _STATE_NAMES[state]) for text, state in zip(texts, best_states, strict=True)],
        intent=command.intent,
        destination=command.destination,
        found_count=max(answer_count, 1),
    )


def _decide_status(
    command: Command,
    output: GroundingOutput,
    order: np.ndarray,
    states: np.ndarray,
    texts: Sequence[str],
    doubts: Sequence[str],
    min_confidence: float,
) -> _Decision:
    if command.target and command.target.needs_context:
        return _create_uncertain(NO_CONTEXT_REASON, *doubts)
    if command.target and command.target.is_reference and not len(order):
        return _Decision(Status.NOT_FOUND, _join_clauses(f'"{texts[0]}" is not in the searched map', *doubts))
    if not output.is_noun_known:
        return _create_uncertain(f'"{texts[0]}" is not a known object name', *doubts)
    if output.is_noun_unconfirmed:
        return _create_uncertain(f'no camera view clearly shows the requested "{texts[0]}"', *doubts)
    if not len(order):
        return _Decision(Status.NOT_FOUND, _join_clauses("no object was found where the search was made", *doubts))
    best_states = states[order[0]]
    overall_states = states.min(1, initial=SATISFIED)
    fit_indices = order[overall_states[order] == SATISFIED]
    is_absent = output.presence_probability < MIN_PRESENCE_PROBABILITY and (best_states[:1] != SATISFIED).all()
    # In a description that is only partly verifiable, a violation is too often a misread or misattached word.
    is_contradicted = (
        (best_states[1:] == VIOLATED).any() and UNVERIFIABLE not in best_states[1:] and not len(fit_indices)
    )
    violations = [f'the best candidate violates "{text}"' for text in _select_texts(texts, best_states, VIOLATED)]
    if is_absent or is_contradicted or not output.has_match:
        reason = _join_clauses("nothing in the map fits the description", *violations, *doubts)
        return _Decision(Status.NOT_FOUND, reason)

    causes = [*output.missing_inputs, *output.limitations, *doubts]
    causes += [f'"{text}" could not be checked' for text in _select_texts(texts, best_states, UNVERIFIABLE)]
    causes += violations
    if command.quantifier == "all":
        causes = causes or _check_confidence(output.set_confidence, min_confidence)
        return _decide_plural(command, fit_indices, int((overall_states == UNVERIFIABLE).sum()), causes)

    min_score_ratio = output.min_score_ratio * (MISSING_INPUT_RATIO_FACTOR if output.missing_inputs else 1)
    is_tied = (output.scores * min_score_ratio > output.scores[order[0]]) & (overall_states > VIOLATED)
    tied_indices = order[is_tied[order]][:MAX_CANDIDATE_COUNT]
    if len(tied_indices) > 1 and is_tied[order[0]] and command.quantifier == "one":
        return _create_ambiguous(tied_indices, *output.missing_inputs, *doubts)
    confidence = output.scores[tied_indices].sum() * output.presence_probability
    if command.target and any(condition.rank > 1 for condition in command.target.conditions):
        confidence = min(confidence, output.set_confidence)
    if causes := causes or _check_confidence(confidence, min_confidence):
        return _create_uncertain(*causes)
    reason = "one object fits best" if len(tied_indices) == 1 else "this is the best of several that fit"
    return _Decision(Status.FOUND, reason, order[:1].tolist())


def _decide_plural(command: Command, fit_indices: np.ndarray, doubtful_count: int, causes: Sequence[str]) -> _Decision:
    if causes:
        return _create_uncertain(*causes)
    if len(fit_indices) > MAX_CANDIDATE_COUNT:
        return _create_uncertain(f"over {MAX_CANDIDATE_COUNT} objects fit")
    if command.count is not None and len(fit_indices) > command.count:
        return _create_ambiguous(fit_indices)
    if len(fit_indices) != command.count and doubtful_count:
        return _create_uncertain(f"{len(fit_indices)} objects fit, and {doubtful_count} more may")
    if command.count is not None and len(fit_indices) < command.count:
        return _Decision(Status.NOT_FOUND, f"{command.count} objects were asked for, and {len(fit_indices)} fit")
    return _Decision(Status.FOUND, "these are all the objects that fit", fit_indices.tolist())


def _check_confidence(confidence: float, min_confidence: float) -> list[str]:
    return [f"the confidence is {confidence:.2f}, under {min_confidence:g}"] if confidence < min_confidence else []


def _create_ambiguous(indices: np.ndarray, *causes: str) -> _Decision:
    count_text = f"at least {len(indices)}" if len(indices) >= MIN_INEXACT_TIE_COUNT else str(len(indices))
    reason = _join_clauses(f"{count_text} objects fit about equally", *causes)
    return _Decision(Status.AMBIGUOUS, reason, indices.tolist())


def _create_uncertain(*causes: str) -> _Decision:
    return _Decision(Status.UNCERTAIN, f"the description could not be verified: {_join_clauses(*causes)}")


def _select_texts(texts: Sequence[str], states: np.ndarray, state: int) -> list[str]:
    return [text for text, other in zip(texts, states, strict=True) if other == state]


def _join_clauses(*clauses: str) -> str:
    return ", and ".join(clauses)
