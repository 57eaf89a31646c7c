"""Box overlap and non-maximum suppression (NMS). `bounds` are (..., 2, D): the minimum and the maximum corner."""

from collections.abc import Callable
from typing import Any

import numpy as np

MIN_VOLUME = 1e-9
NMS_IOU_THRESHOLD = 0.25
NMS_CONTAINMENT_THRESHOLD = 0.6


def compute_iou(first: Any, second: Any) -> Any:
    """Returns the volume IoU of bounds that broadcast together. It takes arrays, or tensors with gradients."""
    intersection = _compute_intersection(first, second)
    return intersection / (_compute_volume(first) + _compute_volume(second) - intersection).clip(MIN_VOLUME)


def compute_pairwise_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the (A, B) IoU of (A, 2, D) and (B, 2, D) bounds."""
    return compute_iou(first[:, None], second)


def compute_containment(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the fraction of the smaller box that is inside the larger, for bounds that broadcast together."""
    smaller_volumes = np.minimum(_compute_volume(first), _compute_volume(second))
    return _compute_intersection(first, second) / smaller_volumes.clip(MIN_VOLUME)


def compute_pairwise_containment(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the (A, B) containment of (A, 2, D) and (B, 2, D) bounds."""
    return compute_containment(first[:, None], second)


def cluster_by_nms(
    order: np.ndarray, find_duplicates: Callable[[int, np.ndarray], np.ndarray], max_count: float = np.inf
) -> list[np.ndarray]:
    """Greedy NMS over the indices in `order`, which is by descending score.

    `find_duplicates(index, other_indices)` returns a mask over `other_indices`. Each returned cluster holds a kept
    index, followed by those that it suppressed.
    """
    clusters: list[np.ndarray] = []
    while len(order) and len(clusters) < max_count:
        is_member = np.append(True, find_duplicates(order[0], order[1:]))
        clusters.append(order[is_member])
        order = order[~is_member]
    return clusters


def compute_nms_mask(is_duplicate: np.ndarray) -> np.ndarray:
    """Returns the (N,) keep mask for an (N, N) boolean matrix that is sorted by descending score."""
    keep_mask = np.zeros(len(is_duplicate), bool)
    for cluster in cluster_by_nms(np.arange(len(is_duplicate)), lambda index, others: is_duplicate[index, others]):
        keep_mask[cluster[0]] = True
    return keep_mask


def compute_iou_nms_mask(bounds: np.ndarray) -> np.ndarray:
    """`bounds` are sorted by descending score."""
    return compute_nms_mask(compute_pairwise_iou(bounds, bounds) > NMS_IOU_THRESHOLD)


def compute_containment_nms_mask(bounds: np.ndarray, is_same_class: np.ndarray) -> np.ndarray:
    """Suppresses each box that is in or around a better one of its class. `is_same_class` is (N, N)."""
    return compute_nms_mask((compute_pairwise_containment(bounds, bounds) > NMS_CONTAINMENT_THRESHOLD) & is_same_class)


def _compute_volume(bounds: Any) -> Any:
    return (bounds[..., 1, :] - bounds[..., 0, :]).prod(-1)


def _compute_intersection(first: Any, second: Any) -> Any:
    low = first[..., 0, :].clip(second[..., 0, :], None)
    high = first[..., 1, :].clip(None, second[..., 1, :])
    return (high - low).clip(0).prod(-1)
