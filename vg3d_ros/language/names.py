"""Lets the tagger read a sentence that holds user-given names, by replacing each with a word that it knows."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vg3d_ros.language.command import UNKNOWN_KIND
from vg3d_ros.language.tags import Span, TaggedSentence
from vg3d_ros.vocabulary.categories import find_class_name

PLACEHOLDER = "cabinet"
_WORD_PATTERN = re.compile(r"[^\W_]+")


def normalize_name(text: str) -> str:
    """Returns `text` in lower case, with single spaces, and without a leading "the"."""
    return re.sub(r"^(the( |$))+", "", " ".join(_normalize_characters(text).lower().split()))


@dataclass(frozen=True)
class MaskedSentence:
    text: str  # with a placeholder for each name
    original_text: str
    replacements: tuple[tuple[range, range], ...]  # each name's characters in `text` and in `original_text`

    def restore_names(self, tagged: TaggedSentence) -> TaggedSentence:
        """Maps the spans of `text` to `original_text`. A name gets a span of its own, unless it is in a destination."""
        spans = list(tagged.spans)
        for masked, _ in self.replacements:
            span = next((span for span in spans if span.start <= masked.start < span.end), None)
            if span is None:
                spans.append(Span(masked.start, masked.stop, UNKNOWN_KIND))
            elif span.tag not in ("destination", "skipped"):
                spans.remove(span)
                spans.append(Span(masked.start, masked.stop, span.tag))
                rests = [(span.start, masked.start - 1), (masked.stop + 1, span.end)]
                spans += [Span(start, end, UNKNOWN_KIND) for start, end in rests if start < end]
        spans.sort(key=lambda span: span.start)
        restored = (Span(self._map_offset(span.start), self._map_offset(span.end), span.tag) for span in spans)
        return TaggedSentence(self.original_text, tagged.label, tuple(restored))

    def _map_offset(self, offset: int) -> int:
        return offset + sum(
            len(original) - len(masked) for masked, original in self.replacements if masked.stop <= offset
        )


def mask_names(sentence: str, names: Collection[str]) -> MaskedSentence:
    """Takes normalised `names`. The longest match wins, and the name "table" is not in "coffee table"."""
    if not names:
        return MaskedSentence(sentence, sentence, ())
    sentence = _normalize_characters(sentence)
    text = ""
    position = 0
    replacements = []
    for start, end in _find_names(sentence, names):
        text += sentence[position:start]
        replacements.append((range(len(text), len(text) + len(PLACEHOLDER)), range(start, end)))
        text += PLACEHOLDER
        position = end
    return MaskedSentence(text + sentence[position:], sentence, tuple(replacements))


def _normalize_characters(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _find_names(sentence: str, names: Collection[str]) -> Iterator[tuple[int, int]]:
    alternatives = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    for match in re.finditer(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", sentence, re.IGNORECASE):
        compounds = [f"{word} {match[0]}" for word in _WORD_PATTERN.findall(sentence[: match.start()])[-1:]]
        compounds += [f"{match[0]} {word}" for word in _WORD_PATTERN.findall(sentence[match.end() :])[:1]]
        if not any(map(find_class_name, compounds)):
            yield match.span()
