"""The structure of a command."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from vg3d_ros.result import Intent

Quantifier = Literal["one", "any", "all"]
UNKNOWN_KIND = "detail"  # of a condition that cannot be checked
SAME_KIND = "same"  # of a condition that the object is its anchor, the previous answer; "other" negates it


@dataclass(frozen=True)
class Condition:
    kind: str  # an attribute, relation or distance tag, SAME_KIND or UNKNOWN_KIND
    text: str
    anchors: tuple[Description, ...] = ()  # two for "between"; none for an attribute
    is_negated: bool = False
    rank: int = 1  # of a superlative
    metres: float = 0.0  # of a distance


@dataclass(frozen=True)
class Description:
    noun: str
    conditions: tuple[Condition, ...] = ()
    class_names: tuple[str, ...] = ()  # for a noun that the vocabulary lacks: a purpose, or one that was fine-tuned
    object_ids: tuple[int, ...] | None = None  # the only objects that a pronoun or a user-given name stands for
    is_region: bool = False  # whether the noun is the name of a region
    needs_context: bool = False  # whether the noun is a pronoun that no previous answer resolves

    @property
    def is_reference(self) -> bool:
        """Whether it stands for particular objects or a region, instead of a class."""
        return self.object_ids is not None or self.is_region


SPEAKER = Description("me")


@dataclass(frozen=True)
class Command:
    intent: Intent
    target: Description | None = None
    quantifier: Quantifier = "one"
    count: int | None = None  # of a plural that states it
    destination: str | None = None
    has_other_objects: bool = False  # whether the text names objects that are neither the target nor an anchor
