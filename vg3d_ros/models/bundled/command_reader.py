"""Reads a sentence twice: the command tagger finds its structure, and the query parser encodes it for ranking."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from vg3d_ros.language.command import UNKNOWN_KIND, Command, Description
from vg3d_ros.language.command_builder import build_command
from vg3d_ros.language.names import mask_names
from vg3d_ros.language.references import Context
from vg3d_ros.models.bundled.command_tagger import CommandTagger
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.learned_names import LearnedNames
from vg3d_ros.models.bundled.query_parser import ParsedQuery
from vg3d_ros.models.bundled.structured_query import build_structured_query, is_rankable, list_noun_classes
from vg3d_ros.models.text import TextEncoder, TokenFeatures
from vg3d_ros.result import Intent
from vg3d_ros.vocabulary.categories import GENERIC_NOUNS

MIN_REQUEST_PROBABILITY = 0.85
MIN_PARSED_NAME_PROBABILITY = 0.05  # of the tagger's noun; below it, the parser took another word for the target


@dataclass(frozen=True)
class BundledQuery:
    command: Command
    parsed: ParsedQuery | None  # None if there is nothing to rank by
    is_intent_certain: bool = True
    is_structured: bool = False  # whether the tags of `parsed` are from `command`, so that its tokens may disagree


@dataclass(frozen=True)
class CommandReader:
    config: BundledConfig
    tagger: CommandTagger
    tagger_encoder: TextEncoder
    parse_query: Callable[[str, TokenFeatures], ParsedQuery]  # takes a sentence and `tagger_encoder`'s features
    learned_names: LearnedNames

    def read_sentence(self, sentence: str, context: Context) -> BundledQuery:
        masked = mask_names(sentence, context.names)
        encodings = self.tagger_encoder.tokenize_sentences([masked.text])
        tokens = self.tagger_encoder(encodings)
        tagged, request_probability = self.tagger.tag_sentence(masked.text, encodings[0], tokens)
        command = build_command(masked.restore_names(tagged), context)
        parsed = self.parse_query(masked.text, tokens)
        query = BundledQuery(command, parsed, request_probability >= MIN_REQUEST_PROBABILITY)
        target = command.target
        if target is None or not self._is_known(target):
            if parsed.intent == "nothing" and tagged.label != "foreign":
                is_chatter = command.intent == Intent.FIND and not query.is_intent_certain
                return BundledQuery(Command(Intent.NONE) if is_chatter else command, None)
            if target is None or not (class_name := self.learned_names.find_class(parsed, tokens)):
                return query
            target = replace(target, class_names=(class_name,))
            query = replace(query, command=replace(command, target=target))
        if masked.replacements or _has_unrankable_parts(command) or not self._has_same_target(parsed, target):
            return replace(query, parsed=build_structured_query(target, parsed, self.config), is_structured=True)
        return query

    def _is_known(self, target: Description) -> bool:
        is_generic = target.noun.lower() in GENERIC_NOUNS
        return is_generic or target.is_reference or bool(list_noun_classes(target, self.config.classes))

    def _has_same_target(self, parsed: ParsedQuery, target: Description) -> bool:
        classes = self.config.classes
        indices = [classes.index(name) for name in list_noun_classes(target, classes)] or [len(classes)]
        probability = float(parsed.target_name_probabilities[0, indices].sum())
        return parsed.intent != "nothing" and len(indices) == 1 and probability >= MIN_PARSED_NAME_PROBABILITY


def _has_unrankable_parts(command: Command) -> bool:
    """Whether the sentence has parts that the query parser would mistake for the target's anchors or attributes."""
    conditions = command.target.conditions if command.target else ()
    has_unrankable = any(not is_rankable(item) and item.kind not in (UNKNOWN_KIND, "related") for item in conditions)
    return command.has_other_objects or command.quantifier == "all" or has_unrankable
