"""The text that the CLI, the figures, the web page and RViz display for a result."""

from vg3d_ros.result import ConstraintState, Result
from vg3d_ros.visualization.selection import select_displayed_candidates


def format_candidate_labels(result: Result) -> list[str]:
    """Returns the rank, label and score of each displayed candidate."""
    return [
        f"#{rank} {candidate.label or 'object'} {candidate.score:.2f}"
        for rank, candidate in enumerate(select_displayed_candidates(result), 1)
    ]


def format_failed_constraints(result: Result) -> list[str]:
    """Returns the state and text of each constraint that the first candidate does not satisfy."""
    return [
        f"{constraint.state}: {constraint.text}"
        for constraint in result.constraints
        if constraint.state != ConstraintState.SATISFIED
    ]
