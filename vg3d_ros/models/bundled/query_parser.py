"""Tags a sentence: its intent, its target's noun and attributes, and its anchors with their relations."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from vg3d_ros.models.bundled.config import QueryParserConfig
from vg3d_ros.models.text import TokenFeatures

INTENTS = ("one", "any", "nothing")  # "the chair", "any chair", "thank you"
EXTRA_NAMES = ("anything", "unknown")  # after the classes: "that object", "the giraffe"
WINDOW_SIZE = 5  # tokens, of the local convolutions
PADDING_LOGIT = -30
# Most tokens are no anchor, and most attributes are absent.
ATTRIBUTE_LOGIT_BIAS = -6
ANCHOR_LOGIT_BIAS = -3


@dataclass(frozen=True)
class ParsedQuery:
    """For B sentences of T tokens. A noun is tagged at its last token."""

    tokens: TokenFeatures
    intent_logits: Tensor  # (B, 3)
    attribute_logits: Tensor  # (B, A) of the target
    target_logits: Tensor  # (B, T) that the token names the target
    anchor_logits: Tensor  # (B, T) that it names an object that the target is related to
    name_logits: Tensor  # (B, T, C + 2) what it names
    relation_logits: Tensor  # (B, T, R) how the target is related to that

    @property
    def intent(self) -> str:
        """Of the first sentence."""
        return INTENTS[int(self.intent_logits[0].argmax())]

    @property
    def target_name_probabilities(self) -> Tensor:
        """(B, C + 2)"""
        return (self.target_logits.softmax(1)[:, None] @ self.name_logits.softmax(2))[:, 0]

    def __getitem__(self, sentences: slice) -> ParsedQuery:
        return ParsedQuery(
            tokens=TokenFeatures(self.tokens.features[sentences], self.tokens.padding_mask[sentences]),
            intent_logits=self.intent_logits[sentences],
            attribute_logits=self.attribute_logits[sentences],
            target_logits=self.target_logits[sentences],
            anchor_logits=self.anchor_logits[sentences],
            name_logits=self.name_logits[sentences],
            relation_logits=self.relation_logits[sentences],
        )


class QueryParser(nn.Module):
    def __init__(self, config: QueryParserConfig, text_dim: int, class_count: int) -> None:
        super().__init__()
        dim = config.hidden_dim
        self.tag_counts = [len(config.attributes), 1, 1, len(config.relations)]
        self.project = nn.Sequential(nn.Dropout(0.1), nn.Linear(text_dim, 2 * dim), nn.GELU())
        self.bottleneck = nn.Sequential(nn.Linear(2 * dim, dim), nn.LayerNorm(dim))
        self.local_convs = nn.ModuleList(nn.Linear(WINDOW_SIZE * dim, dim) for _ in range(config.layers))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(dim, 4, 2 * dim, 0.0, batch_first=True, norm_first=True)
            for _ in range(config.layers)
        )
        self.norm = nn.LayerNorm(dim)
        self.tag_head = nn.Linear(dim, sum(self.tag_counts))
        self.intent_head = nn.Linear(dim, len(INTENTS))
        self.name_head = nn.Linear(3 * dim, class_count + len(EXTRA_NAMES))

    def forward(self, tokens: TokenFeatures) -> ParsedQuery:
        padding_mask = tokens.padding_mask
        projected = self.project(tokens.features)
        x = self.bottleneck(projected)
        for local_conv, layer in zip(self.local_convs, self.layers, strict=True):
            padded = nn.functional.pad(
                x.masked_fill(padding_mask[..., None], 0), (0, 0, WINDOW_SIZE // 2, WINDOW_SIZE // 2)
            )
            windows = padded.unfold(1, WINDOW_SIZE, 1).flatten(2)
            x = layer(x + gelu(local_conv(windows)), src_key_padding_mask=padding_mask)
        encoded = tokens.with_features(self.norm(x))
        tag_logits = self.tag_head(encoded.features).masked_fill(padding_mask[..., None], PADDING_LOGIT)
        attribute_logits, target_logits, anchor_logits, relation_logits = tag_logits.split(self.tag_counts, 2)
        name_logits = self.name_head(torch.cat([projected, encoded.features], 2))
        return ParsedQuery(
            tokens=encoded,
            intent_logits=self.intent_head(encoded.compute_mean()),
            attribute_logits=attribute_logits.logsumexp(1) + ATTRIBUTE_LOGIT_BIAS,
            target_logits=target_logits[..., 0],
            anchor_logits=anchor_logits[..., 0] + ANCHOR_LOGIT_BIAS,
            name_logits=name_logits,
            relation_logits=relation_logits,
        )
