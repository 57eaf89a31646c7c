"""From overlapping soft masks to disjoint instances: Otsu's thresholds, point assignment and three filters."""

from dataclasses import dataclass

import numpy as np

from vg3d_ros.jit import compile_kernel
from vg3d_ros.models.concretenet.segmenter import InstancePredictions

MIN_CONFIDENCE = 0.1
HISTOGRAM_BIN_COUNT = 100


@dataclass(frozen=True)
class InstanceLabels:
    instance_ids: np.ndarray  # (N,) each point's position in `kept_indices`, or -1
    kept_indices: np.ndarray  # the predicted instances that passed the filters; the next two follow this order
    classes: np.ndarray
    confidences: np.ndarray


@dataclass(frozen=True)
class InitialAssignment:
    thresholds: np.ndarray  # (I,)
    mask_sums: np.ndarray  # (I,) of each mask's probabilities above its threshold
    instance_ids: np.ndarray  # (N,)
    probabilities: np.ndarray  # (N,) in the assigned instance's mask
    classes: np.ndarray  # (I,), or -1


def decode_instances(
    instances: InstancePredictions | None,
    class_probabilities: np.ndarray,
    background_class_count: int,
    min_point_count: int,
    superpoints: np.ndarray | None = None,
) -> InstanceLabels:
    point_count = len(class_probabilities)
    if instances is None:
        return InstanceLabels(np.full(point_count, -1), np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    masks = instances.masks.compute_probabilities(point_count).cpu().numpy()
    return decode_masks(masks, class_probabilities, background_class_count, min_point_count, superpoints)


def decode_masks(
    masks: np.ndarray,
    class_probabilities: np.ndarray,
    background_class_count: int,
    min_point_count: int,
    superpoints: np.ndarray | None = None,
) -> InstanceLabels:
    """Takes (I, N) mask probabilities, which are overwritten, and (N, C) class probabilities."""
    instance_count = len(masks)
    point_classes = class_probabilities.argmax(1)

    def sum_by_instance(instance_ids: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(instance_ids + 1, values, instance_count + 1)[1:]

    initial = compute_initial_assignment(masks, point_classes, background_class_count)
    assigned_sums = np.floor(sum_by_instance(initial.instance_ids, initial.probabilities))
    coverages = np.minimum(1, assigned_sums / (initial.mask_sums + 1e-6)).astype(np.float32)

    # Each filter is followed by a new assignment among the remaining instances.
    kept_indices = np.arange(instance_count)
    instance_ids, _ = _assign_points(masks, initial.thresholds, coverages, kept_indices)
    kept_indices = kept_indices[sum_by_instance(instance_ids) > min_point_count]

    instance_ids, scores = _assign_points(masks, initial.thresholds, coverages, kept_indices)
    class_agreements = class_probabilities[np.arange(len(instance_ids)), initial.classes[instance_ids]]
    products = sum_by_instance(instance_ids, np.sqrt(scores)) * sum_by_instance(instance_ids, class_agreements)
    confidences = np.sqrt(products) / (sum_by_instance(instance_ids) + 1e-6) * (initial.classes >= 0)
    kept_indices = kept_indices[confidences[kept_indices] > MIN_CONFIDENCE]

    instance_ids, _ = _assign_points(masks, initial.thresholds, coverages, kept_indices)
    if superpoints is not None:
        instance_ids = _vote_in_superpoints(instance_ids, superpoints, instance_count)
    classes = _vote_for_classes(instance_ids, point_classes, background_class_count, instance_count)
    kept_indices = kept_indices[classes[kept_indices] >= 0]
    is_assigned = (instance_ids >= 0) & (classes[instance_ids] >= 0)
    instance_ids = np.where(is_assigned, np.searchsorted(kept_indices, instance_ids), -1)
    return InstanceLabels(instance_ids, kept_indices, classes[kept_indices], confidences[kept_indices])


def compute_initial_assignment(
    masks: np.ndarray, point_classes: np.ndarray, background_class_count: int
) -> InitialAssignment:
    """Zeroes the (I, N) mask probabilities below their thresholds, in place."""
    thresholds = compute_otsu_thresholds(masks)
    mask_sums = _apply_thresholds(masks, thresholds)
    instance_ids, probabilities = _assign_points(
        masks, thresholds, np.ones(len(masks), np.float32), np.arange(len(masks))
    )
    classes = _vote_for_classes(instance_ids, point_classes, background_class_count, len(masks))
    return InitialAssignment(thresholds, mask_sums, instance_ids, probabilities, classes)


def compute_otsu_thresholds(masks: np.ndarray) -> np.ndarray:
    histograms = _compute_histograms(masks).astype(np.float64)
    low_counts = histograms.cumsum(1)
    low_sums = (histograms * np.arange(HISTOGRAM_BIN_COUNT)).cumsum(1)
    high_counts = low_counts[:, -1:] - low_counts
    high_sums = low_sums[:, -1:] - low_sums
    variances = low_counts * high_counts * (high_sums / high_counts.clip(1) - low_sums / low_counts.clip(1)) ** 2
    return (np.where(variances.any(1), variances.argmax(1) + 1, 0) / HISTOGRAM_BIN_COUNT).astype(np.float32)


@compile_kernel()
def _compute_histograms(masks: np.ndarray) -> np.ndarray:
    counts = np.zeros(HISTOGRAM_BIN_COUNT * len(masks) + 1, np.int64)
    for instance, mask in enumerate(masks):
        first_bin_count = 0  # most values; counting them in a register avoids a chain of stores
        for value in mask:
            if value < np.float32(0.009):
                first_bin_count += 1
            else:  # 1.0 overflows into the next instance's first bin, as it did for the released weights
                counts[HISTOGRAM_BIN_COUNT * instance + int(value * np.float32(HISTOGRAM_BIN_COUNT))] += 1
        counts[HISTOGRAM_BIN_COUNT * instance] += first_bin_count
    return counts[:-1].reshape(-1, HISTOGRAM_BIN_COUNT)


@compile_kernel(fastmath=True)
def _apply_thresholds(masks: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Zeroes the values below each threshold, and returns each mask's sum."""
    sums = np.zeros(len(masks))
    for instance in range(len(masks)):
        mask = masks[instance]
        threshold = thresholds[instance]
        total = 0.0
        for point in range(len(mask)):
            mask[point] = mask[point] if mask[point] >= threshold else np.float32(0)
            total += mask[point]
        sums[instance] = total
    return sums


@compile_kernel()
def _assign_points(
    masks: np.ndarray, thresholds: np.ndarray, coverages: np.ndarray, instance_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each point's instance with the highest coverage times probability, and that score.

    A point whose score is below the lowest scaled threshold gets -1.
    """
    instance_ids = np.full(masks.shape[1], -1)
    best_scores = np.zeros(masks.shape[1], np.float32)
    min_score = np.inf
    for instance in instance_indices:
        mask = masks[instance]
        coverage = coverages[instance]
        if coverage * thresholds[instance] > 0:
            min_score = min(min_score, coverage * thresholds[instance])
        for point in range(len(mask)):
            score = coverage * mask[point]
            instance_ids[point] = instance if score > best_scores[point] else instance_ids[point]
            best_scores[point] = max(score, best_scores[point])
    return np.where(best_scores >= min_score, instance_ids, -1), best_scores


def _vote_for_classes(
    instance_ids: np.ndarray, point_classes: np.ndarray, background_class_count: int, instance_count: int
) -> np.ndarray:
    """Returns the most frequent class among each instance's foreground points, or -1."""
    is_voter = (instance_ids >= 0) & (point_classes >= background_class_count)
    class_count = point_classes.max() + 1
    flat_votes = np.bincount(
        instance_ids[is_voter] * class_count + point_classes[is_voter], minlength=instance_count * class_count
    )
    votes = flat_votes.reshape(instance_count, class_count)
    return np.where(votes.any(1), votes.argmax(1), -1)


def _vote_in_superpoints(instance_ids: np.ndarray, superpoints: np.ndarray, instance_count: int) -> np.ndarray:
    superpoint_indices = np.unique(superpoints, return_inverse=True)[1]
    votes = np.zeros((superpoint_indices.max() + 1, instance_count + 1), np.int64)
    np.add.at(votes, (superpoint_indices, instance_ids), 1)  # -1 is the last column, so it loses ties
    winners = votes.argmax(1)
    return np.where(winners == instance_count, -1, winners)[superpoint_indices]
