"""A query's meaning, text and labels."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Anchor:
    """A reference object, and the target's relation to it."""

    name: str  # a class name, or "unknown"
    relation: str
    colour: str | None = None
    is_plural: bool = False
    nested_anchor: Anchor | None = None  # the window in "by the table by the window"; labelled as "near" the target
    is_room_name: bool = False  # whether the text names the room instead: "the bathroom" for a toilet


Clause = list[Anchor]  # two anchors for "between", and otherwise one


@dataclass
class QuerySpec:
    """The meaning of a query, independent of its wording."""

    target_name: str  # a class name, "anything" or "unknown"
    attributes: list[str] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    adjectives: list[str] = field(default_factory=list)  # true of the target, but not constraints
    accepts_any: bool = False  # "any chair"
    has_distractors: bool = False  # whether `target_name` refers to several objects in the scene


@dataclass(frozen=True)
class AnnotatedText:
    """An offset is the index in `text` of a noun's last character."""

    text: str
    target_offsets: list[int]
    anchor_offsets: list[tuple[int, Anchor]]


@dataclass(frozen=True)
class LabelledQuery:
    annotated_text: AnnotatedText
    spec: QuerySpec | None  # None if the text requests no object
    target_indices: np.ndarray  # the correct answers, as indices into the scene graph's objects
