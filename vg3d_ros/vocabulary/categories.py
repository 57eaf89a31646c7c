"""The object categories, read from vocabulary.yaml."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import yaml

from vg3d_ros.errors import InputError


@dataclass(frozen=True)
class Category:
    """An entry of vocabulary.yaml, whose header defines the fields."""

    synonyms: list[str] = field(default_factory=list)
    subcategories: list[str] = field(default_factory=list)
    similar_categories: list[str] = field(default_factory=list)
    asset_names: list[str] = field(default_factory=list)
    length: Sequence[float] = (0.0, math.inf)


VOCABULARY_PATH = Path(__file__).with_name("vocabulary.yaml")
_ENTRIES = yaml.safe_load(VOCABULARY_PATH.read_text())
CATEGORIES = {class_name: Category(**entry) for class_name, entry in _ENTRIES.items()}
CLASS_NAMES = list(CATEGORIES)
BACKGROUND_CLASSES = CLASS_NAMES[:3]  # wall, floor and ceiling; never a query's target
FOREGROUND_CLASSES = CLASS_NAMES[len(BACKGROUND_CLASSES) :]
# The classes that a generic noun ("the object") may refer to.
PORTABLE_CLASSES = [
    *CLASS_NAMES[CLASS_NAMES.index("mug") :],
    "box",
    "bag",
    "ball",
    "stuffed animal",
    "laptop",
    "keyboard",
    "telephone",
    "plant",
]
GENERIC_NOUNS = (
    "object", "objects", "thing", "things", "item", "items", "something", "anything", "everything", "what", "whatever",
)  # fmt: skip

_PLURAL_SUFFIXES = (("s", ""), ("es", ""), ("ves", "f"), ("ies", "y"))
_CLASS_BY_SYNONYM = {synonym: name for name, category in CATEGORIES.items() for synonym in category.synonyms}
_CLASS_BY_LABEL = _CLASS_BY_SYNONYM | {name: name for name in CLASS_NAMES}


def resolve_class_name(label: str) -> str:
    """Returns the class that has `label` as its name or as a synonym, ignoring case and underscores."""
    normalized_label = " ".join(label.lower().replace("_", " ").split())
    if normalized_label not in _CLASS_BY_LABEL:
        suggestions = "".join(f'"{match}", ' for match in get_close_matches(normalized_label, _CLASS_BY_LABEL))
        raise InputError(
            f'the label "{label}" is not in vocabulary.yaml; try {suggestions}"clutter" or another that is'
        )
    return _CLASS_BY_LABEL[normalized_label]


def find_class_name(noun: str) -> str | None:
    """Returns the class that a singular or plural `noun` names, if any."""
    label = " ".join(noun.lower().replace("-", " ").split())
    forms = [label] + [
        label.removesuffix(plural) + singular for plural, singular in _PLURAL_SUFFIXES if label.endswith(plural)
    ]
    return next((_CLASS_BY_LABEL[form] for form in forms if form in _CLASS_BY_LABEL), None)


def split_known_noun(phrase: str) -> tuple[str, str]:
    """Splits "leather sofa" into an unknown modifier and a known noun. Without a known ending, it is all noun."""
    words = phrase.split()
    for index in range(len(words)):
        if find_class_name(" ".join(words[index:])):
            return " ".join(words[:index]), " ".join(words[index:])
    return "", phrase
