"""Oversegments a surface by Felzenszwalb and Huttenlocher's graph segmentation, as ScanNet does."""

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.normals import compute_local_covariances
from vg3d_ros.jit import compile_kernel

MERGE_THRESHOLD = 0.01  # the algorithm's k
MIN_SUPERPOINT_SIZE = 20


def segment_mesh(xyz: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Returns each vertex's superpoint id."""
    face_normals = np.cross(xyz[faces[:, 1]] - xyz[faces[:, 0]], xyz[faces[:, 2]] - xyz[faces[:, 0]])
    face_normals /= np.linalg.norm(face_normals, axis=1, keepdims=True) + 1e-30
    normals = grid.compute_group_means(face_normals.repeat(3, 0), faces.ravel(), len(xyz))
    starts = faces[:, [0, 0, 2]].ravel()
    ends = faces[:, [1, 2, 1]].ravel()
    weights = 1 - (normals[starts] * normals[ends]).sum(1)
    is_convex = (normals[ends] * (xyz[ends] - xyz[starts])).sum(1) > 0
    return _segment_graph(starts, ends, np.where(is_convex, weights**2, weights), len(xyz))


def segment_cloud(xyz: np.ndarray) -> np.ndarray:
    """Uses the nearest-neighbour graph. A cloud's normals have no orientation, so no edge counts as convex."""
    neighbor_indices = KDTree(xyz).query(xyz, np.arange(min(10, len(xyz))) + 1)[1]
    center_indices = np.arange(len(xyz)).repeat(neighbor_indices.shape[1])
    normals = np.linalg.eigh(compute_local_covariances(xyz, neighbor_indices.ravel(), center_indices))[1][:, :, 0]
    nearest_indices = neighbor_indices[:, 1:6]
    starts = np.arange(len(xyz)).repeat(nearest_indices.shape[1])
    ends = nearest_indices.ravel()
    return _segment_graph(starts, ends, 1 - np.abs((normals[starts] * normals[ends]).sum(1)), len(xyz))


def _segment_graph(starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, node_count: int) -> np.ndarray:
    order = np.argsort(weights, kind="stable")
    return _merge_sorted_edges(
        starts[order].astype(np.int64), ends[order].astype(np.int64), weights[order].astype(np.float64), node_count
    )


@compile_kernel()
def _merge_sorted_edges(starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, node_count: int) -> np.ndarray:
    """Union-find. A second pass merges the superpoints that are too small."""
    parents = np.arange(node_count)
    sizes = np.ones(node_count, np.int64)
    thresholds = np.full(node_count, MERGE_THRESHOLD)
    for is_second_pass in (False, True):
        for edge, weight in enumerate(weights):
            first = _find_root(parents, starts[edge])
            second = _find_root(parents, ends[edge])
            if is_second_pass:
                should_merge = min(sizes[first], sizes[second]) < MIN_SUPERPOINT_SIZE
            else:
                should_merge = weight <= min(thresholds[first], thresholds[second])
            if first != second and should_merge:
                parents[second] = first
                sizes[first] += sizes[second]
                thresholds[first] = weight + MERGE_THRESHOLD / sizes[first]
    return np.array([_find_root(parents, node) for node in range(node_count)])


@compile_kernel()
def _find_root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
