"""Three-valued logic on arrays. Negation is a change of sign, conjunction a minimum, and disjunction a maximum."""

import numpy as np

VIOLATED = -1
UNVERIFIABLE = 0
SATISFIED = 1


def build_states(is_satisfied: np.ndarray, is_violated: np.ndarray | bool = False) -> np.ndarray:
    return np.where(is_satisfied, SATISFIED, np.where(is_violated, VIOLATED, UNVERIFIABLE))


def check_at_most(values: np.ndarray, satisfied_limit: float, violated_limit: float) -> np.ndarray:
    """Between the two limits, a value is unverifiable."""
    return build_states(values <= satisfied_limit, values > violated_limit)


def check_rank(values: np.ndarray, peer_values: np.ndarray, rank: int, tolerance: float) -> np.ndarray:
    """Checks that each of the (N,) `values` is at `rank` in ascending order, among its (N, P) `peer_values`.

    A peer that does not count, such as the object itself, has an infinite value.
    """
    min_rank = 1 + (peer_values < values[:, None] - tolerance).sum(1)
    max_rank = 1 + (peer_values <= values[:, None] + tolerance).sum(1)
    return build_states((min_rank == rank) & (max_rank == rank), (min_rank > rank) | (max_rank < rank))
