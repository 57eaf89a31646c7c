"""Recognises a noun that fine-tuning on a site taught the query parser, although the vocabulary lacks it.

A parser also assigns a class to many nouns that it never saw ("wrench" to cabinet). So a noun counts as learned only
if that class is far likelier than it is for the bundled parser.
"""

from collections.abc import Sequence

import torch
from safetensors.torch import load_file

from vg3d_ros.migration import migrate_tensor_name
from vg3d_ros.models.bundled.command_tagger import TAGGER_WEIGHTS, TEXT_DIM
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.query_parser import ParsedQuery, QueryParser
from vg3d_ros.models.text import TokenFeatures

MIN_LEARNED_PROBABILITY = 0.15
MIN_PROBABILITY_GAIN = 10  # the ratio to the bundled parser's
_PARSER_PREFIX = "query_parser."


class LearnedNames:
    def __init__(self, parser: QueryParser, classes: Sequence[str]) -> None:
        self._classes = classes
        weight = parser.name_head.weight
        self._bundled_parser, self._bundled_classes = _load_bundled_parser(weight.device)
        self._is_fine_tuned = not torch.equal(weight, self._bundled_parser.name_head.weight)

    def find_class(self, parsed: ParsedQuery, tokens: TokenFeatures) -> str | None:
        """`tokens` are from the bundled text encoder."""
        probability, index = parsed.target_name_probabilities[0].max(0)
        if not self._is_fine_tuned or index >= len(self._classes) or probability < MIN_LEARNED_PROBABILITY:
            return None
        class_name = self._classes[int(index)]
        if class_name not in self._bundled_classes:
            return class_name
        bundled_probabilities = self._bundled_parser(tokens).target_name_probabilities[0]
        is_learned = probability > MIN_PROBABILITY_GAIN * bundled_probabilities[self._bundled_classes.index(class_name)]
        return class_name if is_learned else None


def _load_bundled_parser(device: torch.device) -> tuple[QueryParser, Sequence[str]]:
    config = BundledConfig.read_yaml(TAGGER_WEIGHTS.with_name("config.yaml"))
    state = load_file(TAGGER_WEIGHTS.with_name("grounding.safetensors"))
    state = {migrate_tensor_name(name): tensor for name, tensor in state.items()}
    parser = QueryParser(config.query_parser, TEXT_DIM, len(config.classes))
    parser.load_state_dict(
        {name.removeprefix(_PARSER_PREFIX): tensor for name, tensor in state.items() if name.startswith(_PARSER_PREFIX)}
    )
    return parser.to(device).eval().requires_grad_(False), config.classes
