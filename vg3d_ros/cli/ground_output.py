"""Formats the output of `vg3d ground` as text or JSON."""

import json
from collections.abc import Sequence
from typing import Any

from vg3d_ros.result import ApproachPose, Candidate, Result
from vg3d_ros.visualization.labels import format_failed_constraints
from vg3d_ros.visualization.selection import select_displayed_candidates


def format_result(sentence: str, result: Result, as_json: bool, approach_pose: ApproachPose | None = None) -> str:
    if as_json:
        candidates = [_convert_to_json(candidate) for candidate in result.candidates]
        return json.dumps(
            {
                "query": sentence,
                "status": result.status,
                "reason": result.reason,
                "candidates": candidates,
                "answer_count": len(result.answers),
                "intent": result.intent,
                "destination": result.destination,
                "approach_pose": approach_pose
                and {"position": approach_pose.position.tolist(), "orientation": approach_pose.orientation.tolist()},
                "constraints": [
                    {"text": constraint.text, "state": constraint.state} for constraint in result.constraints
                ],
            }
        )
    lines = [f"{sentence!r}: {result.status}; {result.reason}"]
    selected_count = len(select_displayed_candidates(result))
    for rank, candidate in enumerate(result.candidates, 1):
        suffix = "" if rank <= selected_count else "  (not selected)"
        lines.append(f"  #{rank:<2}{_format_candidate(candidate)}{suffix}")
    lines += [f"  {constraint}" for constraint in format_failed_constraints(result)]
    if result.destination:
        lines.append(f"  destination: {result.destination}")
    return "\n".join(lines)


def format_objects(objects: Sequence[Candidate], as_json: bool) -> str:
    if as_json:
        return json.dumps({"objects": [_convert_to_json(candidate) for candidate in objects]})
    return "\n".join([f"{len(objects)} objects", *map(_format_candidate, objects)])


def _convert_to_json(candidate: Candidate) -> dict[str, Any]:
    box = candidate.box
    return {
        "id": candidate.id,
        "label": candidate.label,
        "score": candidate.score,
        "points": len(candidate.indices),
        "bounds": candidate.bounds.tolist(),
        "box": {
            "center": box.center.tolist(),
            "size": box.size.tolist(),
            "yaw": box.yaw,
            "orientation": box.orientation.tolist(),
        },
    }


def _format_candidate(candidate: Candidate) -> str:
    center = ", ".join(f"{value:.2f}" for value in candidate.box.center)
    size = " x ".join(f"{value:.2f}" for value in candidate.box.size)
    point_count = len(candidate.indices)
    return f"  {candidate.label:22} score {candidate.score:.2f}  at ({center})  {size} m  {point_count:,} points"
