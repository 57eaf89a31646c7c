"""Corrupts text with the errors of typing and of speech recognition."""

import re

from vg3d_ros.simulation.language.grammar import MISRECOGNITIONS
from vg3d_ros.simulation.random_generator import RandomGenerator

_FILLER_WORDS = ("um", "uh", "like", "you know", "just", "also", "kind of")
_LETTER_CONFUSIONS = str.maketrans("aeioubpdtgkmnszfv", "eiyuopbtdkgnmzsvf")
_MIN_MISSPELLED_WORD_LENGTH = 5


def add_text_noise(rng: RandomGenerator, text: str) -> str:
    """Joins and misspells words, drops punctuation and articles, and inserts fillers. Also normalizes whitespace."""
    if rng.bernoulli(0.06):
        text = re.sub(r"\b(in|on) (front|top|between)\b", r"\1\2", text)
    punctuation_drop_probability = rng.choice([0, 0, 0, 0.5, 1])
    text = re.sub(r"[.,?]", lambda match: " " if rng.bernoulli(punctuation_drop_probability) else match[0], text)
    words = text.split()
    if rng.bernoulli(0.12):
        words = [word for word in words if word not in ("the", "a") or rng.bernoulli(0.3)]
    error_probability = rng.choice([0, 0, 0, 0.03, 0.08])
    words = [re.sub("^[a-z]+", lambda match: _corrupt_word(rng, match[0], error_probability), word) for word in words]
    if rng.bernoulli(0.05):
        words.insert(rng.randrange(len(words)), rng.choice(_FILLER_WORDS))
    return " ".join(words)


def _corrupt_word(rng: RandomGenerator, word: str, error_probability: float) -> str:
    if word in MISRECOGNITIONS and rng.bernoulli(2 * error_probability):
        return rng.choice(MISRECOGNITIONS[word])
    if len(word) < _MIN_MISSPELLED_WORD_LENGTH or not rng.bernoulli(error_probability):
        return word
    index = rng.randrange(1, len(word) - 1)
    prefix = word[:index]
    letter = word[index]
    suffix = word[index + 1 :]
    deletion = prefix + suffix
    transposition = prefix + suffix[0] + letter + suffix[1:]
    substitution = prefix + letter.translate(_LETTER_CONFUSIONS) + suffix
    space_insertion = f"{prefix} {letter}{suffix}"
    return rng.choice([deletion, transposition, substitution, space_insertion])
