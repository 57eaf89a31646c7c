"""Local covariances and normals of a scanned surface."""

import numpy as np

from vg3d_ros.jit import compile_kernel

# For a covariance of unit trace. A perfect isotropic plane has 0.25 and 0.
MIN_PLANAR_MINOR_SUM = 0.12
MAX_PLANAR_DETERMINANT_RATIO = 0.02


@compile_kernel(fastmath=True)
def compute_local_covariances(xyz: np.ndarray, neighbor_indices: np.ndarray, center_indices: np.ndarray) -> np.ndarray:
    """Returns the (N, 3, 3) covariance of each point's neighbours, scaled to unit trace.

    Point `neighbor_indices[p]` is a neighbour of point `center_indices[p]`.
    """
    sums = np.zeros((len(xyz), 3))
    covariances = np.zeros((len(xyz), 3, 3))
    counts = np.zeros(len(xyz))
    for pair in range(len(neighbor_indices)):
        center = center_indices[pair]
        neighbor = neighbor_indices[pair]
        counts[center] += 1
        for row in range(3):
            offset = xyz[neighbor, row] - xyz[center, row]
            sums[center, row] += offset
            for column in range(3):
                covariances[center, row, column] += offset * (xyz[neighbor, column] - xyz[center, column])
    for center in range(len(xyz)):
        for row in range(3):
            for column in range(3):
                covariances[center, row, column] -= sums[center, row] * sums[center, column] / counts[center]
        trace = covariances[center, 0, 0] + covariances[center, 1, 1] + covariances[center, 2, 2] + 1e-9
        for row in range(3):
            for column in range(3):
                covariances[center, row, column] /= trace
    return covariances


def estimate_planar_normals(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the indices of the covariances that are planar, and their unit normals, of either sign."""
    cofactors = np.cross(covariances[:, [1, 2, 0]], covariances[:, [2, 0, 1]])  # of a plane, a multiple of n n^T
    minors = np.einsum("nii->ni", cofactors)
    minor_sums = minors.sum(1)
    determinants = np.einsum("ni,ni->n", covariances[:, 0], cofactors[:, 0])
    is_planar = (minor_sums > MIN_PLANAR_MINOR_SUM) & (determinants < MAX_PLANAR_DETERMINANT_RATIO * minor_sums)
    indices = np.flatnonzero(is_planar)
    normals = cofactors[indices, minors[indices].argmax(1)]
    return indices, normals / np.linalg.norm(normals, axis=1, keepdims=True)
