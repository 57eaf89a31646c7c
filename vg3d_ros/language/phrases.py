"""Writes a command's parts as plain English."""

from collections.abc import Sequence

from vg3d_ros.language.command import SAME_KIND, SPEAKER, Condition, Description
from vg3d_ros.language.references import PRONOUNS
from vg3d_ros.language.tags import DISTANCE_TAGS

_RELATION_PHRASES = {
    "near": "next to {}",
    "far": "far from {}",
    "closest": "closest to {}",
    "farthest": "farthest from {}",
    "carrying": "with {} on it",
    "left": "left of {}",
    "right": "right of {}",
    "front": "in front of {}",
    "opposite": "across from {}",
    "related": "relative to {}",
}
DISTANCE_PHRASES = dict(zip(DISTANCE_TAGS, ("within {} of {}", "over {} from {}", "about {} from {}"), strict=True))


def format_anchor(anchor: Description) -> str:
    if anchor is SPEAKER or anchor.noun.lower() in PRONOUNS:
        return anchor.noun
    adjectives = [condition.text for condition in anchor.conditions if not _is_relation(condition)]
    relations = [condition.text for condition in anchor.conditions if _is_relation(condition)]
    return " ".join(["the", *adjectives, anchor.noun, *relations])


def format_relation(kind: str, anchors: Sequence[Description]) -> str:
    return _RELATION_PHRASES.get(kind, f"{kind} {{}}").format(" and ".join(map(format_anchor, anchors)))


def _is_relation(condition: Condition) -> bool:
    return bool(condition.anchors) and condition.kind != SAME_KIND
