"""Finds the modifiers that the tagger left untagged, so that a command cannot silently drop them."""

import re
from dataclasses import replace

from vg3d_ros.language.command import UNKNOWN_KIND
from vg3d_ros.language.tags import Span, TaggedSentence
from vg3d_ros.vocabulary.categories import find_class_name

# Up to three words between a determiner and a span: "the expensive [sofa]", "a cheap [red] [chair]".
_MODIFIER_PATTERN = re.compile(r".*\b(?:the|an?|my|our|your|any|some) ((?:[\w'-]+ ){1,3})", re.IGNORECASE)
_RELATIVE_CLAUSE_PATTERN = re.compile(r" ((?:that|which|who|where|unless|i|we)\b[^,.;!?]+)", re.IGNORECASE)
# With one of these, the words are not a noun phrase's modifiers: "a bit of [red]", "the one near [you]".
_CLAUSE_WORDS = (
    "is", "are", "was", "has", "have", "one", "ones", "that", "which", "of", "to", "from", "for", "with", "on", "in",
    "at", "by", "near", "under", "behind", "between", "and", "or", "this", "those", "these",
)  # fmt: skip
# The corpus leaves these untagged: fillers, intensifiers, and words that a later span accounts for.
_REDUNDANT_WORDS = (
    "uh", "um", "er", "like", "very", "really", "most", "more", "only", "colored", "coloured", "other", "similar",
    "closest", "nearest", "farthest", "furthest", "closer", "nearer", "farther", "further", "two", "three", "few",
)  # fmt: skip


def add_untagged_modifiers(sentence: TaggedSentence) -> TaggedSentence:
    """Returns the sentence with an unverifiable span for each such modifier."""
    spans = []
    position = 0
    for span in sentence.spans:
        match = _MODIFIER_PATTERN.fullmatch(sentence.text, position, span.start)
        if match and span.tag not in ("destination", "skipped"):
            words = match[1].lower().split()
            is_clause = any(word in _CLAUSE_WORDS or find_class_name(word) for word in words)
            if not is_clause and not all(word in _REDUNDANT_WORDS for word in words):
                spans.append(Span(match.start(1), match.end(1) - 1, UNKNOWN_KIND))
        spans.append(span)
        position = span.end
        clause = _RELATIVE_CLAUSE_PATTERN.match(sentence.text, position) if span.tag == "target" else None
        if clause and not any(position <= other.start < clause.end() for other in sentence.spans):
            spans.append(Span(*clause.span(1), UNKNOWN_KIND))
    return replace(sentence, spans=tuple(spans))
