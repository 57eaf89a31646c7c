"""Judges nouns and details that the cloud cannot, by what camera frames show.

The thresholds are on the image model's own probabilities, and were not fitted to labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vg3d_ros.language.command import UNKNOWN_KIND, Condition, Description
from vg3d_ros.language.states import SATISFIED, build_states
from vg3d_ros.models.base import ImageEvidence
from vg3d_ros.models.bundled.verification.objects import MIN_POSSIBLE_CONFIDENCE, NounMatch, ObjectTable
from vg3d_ros.vocabulary.attributes import COLOR_ATTRIBUTES

MIN_NOUN_PROBABILITY = 0.5  # likelier than the lexicon's other nouns together
MIN_ATTRIBUTE_PROBABILITY = 0.75  # three times as likely as the best other of its group
MAX_VIOLATED_PROBABILITY = 0.02
# A state holds only if its opposite is violated. The image model rates most things "empty", even full ones.
MIN_STATE_PROBABILITY = 1 - MAX_VIOLATED_PROBABILITY
UNSEEN_NOUN_PROBABILITY = 1 / 400  # as for any one of the lexicon's nouns
UNSEEN_ATTRIBUTE_PROBABILITY = 0.1
MIN_RANKED_PROBABILITY = 1e-6
PART_RELATIONS = ("carrying", "related")  # whose anchor may be a part or a print: "the mug with a cat on it"


@dataclass(frozen=True, eq=False)
class ImageVerifier:
    evidence: ImageEvidence
    objects: ObjectTable
    object_ids: Sequence[int]  # of each instance

    def match_noun(self, description: Description, class_match: NounMatch | None) -> NounMatch | None:
        """Returns `class_match`, unless the noun is unknown or the end of a compound such as "pool table"."""
        noun = self._get_compound_noun(description)
        if noun == description.noun and class_match is not None:
            return class_match
        probabilities = self.evidence.match_noun(noun, self.object_ids)
        if probabilities is None:
            return class_match
        is_spurious = self.objects.confidences < MIN_POSSIBLE_CONFIDENCE
        states = build_states(
            (probabilities >= MIN_NOUN_PROBABILITY) & ~is_spurious,
            (probabilities < MAX_VIOLATED_PROBABILITY) | is_spurious,
        )
        return NounMatch(states, np.nan_to_num(probabilities, nan=UNSEEN_NOUN_PROBABILITY), is_from_images=True)

    def check_detail(self, description: Description, condition: Condition, noun_states: np.ndarray) -> np.ndarray:
        """Returns the (I,) states of a condition of UNKNOWN_KIND, before its negation."""
        if condition is self._find_compound_modifier(description):
            return noun_states
        probabilities = self._match_attribute(description, condition)
        if probabilities is None:
            return build_states(np.zeros(len(noun_states), bool))
        is_state = self.evidence.is_state(_get_detail(condition))
        min_probability = MIN_STATE_PROBABILITY if is_state else MIN_ATTRIBUTE_PROBABILITY
        return build_states(probabilities >= min_probability, probabilities < MAX_VIOLATED_PROBABILITY)

    def score_noun(self, description: Description, match: NounMatch) -> np.ndarray:
        """Returns (I,) logits that rank the instances by a noun that only images know."""
        if (match.states == SATISFIED).any():
            return np.log(match.probabilities * self.objects.confidences + MIN_RANKED_PROBABILITY)
        # The contrast would favour the views that resemble no noun at all.
        log_confidences = np.log(self.objects.confidences + MIN_RANKED_PROBABILITY)
        return self._score_phrase(self._get_compound_noun(description)) + log_confidences

    def score_details(self, description: Description) -> np.ndarray:
        """Returns (I,) log likelihoods for the ranking. Details that cannot be verified count too."""
        scores = np.zeros(len(self.object_ids))
        compound = self._find_compound_modifier(description)
        adjectives = []
        parts = []
        has_free_detail = False
        for condition in description.conditions:
            probabilities = None if condition is compound else self._match_attribute(description, condition)
            if probabilities is not None:
                probabilities = 1 - probabilities if condition.is_negated else probabilities
                probabilities = np.nan_to_num(probabilities, nan=UNSEEN_ATTRIBUTE_PROBABILITY)
                scores += np.log(probabilities.clip(MAX_VIOLATED_PROBABILITY, MIN_ATTRIBUTE_PROBABILITY))
            if condition.is_negated or not self.evidence.is_visual(condition.text):
                continue
            if condition.kind in PART_RELATIONS and self._is_part(condition.anchors[0]):
                anchor = condition.anchors[0]
                parts += ["with", *(item.text for item in anchor.conditions if not item.anchors), anchor.noun]
            elif condition.kind in (UNKNOWN_KIND, *COLOR_ATTRIBUTES) and not condition.anchors:
                adjectives.append(condition.text)
                has_free_detail |= (
                    condition.kind == UNKNOWN_KIND and probabilities is None and condition is not compound
                )
        # A condition is unverifiable here, so the noise in these scores cannot turn a tie into `found`.
        if has_free_detail or parts:
            phrase = " ".join([*adjectives, _get_noun(description), *parts])
            scores += self._score_phrase(phrase)
        return scores

    def _score_phrase(self, phrase: str) -> np.ndarray:
        return np.nan_to_num(self.evidence.score_phrase(phrase, self.object_ids), nan=np.log(UNSEEN_NOUN_PROBABILITY))

    def _get_compound_noun(self, description: Description) -> str:
        modifier = self._find_compound_modifier(description)
        return f"{modifier.text} {description.noun}" if modifier else description.noun

    def _is_part(self, anchor: Description) -> bool:
        """Whether the anchor is no object of the map."""
        if anchor.is_reference or anchor.needs_context or self.objects.match_noun(anchor) is not None:
            return False
        match = self.match_noun(anchor, None)
        return match is not None and not (match.probabilities >= MIN_NOUN_PROBABILITY).any()

    def _match_attribute(self, description: Description, condition: Condition) -> np.ndarray | None:
        if condition.kind != UNKNOWN_KIND or condition.anchors:
            return None
        return self.evidence.match_attribute(_get_detail(condition), _get_noun(description), self.object_ids)

    def _find_compound_modifier(self, description: Description) -> Condition | None:
        for condition in description.conditions:
            is_modifier = condition.kind == UNKNOWN_KIND and not condition.is_negated and not description.is_reference
            if is_modifier and self.evidence.is_compound_noun(f"{condition.text} {description.noun}"):
                return condition
        return None


def _get_detail(condition: Condition) -> str:
    return condition.text.removeprefix("not ") if condition.is_negated else condition.text


def _get_noun(description: Description) -> str:
    """A pronoun, a user-given name or a purpose says nothing of the appearance."""
    return "object" if description.is_reference or description.class_names else description.noun
