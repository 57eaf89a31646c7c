"""The words that a view is contrasted with, and their precomputed text embeddings."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import yaml
from safetensors.numpy import load_file

from vg3d_ros.vocabulary.categories import CATEGORIES, CLASS_NAMES

EMBEDDINGS_PATH = Path(__file__).with_name("lexicon.safetensors")
FALLBACK_CLASS = "clutter"
NO_CLASS = ""
_ENTRIES = yaml.safe_load(Path(__file__).with_name("lexicon.yaml").read_text())
NON_OBJECT_NOUNS = frozenset(_ENTRIES["non_objects"])


@dataclass(frozen=True)
class Noun:
    text: str
    concept: str  # shared by synonyms
    class_name: str  # NO_CLASS if the noun is no evidence for any class
    length: Sequence[float] = (0.0, math.inf)  # the plausible range of the longest side in metres


@dataclass(frozen=True)
class Attribute:
    text: str
    group: str
    synonyms: Sequence[str]
    is_state: bool


@dataclass(frozen=True, eq=False)
class LexiconEmbeddings:
    nouns: np.ndarray  # (len(NOUNS), D)
    attributes: np.ndarray  # (len(ATTRIBUTES), D) offsets from a noun's embedding

    def compute_similarities(self, embedding: np.ndarray) -> np.ndarray:
        """Returns the cosine with each noun, without the large component that all text embeddings share."""
        mean, centered_nouns = self._centered_nouns
        return centered_nouns @ (embedding - mean) / np.linalg.norm(embedding - mean)

    @cached_property
    def _centered_nouns(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self.nouns.mean(0)
        return mean, (self.nouns - mean) / np.linalg.norm(self.nouns - mean, axis=1, keepdims=True)


def _list_nouns() -> list[Noun]:
    """A concept's nouns are adjacent."""
    nouns = {text: Noun(text, text, NO_CLASS) for text in _ENTRIES["backgrounds"]}
    for class_name in CLASS_NAMES:
        category = CATEGORIES[class_name]
        if class_name != FALLBACK_CLASS:
            texts = (class_name, *category.synonyms)
            nouns |= {text: Noun(text, class_name, class_name, category.length) for text in texts}
    for group in _ENTRIES["nouns"]:
        for entry in group["names"]:
            text, class_name = next(iter(entry.items())) if isinstance(entry, dict) else (entry, FALLBACK_CLASS)
            nouns.setdefault(text, Noun(text, text, class_name, group["length"]))
    return sorted(nouns.values(), key=lambda noun: noun.concept)


NOUNS = _list_nouns()
NOUN_INDICES: Mapping[str, int] = {noun.text: index for index, noun in enumerate(NOUNS)}
ATTRIBUTES = [
    Attribute(text, group, synonyms, group in _ENTRIES["state_groups"])
    for group, members in _ENTRIES["attributes"].items()
    for text, synonyms in members.items()
]


def compute_attribute_offset(attribute: Attribute, embed_phrase: Callable[[str], np.ndarray]) -> np.ndarray:
    nouns = _ENTRIES["carrier_nouns"]
    return np.mean([embed_phrase(f"{attribute.text} {noun}") - embed_phrase(noun) for noun in nouns], axis=0)


@cache
def load_embeddings() -> LexiconEmbeddings:
    """The file is keyed by text, so a word without an embedding raises a KeyError that names it."""
    tensors = load_file(EMBEDDINGS_PATH)
    nouns = [tensors[f"noun/{noun.text}"] for noun in NOUNS]
    attributes = [tensors[f"attribute/{attribute.text}"] for attribute in ATTRIBUTES]
    return LexiconEmbeddings(np.array(nouns, np.float32), np.array(attributes, np.float32))
