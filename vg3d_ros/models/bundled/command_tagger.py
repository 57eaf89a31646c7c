"""Labels a sentence with its intent, and each word with its role. It does not depend on a model's classes."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Encoding
from torch import Tensor, nn

from vg3d_ros.language.command import UNKNOWN_KIND
from vg3d_ros.language.span_decoding import decode_spans
from vg3d_ros.language.tags import SENTENCE_LABELS, TAGS, Span, TaggedSentence
from vg3d_ros.models.config import TextConfig
from vg3d_ros.models.text import TokenFeatures

TAGGER_WEIGHTS = Path(__file__).parents[2] / "weights/command_tagger.safetensors"
TAGGER_TEXT_CONFIG = TextConfig(
    name="sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41", layers=(0, 6)
)
TEXT_DIM = 768
INPUT_DIM = 192
HIDDEN_DIM = 128  # in each direction


class CommandTagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(0.15), nn.Linear(TEXT_DIM, INPUT_DIM), nn.GELU(), nn.Dropout(0.1))
        self.lstm = nn.LSTM(INPUT_DIM, HIDDEN_DIM, num_layers=2, dropout=0.2, batch_first=True, bidirectional=True)
        self.tag_head = nn.Linear(2 * HIDDEN_DIM + INPUT_DIM, len(TAGS))
        self.label_head = nn.Linear(2 * HIDDEN_DIM + INPUT_DIM, len(SENTENCE_LABELS))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Takes (B, T, TEXT_DIM) without padding. Returns the logits of (B, labels) and (B, T, tags)."""
        projected = self.project(features)
        encoded = self.lstm(projected)[0]
        pooled = torch.cat([encoded.amax(1), projected.mean(1)], 1)
        return self.label_head(pooled), self.tag_head(torch.cat([encoded, projected], 2))

    def tag_sentence(self, text: str, encoding: Encoding, tokens: TokenFeatures) -> tuple[TaggedSentence, float]:
        """Also returns the probability that the sentence is an English request."""
        label_logits, tag_logits = self(tokens.features)
        if text.lower().startswith("the "):  # the word pieces of a rare noun resemble another language
            label_logits[0, SENTENCE_LABELS.index("foreign")] = -torch.inf
        label_probabilities = label_logits[0].softmax(0).tolist()
        words = list_words(encoding)
        log_probabilities = tag_logits[0, [token_index for token_index, _, _ in words]].log_softmax(1).cpu().numpy()
        spans = decode_spans(text, [(start, end) for _, start, end in words], log_probabilities)
        if encoding.overflowing:  # the text encoder did not read the end
            spans += (Span(words[-1][2], len(text), UNKNOWN_KIND),)

        by_label = dict(zip(SENTENCE_LABELS, label_probabilities, strict=True))
        request_probability = by_label["one"] + by_label["any"] + by_label["all"]
        labels = ("one", "any", "all") if request_probability > 0.5 else SENTENCE_LABELS
        return TaggedSentence(text, max(labels, key=by_label.__getitem__), spans), request_probability


def list_words(encoding: Encoding) -> list[tuple[int, int, int]]:
    """Returns each word's first token index, and its start and end in the text."""
    words: dict[int, tuple[int, int, int]] = {}
    for token_index, (word_id, (start, end)) in enumerate(zip(encoding.word_ids, encoding.offsets, strict=True)):
        if word_id is not None:
            words[word_id] = (*words.get(word_id, (token_index, start, end))[:2], end)
    return list(words.values())


def load_command_tagger() -> CommandTagger:
    tagger = CommandTagger()
    tagger.load_state_dict(load_file(TAGGER_WEIGHTS))
    return tagger.eval().requires_grad_(False)
