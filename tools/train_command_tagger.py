"""Trains the command tagger on the corpus and the grammar, and reports its accuracy on the styles that are held out."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from vg3d_ros.language.command_builder import build_command
from vg3d_ros.language.markup import parse_markup
from vg3d_ros.language.tags import RELATION_TAGS, SENTENCE_LABELS, TAGS, UNTAGGED, Span, TaggedSentence
from vg3d_ros.models.bundled.command_tagger import TAGGER_TEXT_CONFIG, TAGGER_WEIGHTS, CommandTagger, list_words
from vg3d_ros.models.text import TextEncoder
from vg3d_ros.preprocessing.tiling import estimate_room_bounds
from vg3d_ros.simulation.language.query_sampling import sample_query
from vg3d_ros.simulation.language.spatial_predicates import SceneGraph
from vg3d_ros.simulation.language.text_generation import render_query_text
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan_generation import simulate_scan
from vg3d_ros.vocabulary.attributes import COLOR_ATTRIBUTES
from vg3d_ros.vocabulary.categories import CATEGORIES, FOREGROUND_CLASSES

CORPUS_DIRECTORY = Path(__file__).parents[1] / "corpus"
HELD_OUT_STYLES = ("regional", "nurse")
TAG_BY_RELATION = {"at": "near", "facing": "opposite"}  # where the grammar's name differs
BATCH_SIZE = 32
IGNORE_INDEX = -1
GRAMMAR_SENTENCES_PER_SCAN = 150
# The lookahead keeps a tag's words from matching.
COMMON_NOUN_PATTERN = re.compile(
    r"\b(coffee table|trash can|chair|table|desk|sofa|couch|bed|cabinet|shelf|door|window|sink|toilet|fridge|bin"
    r"|monitor|lamp|mug|box|plant|bag|bottle|towel|book|tv)\b(?![a-z ]*\])"
)
COLOR_SPAN_PATTERN = re.compile(rf"\[(?:{'|'.join(COLOR_ATTRIBUTES)}):(?:{'|'.join(COLOR_ATTRIBUTES)})\]")
SYNONYMS = [synonym for name in FOREGROUND_CLASSES for synonym in CATEGORIES[name].synonyms]


@dataclass(frozen=True)
class Example:
    features: Tensor  # (T, C) in float16
    label_index: int
    tag_indices: Tensor  # (T,), IGNORE_INDEX except at a word's first token


def augment_line(line: str, rng: random.Random) -> str:
    """Replaces common nouns and colours, and may remove the punctuation as speech recognition does."""
    replacements: dict[str, str] = defaultdict(lambda: rng.choice(rng.choice([FOREGROUND_CLASSES, SYNONYMS])))
    if not line.startswith("foreign"):
        line = COMMON_NOUN_PATTERN.sub(lambda match: replacements[match[0]], line)
    line = COLOR_SPAN_PATTERN.sub(lambda _: "[{0}:{0}]".format(rng.choice(COLOR_ATTRIBUTES)), line)
    if rng.random() < 0.3:
        return re.sub(r"(?<=[\w\]])[,.!?]+(?!\w)", "", line)
    return line.rstrip(".!?") if line[-1] in ".!?" and line[-2].isalnum() else f"{line}."


def sample_grammar_sentences(count: int, seed: int) -> list[TaggedSentence]:
    """Returns requests about simulated rooms. The grammar marks only the last character of a noun."""
    rng = RandomGenerator(seed)
    sentences: list[TaggedSentence] = []
    while len(sentences) < count:
        scan = simulate_scan(rng.getrandbits(32), {})
        graph, instance_ids = SceneGraph.from_scan(scan, estimate_room_bounds(scan.xyz, 0))
        queries = [sample_query(rng, graph) for _ in range(GRAMMAR_SENTENCES_PER_SCAN if len(instance_ids) > 2 else 0)]
        for query in queries:
            if query.spec is None or any(anchor.nested_anchor for clause in query.spec.clauses for anchor in clause):
                continue
            text = render_query_text(rng, query.spec, is_descriptive=rng.bernoulli(0.7))
            spans = [Span(offset, offset + 1, "target") for offset in text.target_offsets[:1]]
            for offset, anchor in text.anchor_offsets:
                tag = TAG_BY_RELATION.get(anchor.relation, anchor.relation)
                if tag in RELATION_TAGS and not anchor.is_room_name:
                    spans.append(Span(offset, offset + 1, tag))
            sentences.append(TaggedSentence(text.text, "any" if query.spec.accepts_any else "one", tuple(spans)))
    return sentences[:count]


def encode_examples(sentences: list[TaggedSentence], encoder: TextEncoder, is_partial: bool = False) -> list[Example]:
    """With `is_partial`, a word outside the spans has no label."""
    sentences = sorted(sentences, key=lambda sentence: len(sentence.text))
    examples = []
    for index in range(0, len(sentences), BATCH_SIZE):
        batch = sentences[index : index + BATCH_SIZE]
        encodings = encoder.tokenize_sentences([sentence.text for sentence in batch])
        for sentence, encoding, features in zip(batch, encodings, encoder(encodings).features, strict=True):
            tag_indices = torch.full((len(encoding),), IGNORE_INDEX)
            for token_index, start, end in list_words(encoding):
                tag = next((span.tag for span in sentence.spans if span.start < end and start < span.end), UNTAGGED)
                if tag != UNTAGGED or not is_partial:
                    tag_indices[token_index] = TAGS.index(tag)
            examples.append(
                Example(features[: len(encoding)].half(), SENTENCE_LABELS.index(sentence.label), tag_indices)
            )
    return examples


def build_batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """The sentences of a batch have one length, so the LSTM sees no padding."""
    examples_by_length = defaultdict(list)
    for example in rng.sample(examples, len(examples)):
        examples_by_length[len(example.features)].append(example)
    batches = [
        group[start : start + BATCH_SIZE]
        for group in examples_by_length.values()
        for start in range(0, len(group), BATCH_SIZE)
    ]
    return rng.sample(batches, len(batches))


def compute_loss(tagger: CommandTagger, batch: list[Example]) -> Tensor:
    label_logits, tag_logits = tagger(torch.stack([example.features for example in batch]).float())
    labels = torch.tensor([example.label_index for example in batch])
    tags = torch.cat([example.tag_indices for example in batch])
    label_loss = cross_entropy(label_logits, labels, reduction="sum", label_smoothing=0.02)
    tag_loss = cross_entropy(tag_logits.flatten(0, 1), tags, ignore_index=IGNORE_INDEX, reduction="sum")
    return (label_loss + 0.5 * tag_loss) / BATCH_SIZE


@torch.no_grad()
def evaluate_tagger(tagger: CommandTagger, encoder: TextEncoder, sentences: list[TaggedSentence]) -> dict[str, float]:
    """Returns the percentage of sentences with the labelled intent, target noun and whole command."""
    outcomes = defaultdict(list)
    for sentence in sentences:
        encodings = encoder.tokenize_sentences([sentence.text])
        command = build_command(tagger.tag_sentence(sentence.text, encodings[0], encoder(encodings))[0])
        expected = build_command(sentence)
        outcomes["intent"].append(command.intent == expected.intent)
        outcomes["command"].append(command == expected)
        if expected.target:
            outcomes["target"].append(command.target is not None and command.target.noun == expected.target.noun)
    return {name: round(100 * sum(values) / len(values), 1) for name, values in outcomes.items()}


def main(
    output: Path = TAGGER_WEIGHTS, copy_count: int = 2, grammar_count: int = 3000, epoch_count: int = 8, seed: int = 0
) -> None:
    """`copy_count` augmented copies of each line are added to it, and `grammar_count` sentences of the grammar."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    lines_by_style = {path.stem: path.read_text().splitlines() for path in sorted(CORPUS_DIRECTORY.glob("*.txt"))}
    held_out = [parse_markup(line) for style in HELD_OUT_STYLES for line in lines_by_style.pop(style)]
    lines = [line for style_lines in lines_by_style.values() for line in style_lines]
    lines += [augment_line(line, rng) for line in lines * copy_count]
    encoder = TextEncoder(TAGGER_TEXT_CONFIG)
    encoder.optimize_for_inference()
    examples = encode_examples([parse_markup(line) for line in lines], encoder)
    examples += encode_examples(sample_grammar_sentences(grammar_count, seed), encoder, is_partial=True)

    tagger = CommandTagger()
    batches = [batch for _ in range(epoch_count) for batch in build_batches(examples, rng)]
    optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=0.05, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=len(batches), pct_start=0.1)
    for step, batch in enumerate(batches):
        loss = compute_loss(tagger, batch)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 2.0)
        optimizer.step()
        scheduler.step()
        if step % 500 == 0:
            print(f"step {step} of {len(batches)}: loss {loss.item():.3f}")
    save_file({name: tensor.half() for name, tensor in tagger.state_dict().items()}, output)
    print(f"held out, {len(held_out)} sentences:", evaluate_tagger(tagger.eval(), encoder, held_out))


if __name__ == "__main__":
    tyro.cli(main)
