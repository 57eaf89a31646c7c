"""Builds the relation scorer's input from a command, for sentences that the query parser would misread."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vg3d_ros.language.command import SAME_KIND, UNKNOWN_KIND, Condition, Description
from vg3d_ros.language.tags import DISTANCE_TAGS
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.query_parser import EXTRA_NAMES, ParsedQuery
from vg3d_ros.models.bundled.relation_scorer import MAX_CLAUSE_COUNT
from vg3d_ros.vocabulary.categories import GENERIC_NOUNS, find_class_name

TRUE_LOGIT = 6.0
FALSE_LOGIT = -12.0
_RELATION_BY_KIND = {"opposite": "facing"}


def is_rankable(condition: Condition) -> bool:
    """Whether the relation scorer was trained on such conditions."""
    if condition.is_negated or condition.rank > 1 or any(anchor.is_reference for anchor in condition.anchors):
        return False
    return condition.kind not in (*DISTANCE_TAGS, UNKNOWN_KIND, SAME_KIND, "related")


def list_noun_classes(description: Description, classes: Sequence[str]) -> list[str]:
    """Returns those of `classes` that the noun stands for."""
    noun = description.noun.lower()
    names = description.class_names or (noun if noun in classes else find_class_name(noun) or noun,)
    return [name for name in names if name in classes]


def build_structured_query(target: Description, parsed: ParsedQuery, config: BundledConfig) -> ParsedQuery:
    """Replaces the tags of `parsed`, with one position for the target and one for each rankable anchor."""
    attributes = config.query_parser.attributes
    relations = config.query_parser.relations
    names = [*config.classes, *EXTRA_NAMES]
    position_count = 1 + MAX_CLAUSE_COUNT
    name_logits = np.full((position_count, len(names)), FALSE_LOGIT)
    relation_logits = np.full((position_count, len(relations)), FALSE_LOGIT)
    attribute_logits = np.full(len(attributes), FALSE_LOGIT)

    fallback_name = "anything" if target.noun.lower() in GENERIC_NOUNS else "unknown"
    name_logits[0, [names.index(name) for name in list_noun_classes(target, config.classes) or [fallback_name]]] = 0
    position = 1
    for condition in filter(is_rankable, target.conditions):
        if condition.kind in attributes:
            attribute_logits[attributes.index(condition.kind)] = TRUE_LOGIT
        relation = _RELATION_BY_KIND.get(condition.kind, condition.kind)
        for anchor in condition.anchors:
            anchor_classes = list_noun_classes(anchor, config.classes[config.background_class_count :])
            if anchor_classes and relation in relations and position < position_count:
                name_logits[position, names.index(anchor_classes[0])] = 0
                relation_logits[position, relations.index(relation)] = 0
                position += 1

    positions = np.arange(position_count)
    new_tensor = parsed.name_logits.new_tensor
    return replace(
        parsed,
        attribute_logits=new_tensor(attribute_logits)[None],
        target_logits=new_tensor(np.where(positions == 0, TRUE_LOGIT, FALSE_LOGIT))[None],
        anchor_logits=new_tensor(np.where((positions > 0) & (positions < position), TRUE_LOGIT, FALSE_LOGIT))[None],
        name_logits=new_tensor(name_logits)[None],
        relation_logits=new_tensor(relation_logits)[None],
    )
