"""Assembles a sentence's tagged spans into a command. A span that fits nowhere becomes an unverifiable condition."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from vg3d_ros.language import phrases, quantities
from vg3d_ros.language.command import SAME_KIND, SPEAKER, UNKNOWN_KIND, Command, Condition, Description, Quantifier
from vg3d_ros.language.coverage import add_untagged_modifiers
from vg3d_ros.language.names import normalize_name
from vg3d_ros.language.references import NO_CONTEXT, PRONOUNS, Context
from vg3d_ros.language.tags import (
    ATTRIBUTE_TAGS,
    DISTANCE_TAGS,
    NESTED_RELATION_TAGS,
    REFERENCE_TAGS,
    RELATION_TAGS,
    SUPERLATIVE_TAGS,
    Span,
    TaggedSentence,
)
from vg3d_ros.result import Intent
from vg3d_ros.vocabulary.categories import split_known_noun
from vg3d_ros.vocabulary.purposes import find_purpose_classes, is_purpose

_INTENTS = {"avoid": Intent.AVOID, "cancel": Intent.CANCEL, "none": Intent.NONE}
_QUANTIFIERS: dict[str, Quantifier] = {"any": "any", "all": "all"}
_SPEAKER_WORDS = ("me", "you", "us", "myself", "yourself", "here", "robot")
# Relations to the speaker, a wall or the floor, which are attributes because those are not instances.
_ATTRIBUTE_BY_RELATION = {
    ("closest", "me"): "nearest me",
    ("farthest", "me"): "farthest from me",
    ("left", "me"): "my left",
    ("right", "me"): "my right",
    ("front", "me"): "ahead of me",
    ("behind", "me"): "behind me",
    ("near", "wall"): "by wall",
    ("on", "wall"): "on wall",
    ("on", "floor"): "on floor",
}
_SUPERLATIVE_BY_WORD = {
    "closest": "nearest me",
    "nearest": "nearest me",
    "farthest": "farthest from me",
    "furthest": "farthest from me",
}
_FILLER_WORDS = ("no", "nope", "yes", "the", "please", "um", "uh", "oh", "i", "mean", "meant")
_SUPERLATIVE_COMPLETIONS = {
    "nearest me": ("nearest me", "closest"),
    "farthest from me": ("farthest from me", "farthest"),
}


def build_command(sentence: TaggedSentence, context: Context = NO_CONTEXT) -> Command:
    intent = _INTENTS.get(sentence.label, Intent.FIND)
    if intent in (Intent.CANCEL, Intent.NONE):
        return Command(intent)
    if sentence.label == "foreign":
        return Command(intent, Description(sentence.text, (Condition(UNKNOWN_KIND, "in another language"),)))
    sentence = add_untagged_modifiers(sentence)
    builder = _CommandBuilder(sentence, context)
    for index, span in enumerate(sentence.spans):
        builder.add_span(span, _is_anchor_modifier(sentence, index))
    return builder.build_command(intent)


@dataclass
class _CommandBuilder:
    sentence: TaggedSentence
    context: Context
    noun: str | None = None
    conditions: list[Condition] = field(default_factory=list)
    count: int | None = None
    destination: str | None = None
    # Spans that wait for the condition that they modify.
    negation: Span | None = None
    rank: Span | None = None
    distance: Span | None = None
    anchor_modifiers: list[Condition] = field(default_factory=list)

    def add_span(self, span: Span, modifies_anchor: bool) -> None:
        text = self.sentence.get_text(span)
        if modifies_anchor:
            self.anchor_modifiers.append(self._create_attribute(span.tag, text))
        elif span.tag == "target":
            self._add_target(text)
        elif span.tag == "destination":
            self.destination = self.destination or text
        elif span.tag == "skipped":
            self.negation = None
            if text.lower() not in PRONOUNS:  # a later pronoun may mean this object
                self.context = replace(self.context, previous=None)
        elif span.tag == "room":
            self._add_relation("in", self.context.resolve_name(text) or Description(text))
        elif span.tag == "count" and (count := quantities.parse_number(text)) and count % 1 == 0:
            self.count = int(count)
        elif span.tag == "not" and not self.negation:
            self.negation = span
        elif span.tag == "rank" and not self.rank:
            self.rank = span
        elif span.tag in DISTANCE_TAGS and not self.distance:
            self.distance = span
        elif span.tag in RELATION_TAGS:
            self._add_relation(span.tag, self._create_anchor(text))
        elif span.tag in NESTED_RELATION_TAGS:
            self._add_nested_relation(span.tag.removeprefix("nested "), self._create_anchor(text))
        else:
            self._add_condition(self._create_attribute(span.tag, text))

    def build_command(self, intent: Intent) -> Command:
        if self.distance:  # "two metres away", or after its anchor
            has_anchor = self.conditions and self.conditions[-1].kind in ("near", "far")
            self._add_distance(self.distance, self.conditions.pop().anchors[0] if has_anchor else SPEAKER)
        unattached = [
            Condition(UNKNOWN_KIND, self.sentence.get_text(span)) for span in (self.negation, self.rank) if span
        ]
        conditions = [_complete_between(condition) for condition in self.conditions if not _is_trivial(condition)]
        text = normalize_name(self.sentence.text) or self.sentence.text
        noun = self.noun or ("one" if _is_elliptical(self.sentence) else text)
        target = Description(noun, (*conditions, *unattached), find_purpose_classes(noun))
        count = self.count if self.count and self.count > 1 else None
        quantifier = _QUANTIFIERS.get(self.sentence.label, "any" if target.class_names else "one")
        return Command(
            intent=intent,
            target=self.context.resolve_target(target),
            quantifier="all" if count or self.context.is_plural_reference(noun) else quantifier,
            count=count,
            destination=self.destination,
            has_other_objects=any(span.tag in ("destination", "skipped", "part") for span in self.sentence.spans),
        )

    def _add_target(self, text: str) -> None:
        is_one_noun = self.context.resolve_name(text) or is_purpose(text)
        modifier, noun = ("", text) if is_one_noun else split_known_noun(text)
        if self.noun is None:
            self.noun = noun
        elif noun.lower() != self.noun.lower():
            modifier = text
        if modifier:
            self.conditions.append(Condition(UNKNOWN_KIND, modifier))

    def _create_anchor(self, text: str) -> Description:
        modifiers, self.anchor_modifiers = self.anchor_modifiers, []
        if text.lower() in _SPEAKER_WORDS:
            return SPEAKER
        if reference := self.context.resolve_anchor(text):
            return replace(reference, conditions=tuple(modifiers))
        modifier, noun = split_known_noun(text)
        return Description(noun, (*modifiers, *([Condition(UNKNOWN_KIND, modifier)] if modifier else [])))

    def _create_attribute(self, tag: str, text: str) -> Condition:
        """An attribute's span that holds a rank or a negation was tagged wrongly, and would lose that word."""
        if tag in REFERENCE_TAGS:
            return Condition(SAME_KIND, text, (self.context.describe_previous(),), is_negated=tag == "other")
        tag = _SUPERLATIVE_BY_WORD.get(text.lower(), tag)
        words = text.lower().split()
        has_modifier = "not" in words or any((quantities.parse_ordinal(word) or 1) > 1 for word in words)
        return Condition(tag if tag in ATTRIBUTE_TAGS and not has_modifier else UNKNOWN_KIND, text)

    def _add_relation(self, kind: str, anchor: Description) -> None:
        if self.distance:
            self._add_distance(self.distance, anchor)
            if kind in ("near", "far"):
                return
        previous = self.conditions[-1] if self.conditions else None
        if kind == "between" and previous and previous.kind == kind and len(previous.anchors) == 1:
            text = f"{previous.text} and {phrases.format_anchor(anchor)}"
            self.conditions[-1] = replace(previous, text=text, anchors=(*previous.anchors, anchor))
            return
        text = phrases.format_relation(kind, [anchor])
        attribute = None if anchor.conditions else _ATTRIBUTE_BY_RELATION.get((kind, anchor.noun.lower()))
        self._add_condition(Condition(attribute, text) if attribute else Condition(kind, text, (anchor,)))

    def _add_nested_relation(self, kind: str, anchor: Description) -> None:
        previous = self.conditions[-1] if self.conditions else None
        if previous is None or not previous.anchors or previous.anchors[-1] is SPEAKER:
            self._add_relation(kind, anchor)
            return
        nested = Condition(kind, phrases.format_relation(kind, [anchor]), (anchor,))
        *others, outer = previous.anchors
        anchors = (*others, replace(outer, conditions=(*outer.conditions, nested)))
        self.conditions[-1] = replace(previous, text=f"{previous.text} {nested.text}", anchors=anchors)

    def _add_distance(self, span: Span, anchor: Description) -> None:
        self.distance = None
        metres = quantities.parse_length(self.sentence.get_text(span))
        text = phrases.DISTANCE_PHRASES[span.tag].format(self.sentence.get_text(span), phrases.format_anchor(anchor))
        self._add_condition(Condition(span.tag if metres else UNKNOWN_KIND, text, (anchor,), metres=metres or 0.0))

    def _add_condition(self, condition: Condition) -> None:
        # In "the closest chair to me", both spans may be tagged. They are one superlative.
        previous = self.conditions[-1] if self.conditions else None
        if previous and condition.kind in _SUPERLATIVE_COMPLETIONS.get(previous.kind, ()) and not self.negation:
            text = condition.text if condition.anchors else f"{previous.text} {condition.text}"
            self.conditions[-1] = replace(previous, kind=condition.kind, text=text, anchors=condition.anchors)
            return
        if self.rank and condition.kind in SUPERLATIVE_TAGS:
            rank_text, self.rank = self.sentence.get_text(self.rank), None
            rank = quantities.parse_ordinal(rank_text)
            kind = condition.kind if rank else UNKNOWN_KIND
            condition = replace(condition, kind=kind, text=f"{rank_text} {condition.text}", rank=rank or 1)
        if self.negation:
            self.negation = None
            condition = replace(condition, text=f"not {condition.text}", is_negated=not condition.is_negated)
        self.conditions.append(condition)


