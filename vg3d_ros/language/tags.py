"""The labels that the command tagger predicts. corpus/README.md defines them."""

from dataclasses import dataclass

from vg3d_ros.vocabulary.attributes import COLOR_ATTRIBUTES, VIEWPOINT_ATTRIBUTES

SENTENCE_LABELS = ("one", "any", "all", "avoid", "cancel", "none", "foreign")

UNTAGGED = "untagged"
DISTANCE_TAGS = ("max distance", "min distance", "distance")
ATTRIBUTE_TAGS = (
    *COLOR_ATTRIBUTES,
    *VIEWPOINT_ATTRIBUTES,
    "big", "small", "tall", "low", "long", "square", "oblong",
    "biggest", "smallest", "tallest", "shortest", "longest", "highest", "lowest", "leftmost", "rightmost", "middle",
    "corner", "central", "by wall", "on floor", "on wall", "alone",
)  # fmt: skip
RELATION_TAGS = (
    "near", "far", "closest", "farthest", "on", "in", "above", "below", "carrying",
    "left", "right", "front", "behind", "opposite", "between", "related",
)  # fmt: skip
SUPERLATIVE_TAGS = (
    "biggest", "smallest", "tallest", "shortest", "longest", "highest", "lowest", "leftmost", "rightmost",
    "nearest me", "farthest from me", "closest", "farthest",
)  # fmt: skip
REFERENCE_TAGS = ("other", "same")
NESTED_RELATION_TAGS = ("nested near", "nested on", "nested related")
TAGS = (
    UNTAGGED, "target", "part", "count", "destination", "skipped", "room", "detail", "not", "rank", *REFERENCE_TAGS,
    *DISTANCE_TAGS, *ATTRIBUTE_TAGS, *RELATION_TAGS, *NESTED_RELATION_TAGS,
)  # fmt: skip


@dataclass(frozen=True)
class Span:
    start: int  # character offsets
    end: int
    tag: str


@dataclass(frozen=True)
class TaggedSentence:
    text: str
    label: str  # one of SENTENCE_LABELS
    spans: tuple[Span, ...]

    def get_text(self, span: Span) -> str:
        return self.text[span.start : span.end]
