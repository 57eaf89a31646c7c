"""Converts an earlier answer to the context of a follow-up."""

import numpy as np

import vg3d_ros.msg as msg
from vg3d_ros.errors import InputError
from vg3d_ros.result import Candidate, Constraint, ConstraintState, Intent, Result, Status
from vg3d_ros.ros.messages import STATUS_NAMES, convert_to_box, to_array


def convert_to_result(grounding: msg.Grounding) -> Result | None:
    """Returns None for FAILED, which is also the status of an unset message.

    The geometry stays in the message's frame, and has no point indices: a follow-up refers to objects by id.
    """
    if grounding.status == msg.Grounding.FAILED:
        return None
    try:
        status = Status(STATUS_NAMES[grounding.status])
        intent = Intent(grounding.intent)
        constraints = [Constraint(item.text, ConstraintState(item.state)) for item in grounding.constraints]
        candidates = [_convert_to_candidate(message) for message in grounding.candidates]
    except (KeyError, ValueError) as error:
        raise InputError(f"previous must be a Grounding as the node sent it; invalid value: {error}") from None
    return Result(
        status=status,
        reason=grounding.reason,
        candidates=candidates,
        tied=grounding.answer_count if status == Status.AMBIGUOUS else 0,
        constraints=constraints,
        intent=intent,
        destination=grounding.destination or None,
        found_count=grounding.answer_count,
    )


def _convert_to_candidate(message: msg.Candidate) -> Candidate:
    return Candidate(
        score=message.score,
        bounds=np.array([to_array(message.min), to_array(message.max)]),
        box=convert_to_box(message),
        indices=np.zeros(0, int),
        label=message.label,
        id=message.id,
    )