def _is_elliptical(sentence: TaggedSentence) -> bool:
    """Whether a sentence without a target, such as "no, red", has no word that could be its noun."""
    words = re.finditer(r"\w+", sentence.text)
    untagged = [word for word in words if not any(span.start <= word.start() < span.end for span in sentence.spans)]
    return bool(sentence.spans) and all(word[0].lower() in _FILLER_WORDS for word in untagged)


def _is_trivial(condition: Condition) -> bool:
    """Every object is "in the room", whichever span that is tagged as."""
    return condition.text.lower() in ("room", "the room", "in the room") and condition.kind in ("in", UNKNOWN_KIND)


def _complete_between(condition: Condition) -> Condition:
    """In "between two chairs", one plural names both anchors."""
    if condition.kind != "between" or len(condition.anchors) == 2:
        return condition
    anchor = condition.anchors[0]
    if not anchor.noun.endswith("s") and not anchor.is_reference:
        return replace(condition, kind=UNKNOWN_KIND)
    modifiers = tuple(modifier for modifier in anchor.conditions if quantities.parse_number(modifier.text) != 2)
    return replace(condition, anchors=(replace(anchor, conditions=modifiers),) * 2)


def _is_anchor_modifier(sentence: TaggedSentence, index: int) -> bool:
    """Whether that span is an adjective in an unbroken run of them before an anchor's noun."""
    spans = sentence.spans
    if spans[index].tag not in (*ATTRIBUTE_TAGS, *REFERENCE_TAGS, UNKNOWN_KIND) or index + 1 == len(spans):
        return False
    if not re.fullmatch(r"[\s,-]*(and\s+)?", sentence.text[spans[index].end : spans[index + 1].start]):
        return False
    return spans[index + 1].tag in (*RELATION_TAGS, *NESTED_RELATION_TAGS) or _is_anchor_modifier(sentence, index + 1)
