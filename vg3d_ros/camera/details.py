"""Reads the words of a description that the cloud cannot check."""

import re

from vg3d_ros.camera.lexicon import ATTRIBUTES, NON_OBJECT_NOUNS, NOUN_INDICES

MAX_NOUN_WORD_COUNT = 5
_FILLER_WORDS = frozenset(["a", "and", "with", "made", "of", "out", "from", "in", "is", "pattern", "patterned", "wide"])
# Owners, histories and counts, which no image shows.
_NON_VISUAL_PATTERN = re.compile(
    r"\b(i|me|my|mine|you|your|yours|he|his|she|her|hers|we|our|ours|they|their|theirs|was|were|had|belongs?|"
    r"favou?rite|usual|spare|yesterday|today|earlier|last|two|three|four|five|language)\b|\w['\u2019]s\b|s['\u2019]"
)
_ATTRIBUTE_INDICES = {
    word: index for index, attribute in enumerate(ATTRIBUTES) for word in (attribute.text, *attribute.synonyms)
}
_ATTRIBUTE_PATTERN = re.compile(rf"\b({'|'.join(sorted(_ATTRIBUTE_INDICES, key=len, reverse=True))})\b")


def normalize_phrase(text: str) -> str:
    return " ".join(re.sub(r"[-,]", " ", text.lower()).split())


def may_be_visual(text: str) -> bool:
    return not _NON_VISUAL_PATTERN.search(text.lower())


def may_name_object(noun: str) -> bool:
    words = normalize_phrase(noun).split()
    return 0 < len(words) <= MAX_NOUN_WORD_COUNT and words[-1] not in NON_OBJECT_NOUNS and may_be_visual(noun)


def find_noun_index(noun: str) -> int | None:
    """Returns the index in NOUNS of the singular or the plural."""
    text = normalize_phrase(noun)
    forms = (text, text.removesuffix("s"), text.removesuffix("es"), f"{text}s")
    return next((NOUN_INDICES[form] for form in forms if form in NOUN_INDICES), None)


def is_compound_noun(phrase: str) -> bool:
    """Whether the lexicon has it as one name, such as "pool table"."""
    return find_noun_index(phrase) is not None and may_name_object(phrase)


def parse_attributes(detail: str) -> list[int]:
    """Returns indices into ATTRIBUTES. There are none if `detail` says more, as "wooden legs" does."""
    text = normalize_phrase(detail)
    if not set(_ATTRIBUTE_PATTERN.sub("", text).split()) <= _FILLER_WORDS:
        return []
    return [_ATTRIBUTE_INDICES[word] for word in _ATTRIBUTE_PATTERN.findall(text)]
