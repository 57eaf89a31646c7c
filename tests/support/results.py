"""Results that are built without a model."""

import numpy as np

from vg3d_ros.result import Box, Candidate, Constraint, ConstraintState, Result, Status


def create_plural_result():
    """Returns two answers that share point 1, and a third candidate that is no answer."""
    candidates = []
    for index, score in enumerate([0.9, 0.8, 0.1]):
        center = np.array([2.0 * index, 0, 0.5])
        bounds = np.array([center - 0.5, center + 0.5])
        candidates.append(Candidate(score, bounds, Box(center, np.ones(3), 0.0), np.array([index, index + 1]), "chair"))
    constraints = [Constraint("chairs", ConstraintState.SATISFIED), Constraint(r"$\x$", ConstraintState.UNVERIFIABLE)]
    return Result(
        Status.FOUND, "2 objects fit", candidates, constraints=constraints, destination="to me", found_count=2
    )
