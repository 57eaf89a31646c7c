"""Reads numbers, ordinals and lengths from a span of text."""

import re

_CARDINAL_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS_WORDS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = (
    {word: value for value, word in enumerate(_CARDINAL_WORDS)}
    | {word: 10 * value for value, word in enumerate(_TENS_WORDS, 2)}
    | {"both": 2, "pair": 2, "couple": 2, "half": 0.5}
)
_FUNCTION_WORDS = ("a", "an", "of", "the", "all", "and")
_ORDINAL_WORDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_METRES_PER_UNIT = {
    r"m|met(?:er|re)s?": 1.0,
    r"cm|centimet(?:er|re)s?": 0.01,
    r"mm|millimet(?:er|re)s?": 0.001,
    r"ft|foot|feet": 0.3048,
    r"inch(?:es)?": 0.0254,
    r"yards?": 0.9144,
}


def parse_number(text: str) -> float | None:
    """Reads "2.5", "two", "twenty five" or "one and a half". Returns None for anything else."""
    if re.fullmatch(r"\d*\.?\d+", text.strip()):
        return float(text)
    words = [word for word in re.split(r"[\s-]+", text.lower().strip()) if word not in _FUNCTION_WORDS]
    if not words or not all(word in _NUMBERS for word in words):
        return None
    values = [_NUMBERS[word] for word in words]
    is_compound = len(values) == 2 and (values[1] == 0.5 or (values[0] >= 20 and values[1] < 10))
    return sum(values) if len(values) == 1 or is_compound else None


def parse_ordinal(text: str) -> int | None:
    word = text.lower().strip()
    if match := re.fullmatch(r"([1-9]\d*)(?:st|nd|rd|th)", word):
        return int(match[1])
    return _ORDINAL_WORDS.index(word) + 1 if word in _ORDINAL_WORDS else None


def parse_length(text: str) -> float | None:
    """Returns metres, or None unless the text is a number and a unit."""
    for unit_pattern, metres in _METRES_PER_UNIT.items():
        if match := re.fullmatch(rf"(.*?)[\s-]*(?<![a-z])(?:{unit_pattern})", text.lower().strip()):
            number = 1.0 if match[1] in ("", "a", "an") else parse_number(match[1])
            return None if number is None else number * metres
    return None
