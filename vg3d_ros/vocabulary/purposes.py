"""The classes that serve a purpose, read from purposes.yaml."""

import re
from pathlib import Path

import yaml

_CLASSES_BY_PHRASE = {
    phrase: tuple(entry["classes"])
    for entry in yaml.safe_load(Path(__file__).with_name("purposes.yaml").read_bytes())
    for phrase in entry["phrases"]
}
_PURPOSE_PATTERN = re.compile(
    r"(?:(?:some|any) ?(?:thing|where|place)|(?:an? )?(?:place|spot|thing)) (?:to|for|(?:that )?(?:i|we) can) (.+)"
)
_OMITTED_WORDS = ("a", "an", "the", "some", "my", "our", "his", "her", "me", "it", "this", "that", "these", "them")


def is_purpose(text: str) -> bool:
    return _PURPOSE_PATTERN.fullmatch(text.lower()) is not None


def find_purpose_classes(text: str) -> tuple[str, ...]:
    """Returns no class unless every content word of `text` belongs to a listed purpose."""
    match = _PURPOSE_PATTERN.fullmatch(text.lower())
    words = [word for word in match[1].split() if word not in _OMITTED_WORDS] if match else []
    return _CLASSES_BY_PHRASE.get(" ".join(words), ())
