"""The paper's Hungarian matching of predicted and true instances, for training."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from vg3d_ros.models.concretenet.decoding import compute_initial_assignment
from vg3d_ros.models.concretenet.losses import PointLabels
from vg3d_ros.models.concretenet.segmenter import InstancePredictions

OTHER_SAMPLE_COST = 100.0
MIN_SUPERVISED_IOU = 0.25


@dataclass(frozen=True)
class Matches:
    predicted_indices: np.ndarray  # ascending
    true_indices: np.ndarray
    is_supervised: np.ndarray  # whether the pair counts in the mask loss


def match_instances(
    instances: InstancePredictions,
    point_classes: np.ndarray,
    background_class_count: int,
    labels: PointLabels,
    point_batch_indices: np.ndarray,
) -> Matches:
    """The cost is the centres' distance, plus 1 if the classes differ. `point_classes` are the predicted ones."""
    masks = instances.masks.compute_probabilities(len(point_classes)).cpu().numpy()
    assignment = compute_initial_assignment(masks, point_classes, background_class_count)
    true_ids = labels.instance_ids.cpu().numpy()
    unique_ids, first_points = np.unique(true_ids, return_index=True)
    first_points = first_points[unique_ids >= 0]
    true_classes = labels.classes.cpu().numpy()[first_points]

    is_other_class = (assignment.classes[:, None] != true_classes) | (true_classes < 0)
    is_other_sample = instances.batch_indices.cpu().numpy()[:, None] != point_batch_indices[first_points]
    costs = cdist(instances.centers.cpu().numpy(), labels.centroids.cpu().numpy())
    costs += is_other_class + OTHER_SAMPLE_COST * is_other_sample
    predicted_indices, true_indices = linear_sum_assignment(costs)
    is_same_sample = costs[predicted_indices, true_indices] < OTHER_SAMPLE_COST
    predicted_indices = predicted_indices[is_same_sample]
    true_indices = true_indices[is_same_sample]

    predicted_masks = assignment.instance_ids == predicted_indices[:, None]
    true_masks = true_ids == true_indices[:, None]
    has_class = true_classes[true_indices] >= 0
    has_overlap = (predicted_masks & true_masks).sum(1) > MIN_SUPERVISED_IOU * (predicted_masks | true_masks).sum(1)
    is_supervised = has_class & has_overlap
    return Matches(predicted_indices, true_indices, is_supervised if is_supervised.any() else has_class)
