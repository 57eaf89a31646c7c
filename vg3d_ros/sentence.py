"""Validates the text of a query."""

import re

from vg3d_ros.errors import InputError

MAX_SENTENCE_LENGTH = 1000  # characters


def normalize_sentence(sentence: str) -> str:
    """Returns the text with single spaces and without lone surrogates, or "" if it contains no word."""
    if not isinstance(sentence, str):
        raise InputError(f"the sentence must be text, not {type(sentence).__name__}")
    if len(sentence) > MAX_SENTENCE_LENGTH:
        raise InputError(f"the sentence has {len(sentence):,} characters and the limit is {MAX_SENTENCE_LENGTH:,}")
    if not re.search(r"[^\W_]", sentence):
        return ""
    return " ".join(sentence.encode(errors="replace").decode().split())
