"""Makes predicted classes as uncertain as they are on real scans, so that the relation scorer learns to cope."""

import torch
from torch import Tensor

from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.vocabulary.categories import CATEGORIES, CLASS_NAMES

SCENE_CONFUSION_PROBABILITY = 0.7  # of confusion with another instance of the scene, rather than with a random class
CLASS_SIMILARITY = torch.tensor(
    [
        [class_name in (*category.similar_categories, *category.subcategories) for class_name in CLASS_NAMES]
        for category in CATEGORIES.values()
    ]
).float()


def perturb_class_probabilities(probabilities: Tensor, rng: RandomGenerator) -> Tensor:
    """Takes and returns (I, C) probabilities."""
    numpy_rng = rng.spawn_numpy_generator()
    new_tensor = probabilities.new_tensor
    instance_count = len(probabilities)

    similar_class_mass = probabilities @ CLASS_SIMILARITY.to(probabilities.device)
    similar_class_mass *= new_tensor(numpy_rng.random(probabilities.shape) ** 6)
    logits = (probabilities + rng.uniform(0, 0.7) * similar_class_mass + 1e-5).log()
    logits += new_tensor(numpy_rng.normal(0, rng.uniform(0, 1.5), probabilities.shape))
    probabilities = (logits * rng.uniform(0.75, 1)).softmax(1)

    # A few instances, however well observed, are blended with an unrelated class.
    one_hot_classes = torch.eye(len(CLASS_NAMES), device=probabilities.device)
    random_classes = one_hot_classes[numpy_rng.integers(len(CLASS_NAMES), size=instance_count)]
    uses_scene_class = new_tensor(numpy_rng.random((instance_count, 1))) < SCENE_CONFUSION_PROBABILITY
    distractors = torch.where(uses_scene_class, probabilities[numpy_rng.permutation(instance_count)], random_classes)
    blend_weights = numpy_rng.uniform(0, 0.75, (instance_count, 1))
    is_blended = numpy_rng.random((instance_count, 1)) < rng.uniform(0, 0.3)
    return probabilities.lerp(distractors, new_tensor(blend_weights * is_blended))
