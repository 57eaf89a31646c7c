"""The query parser's labels and loss terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vg3d_ros.models.bundled.query_parser import EXTRA_NAMES, INTENTS, ParsedQuery
from vg3d_ros.models.concretenet.losses import compute_selection_loss
from vg3d_ros.simulation.language.grammar import ATTRIBUTE_TEMPLATES, RELATION_TEMPLATES
from vg3d_ros.simulation.language.query import LabelledQuery
from vg3d_ros.vocabulary.categories import CLASS_NAMES

QUERY_NAMES = [*CLASS_NAMES, *EXTRA_NAMES]  # what the parser can predict for a noun
IGNORE_INDEX = -1
LABEL_SMOOTHING = 0.01


@dataclass(frozen=True)
class _ParserLabels:
    """For B queries of T tokens."""

    intents: np.ndarray  # (B,)
    target_distribution: np.ndarray  # (B, T)
    names: np.ndarray  # (B, T) indices into QUERY_NAMES, at the target and anchor nouns
    relations: np.ndarray  # (B, T), at the anchor nouns
    attributes: np.ndarray  # (B, A)
    sentence_names: np.ndarray  # (B,) the target's name for a user's query, which has no token labels


def compute_parser_losses(
    parsed: ParsedQuery, queries: Sequence[LabelledQuery], encodings: Sequence[Encoding]
) -> dict[str, Tensor]:
    labels = _build_labels(queries, encodings, parsed.target_logits.shape[1])
    has_token_labels = labels.sentence_names == IGNORE_INDEX
    # Without token labels, the target's name is marginalised over the tokens.
    sentence_name_logits = (
        parsed.target_logits.log_softmax(1)[..., None] + parsed.name_logits.log_softmax(2)
    ).logsumexp(1)
    return {
        "parser sentence name": _compute_cross_entropy(sentence_name_logits, labels.sentence_names),
        "parser intent": _compute_cross_entropy(parsed.intent_logits, labels.intents),
        "parser target": compute_selection_loss(
            parsed.target_logits, parsed.target_logits.new_tensor(labels.target_distribution)
        ),
        "parser names": _compute_cross_entropy(parsed.name_logits, labels.names),
        "parser anchors": _compute_multilabel_loss(
            parsed.anchor_logits, labels.relations != IGNORE_INDEX, has_token_labels
        ),
        "parser relations": _compute_cross_entropy(parsed.relation_logits, labels.relations),
        "parser attributes": _compute_multilabel_loss(parsed.attribute_logits, labels.attributes, has_token_labels),
    }


def _build_labels(queries: Sequence[LabelledQuery], encodings: Sequence[Encoding], token_count: int) -> _ParserLabels:
    shape = (len(queries), token_count)
    labels = _ParserLabels(
        intents=np.full(len(queries), INTENTS.index("nothing")),
        target_distribution=np.zeros(shape),
        names=np.full(shape, IGNORE_INDEX),
        relations=np.full(shape, IGNORE_INDEX),
        attributes=np.zeros((len(queries), len(ATTRIBUTE_TEMPLATES))),
        sentence_names=np.full(len(queries), IGNORE_INDEX),
    )
    for index, (query, encoding) in enumerate(zip(queries, encodings, strict=True)):
        if query.spec is None:
            continue
        labels.intents[index] = INTENTS.index("any" if query.spec.accepts_any else "one")
        name_index = QUERY_NAMES.index(query.spec.target_name)
        target_tokens = np.array([encoding.char_to_token(offset) for offset in query.annotated_text.target_offsets])
        if not len(target_tokens):
            labels.sentence_names[index] = name_index
            continue
        labels.attributes[index] = [name in query.spec.attributes for name in ATTRIBUTE_TEMPLATES]
        labels.target_distribution[index, target_tokens] = 1 / len(target_tokens)
        labels.names[index, target_tokens] = name_index
        for offset, anchor in query.annotated_text.anchor_offsets:
            anchor_token = encoding.char_to_token(offset)
            labels.names[index, anchor_token] = QUERY_NAMES.index(anchor.name)
            labels.relations[index, anchor_token] = list(RELATION_TEMPLATES).index(anchor.relation)
    return labels


def _compute_cross_entropy(logits: Tensor, labels: np.ndarray) -> Tensor:
    """Returns the mean over the labelled entries, or zero if there are none."""
    is_labelled = labels != IGNORE_INDEX
    targets = torch.as_tensor(labels[is_labelled], device=logits.device)
    labelled_logits = logits[torch.as_tensor(is_labelled, device=logits.device)]
    total = cross_entropy(labelled_logits, targets, label_smoothing=LABEL_SMOOTHING, reduction="sum")
    return total / max(len(targets), 1)


def _compute_multilabel_loss(logits: Tensor, labels: np.ndarray, is_labelled: np.ndarray) -> Tensor:
    weights = logits.new_tensor(is_labelled[:, None])
    return binary_cross_entropy_with_logits(logits, logits.new_tensor(labels), weights, reduction="sum") / len(logits)
