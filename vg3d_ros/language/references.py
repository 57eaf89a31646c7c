"""Resolves what a sentence refers to outside itself: the previous answer, and the names that a user gave."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from vg3d_ros.language.command import SAME_KIND, Condition, Description
from vg3d_ros.language.names import normalize_name
from vg3d_ros.result import ConstraintState, Intent, Region, Result, Status
from vg3d_ros.vocabulary.attributes import COLOR_ATTRIBUTES
from vg3d_ros.vocabulary.categories import CATEGORIES, find_class_name

NO_CONTEXT_REASON = "there is no previous answer to refer to"
_PLURAL_PRONOUNS = ("them", "they", "those", "these")
PRONOUNS = ("it", "its", "that", "this", "that one", "this one", "there", *_PLURAL_PRONOUNS)
_SUBSTITUTE_NOUNS = ("one", "ones")  # they repeat the previous noun


@dataclass(frozen=True)
class Context:
    previous: Result | None = None
    # An object id, a region, or None for a name whose object is not in the map.
    names: Mapping[str, int | Region | None] = field(default_factory=dict)

    def resolve_name(self, text: str) -> Description | None:
        name = normalize_name(text)
        if name not in self.names:
            return None
        value = self.names[name]
        if isinstance(value, Region):
            return Description(name, is_region=True)
        return Description(name, object_ids=() if value is None else (value,))

    def resolve_anchor(self, text: str) -> Description | None:
        return self.describe_previous(text) if text.lower() in PRONOUNS else self.resolve_name(text)

    def describe_previous(self, pronoun: str = "it") -> Description:
        """The pronoun stays unresolved unless the previous sentence was `found`."""
        object_ids = self._list_answer_ids() if self.previous and self.previous.status == Status.FOUND else None
        return Description(pronoun, object_ids=object_ids, needs_context=not object_ids)

    def resolve_target(self, target: Description) -> Description:
        """Replaces "it" with the previous answers, and the "one" of "the red one" with the previous noun."""
        if named := self.resolve_name(target.noun):
            return replace(named, conditions=target.conditions)
        word = target.noun.lower()
        if word not in (*PRONOUNS, *_SUBSTITUTE_NOUNS):
            return target
        previous = self.previous
        if previous is None or previous.intent != Intent.FIND:
            return replace(target, needs_context=True)

        conditions = target.conditions
        noun = _get_noun(previous)
        is_other = any(condition.kind == SAME_KIND and condition.is_negated for condition in conditions)
        is_choice = previous.status == Status.AMBIGUOUS and not is_other
        is_same = word not in _SUBSTITUTE_NOUNS or all(condition.kind == SAME_KIND for condition in conditions)
        if (is_other or is_choice) and not any(condition.kind in COLOR_ATTRIBUTES for condition in conditions):
            conditions = (*_list_colors(previous), *conditions)  # "the other one" is a blue chair too
        if is_choice or (is_same and not is_other):
            object_ids = self._list_answer_ids()
            return Description(noun or target.noun, conditions, object_ids=object_ids, needs_context=not object_ids)
        return Description(noun or target.noun, conditions, needs_context=not noun)

    def is_plural_reference(self, text: str) -> bool:
        return text.lower() in _PLURAL_PRONOUNS and len(self._list_answer_ids() or ()) > 1

    def _list_answer_ids(self) -> tuple[int, ...] | None:
        answers = self.previous.answers if self.previous else ()
        return tuple(answer.id for answer in answers if answer.id) or None


NO_CONTEXT = Context()


def _get_noun(previous: Result) -> str | None:
    """Returns the speaker's own noun if it names a class, and else the most general name of the answer's class."""
    if previous.constraints and find_class_name(previous.constraints[0].text):
        return previous.constraints[0].text
    if not previous.answers:
        return None
    label = previous.answers[0].label
    return next((name for name, category in CATEGORIES.items() if label in category.subcategories), label)


def _list_colors(previous: Result) -> list[Condition]:
    texts = [item.text.lower() for item in previous.constraints[1:] if item.state != ConstraintState.VIOLATED]
    return [Condition(text, text) for text in texts if text in COLOR_ATTRIBUTES]
