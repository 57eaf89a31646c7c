"""Attributes that can be checked only with colour or a viewpoint."""

from collections.abc import Mapping
from functools import cache

COLOR_ATTRIBUTES = (
    "dark", "light", "black", "grey", "white", "beige", "brown",
    "red", "orange", "yellow", "green", "blue", "purple", "pink",
)  # fmt: skip
POSITION_ATTRIBUTES = ("nearest me", "farthest from me")
HEADING_ATTRIBUTES = ("my left", "my right", "ahead of me", "behind me")
VIEWPOINT_ATTRIBUTES = POSITION_ATTRIBUTES + HEADING_ATTRIBUTES


@cache
def find_unverifiable_attributes(has_color: bool, has_position: bool, has_heading: bool) -> Mapping[str, str]:
    """Maps each attribute that cannot be checked to a description of the missing input."""
    causes: dict[str, str] = {}
    if not has_color:
        causes |= dict.fromkeys(COLOR_ATTRIBUTES, "the map has no colour")
    if not has_position:
        causes |= dict.fromkeys(VIEWPOINT_ATTRIBUTES, "there is no viewpoint")
    elif not has_heading:
        causes |= dict.fromkeys(HEADING_ATTRIBUTES, "the viewpoint has no horizontal direction")
    return causes
