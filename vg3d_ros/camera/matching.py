"""Compares objects' image embeddings with words. Every probability is a contrast with competing words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy.special import expit

from vg3d_ros.camera import details
from vg3d_ros.camera.appearance import Appearance
from vg3d_ros.camera.encoder import ImageTextEncoder
from vg3d_ros.camera.lexicon import ATTRIBUTES, FALLBACK_CLASS, NOUNS, load_embeddings

# The cosine of two centred text embeddings. Half of the vocabulary's synonyms exceed it, and under 0.1% of other pairs.
MIN_SYNONYM_SIMILARITY = 0.6
NOUN_CACHE_SIZE = 16  # one query asks for a noun several times
_CONCEPTS = np.array([noun.concept for noun in NOUNS])
_CONCEPT_STARTS = np.flatnonzero(np.append(True, _CONCEPTS[1:] != _CONCEPTS[:-1]))
_CLASS_NAMES = np.array([noun.class_name for noun in NOUNS])
_LENGTH_RANGES = np.array([noun.length for noun in NOUNS])


class AppearanceMatcher:
    """Implements ImageEvidence. Results are NaN for an object without a view."""

    def __init__(self, appearance: Appearance, lengths: Mapping[int, float], encoder: ImageTextEncoder) -> None:
        """`lengths` has the longest side in metres of each object of the map, by id."""
        ids = [object_id for object_id in lengths if object_id in appearance.views]
        self._encoder = encoder
        self._lexicon = load_embeddings()
        self._rows = {object_id: row for row, object_id in enumerate(ids)}
        self._is_current = np.array([object_id in appearance.current_ids for object_id in ids], bool)
        # The mean is not normalised, so views that disagree give flatter probabilities.
        means = [np.mean([view.embedding for view in appearance.views[object_id]], axis=0) for object_id in ids]
        self._features = self._encoder.logit_scale * np.reshape(means, (len(ids), self._lexicon.nouns.shape[1]))
        self._noun_logits = self._features @ self._lexicon.nouns.T
        object_lengths = np.array([lengths[object_id] for object_id in ids])[:, None]
        self._is_plausible = (object_lengths >= _LENGTH_RANGES[:, 0]) & (object_lengths <= _LENGTH_RANGES[:, 1])
        self._get_noun_probabilities = lru_cache(NOUN_CACHE_SIZE)(self._compute_noun_probabilities)

    def match_noun(self, noun: str, object_ids: Sequence[int]) -> np.ndarray | None:
        if not details.may_name_object(noun):
            return None
        return self._select_rows(self._get_noun_probabilities(noun), object_ids)

    def is_compound_noun(self, phrase: str) -> bool:
        return details.is_compound_noun(phrase)

    def match_attribute(self, detail: str, noun: str, object_ids: Sequence[int]) -> np.ndarray | None:
        indices = details.parse_attributes(detail)
        if not indices:
            return None
        noun_embedding = self._embed_phrase(noun)
        probabilities = np.ones(len(self._rows))
        for index in indices:
            group_indices = [other for other, item in enumerate(ATTRIBUTES) if item.group == ATTRIBUTES[index].group]
            column = group_indices.index(index)
            embeddings = noun_embedding + self._lexicon.attributes[group_indices]
            embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
            logits = self._features @ embeddings.T
            probabilities *= expit(logits[:, column] - np.delete(logits, column, 1).max(1))
            if ATTRIBUTES[index].is_state:  # it may have changed since an earlier map's view
                probabilities[~self._is_current] = np.nan
        return self._select_rows(probabilities, object_ids)

    def is_visual(self, detail: str) -> bool:
        return details.may_be_visual(detail)

    def is_state(self, detail: str) -> bool:
        return any(ATTRIBUTES[index].is_state for index in details.parse_attributes(detail))

    def score_phrase(self, phrase: str, object_ids: Sequence[int]) -> np.ndarray:
        logits = self._features @ self._embed_phrase(phrase)
        return self._select_rows(logits - logits.max(initial=-np.inf), object_ids)

    def fuse_class_probabilities(
        self, probabilities: np.ndarray, class_names: Sequence[str], object_ids: Sequence[int]
    ) -> np.ndarray:
        """Multiplies the cloud's (K, C) `probabilities` by the images'.

        Each is first averaged with the uniform distribution, so that neither can overrule the other alone.
        """
        logits = np.where(self._is_plausible, self._noun_logits, -np.inf)
        noun_probabilities = np.exp(logits - _compute_log_partition(logits)[:, None])
        # A class counts by its likeliest noun, so the many nouns without a class add up to no evidence.
        image_probabilities = np.column_stack(
            [noun_probabilities[:, _select_class_nouns(name)].max(1) for name in class_names]
        )
        image_probabilities += (1 - image_probabilities.sum(1, keepdims=True)).clip(0) / len(class_names)
        image_probabilities = self._select_rows(image_probabilities, object_ids)
        fused = (probabilities + 1 / len(class_names)) * (image_probabilities + 1 / len(class_names))
        return np.where(np.isnan(fused), probabilities, fused / fused.sum(1, keepdims=True))

    def _compute_noun_probabilities(self, noun: str) -> np.ndarray:
        """A noun's synonyms in the lexicon are not its competitors, and give its plausible size."""
        embedding = self._embed_phrase(noun)
        is_synonym = self._lexicon.compute_similarities(embedding) >= MIN_SYNONYM_SIMILARITY
        competing_logits = np.where(is_synonym, -np.inf, self._noun_logits)
        probabilities = expit(self._features @ embedding - _compute_log_partition(competing_logits))
        return probabilities * self._is_plausible[:, is_synonym].any(1) if is_synonym.any() else probabilities

    def _embed_phrase(self, phrase: str) -> np.ndarray:
        index = details.find_noun_index(phrase)
        if index is None:
            return self._encoder.embed_phrase(details.normalize_phrase(phrase))
        return self._lexicon.nouns[index]

    def _select_rows(self, values: np.ndarray, object_ids: Sequence[int]) -> np.ndarray:
        padded = np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])
        return padded[[self._rows.get(object_id, -1) for object_id in object_ids]]


def _compute_log_partition(noun_logits: np.ndarray) -> np.ndarray:
    """Returns the (N,) logarithm of the softmax's denominator, in which a class's synonyms count once."""
    return np.logaddexp.reduce(np.maximum.reduceat(noun_logits, _CONCEPT_STARTS, 1), 1)


def _select_class_nouns(class_name: str) -> np.ndarray:
    """A class that only fine-tuned weights have looks like one of the nouns without a class."""
    return np.isin(_CLASS_NAMES, class_name if class_name in _CLASS_NAMES else FALLBACK_CLASS)
