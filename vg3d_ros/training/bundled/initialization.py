"""The bundled network's initial parameters, for training from scratch or with added layers."""

import torch

from vg3d_ros.models.backbones.unet import UNet
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.training.bundled.parser_loss import QUERY_NAMES
from vg3d_ros.vocabulary.categories import CATEGORIES, CLASS_NAMES, PORTABLE_CLASSES

# Prior probabilities that a name in a query refers to an instance of a class.
SAME_CLASS_PRIOR = 0.95
SUBCATEGORY_PRIOR = 0.8
SIMILAR_CLASS_PRIOR = 0.12
UNRELATED_CLASS_PRIOR = 0.001
PORTABLE_CLASS_PRIOR = 0.9  # for the name "anything"
UNKNOWN_NAME_PRIOR = 0.003


def initialize_parameters(model: BundledModel) -> None:
    network = model.network
    priors = torch.tensor([_get_name_prior(name, class_name) for name in QUERY_NAMES for class_name in CLASS_NAMES])
    network.relation_scorer.name_class_logits.data.copy_(priors.logit())
    if isinstance(network.backbone, UNet):
        network.backbone.zero_init_residual_blocks()


def _get_name_prior(name: str, class_name: str) -> float:
    if name not in CATEGORIES:
        return PORTABLE_CLASS_PRIOR if name == "anything" and class_name in PORTABLE_CLASSES else UNKNOWN_NAME_PRIOR
    if class_name == name:
        return SAME_CLASS_PRIOR
    if class_name in CATEGORIES[name].subcategories:
        return SUBCATEGORY_PRIOR
    category = CATEGORIES[class_name]
    is_similar = class_name in CATEGORIES[name].similar_categories or name in category.similar_categories
    return SIMILAR_CLASS_PRIOR if is_similar or name in category.subcategories else UNRELATED_CLASS_PRIOR
