"""Reads the corpus format: `LABEL | text with [words:tag] spans`."""

import re

from vg3d_ros.language.tags import SENTENCE_LABELS, TAGS, Span, TaggedSentence

_SPAN_PATTERN = re.compile(r"\[([^\[\]]+):([a-z ]+)\]")


def parse_markup(line: str) -> TaggedSentence:
    label, _, markup = line.partition(" | ")
    if label not in SENTENCE_LABELS or not markup:
        raise ValueError(f"expected one of {SENTENCE_LABELS}, ' | ' and text: {line!r}")
    text = ""
    spans = []
    position = 0
    for match in _SPAN_PATTERN.finditer(markup):
        words, tag = match.groups()
        if tag not in TAGS:
            raise ValueError(f"unknown tag {tag!r}: {line!r}")
        text += markup[position : match.start()]
        spans.append(Span(len(text), len(text) + len(words), tag))
        text += words
        position = match.end()
    return TaggedSentence(text + markup[position:], label, tuple(spans))
