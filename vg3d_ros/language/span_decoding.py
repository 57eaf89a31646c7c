"""Turns each word's tag probabilities into spans."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from vg3d_ros.language.command import UNKNOWN_KIND
from vg3d_ros.language.tags import TAGS, UNTAGGED, Span

TAG_CHANGE_PENALTY = 1.0  # in nats; keeps a phrase such as "in the far corner" in one span
MIN_POSTNOMINAL_PROBABILITY = 0.92  # to ignore a word after the target, as in "the sofa covered in dust"
MIN_SPAN_PROBABILITY = 0.45  # the mean over its words; a less likely span is not understood
_FUNCTION_WORDS = frozenset(["the", "a", "an", "of", "to", "in", "on", "at", "and", "is", "that", "with"])


def decode_spans(text: str, offsets: Sequence[tuple[int, int]], log_probabilities: np.ndarray) -> tuple[Span, ...]:
    """`offsets` are the start and end of W words, and `log_probabilities` is (W, len(TAGS))."""
    tag_indices = _find_best_path(log_probabilities)
    tags = [TAGS[tag_index] for tag_index in tag_indices]
    probabilities = np.exp(log_probabilities[np.arange(len(tags)), tag_indices])
    words = [text[start:end].lower() for start, end in offsets]
    is_content_word = [word[0].isalnum() and word not in _FUNCTION_WORDS for word in words]
    follows_target = False  # with only untagged words, and no punctuation, since the target
    for index, tag in enumerate(tags):
        min_probability = MIN_POSTNOMINAL_PROBABILITY if follows_target else MIN_SPAN_PROBABILITY
        if tag == UNTAGGED and probabilities[index] < min_probability:
            tags[index] = UNKNOWN_KIND
        follows_target = tag == "target" or (follows_target and tag == UNTAGGED and words[index][0].isalnum())

    spans = []
    for tag, group in groupby(range(len(tags)), tags.__getitem__):
        indices = list(group)
        if tag != UNTAGGED and any(is_content_word[index] for index in indices):
            is_understood = tag == "target" or probabilities[indices].mean() >= MIN_SPAN_PROBABILITY
            spans.append(Span(offsets[indices[0]][0], offsets[indices[-1]][1], tag if is_understood else UNKNOWN_KIND))
    return tuple(spans)


def _find_best_path(log_probabilities: np.ndarray) -> list[int]:
    """The Viterbi algorithm, with one penalty for every change of tag."""
    scores = log_probabilities.copy()
    for index in range(1, len(scores)):
        scores[index] += np.maximum(scores[index - 1], scores[index - 1].max() - TAG_CHANGE_PENALTY)
    path: list[int] = []
    for row in scores[::-1]:
        keeps_tag = bool(path) and row[path[-1]] >= row.max() - TAG_CHANGE_PENALTY
        path.append(path[-1] if keeps_tag else int(row.argmax()))
    return path[::-1]
