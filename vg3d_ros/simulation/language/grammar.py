"""The templates and word lists of grammar.yaml, and their random expansion."""

import re
from pathlib import Path

import yaml

from vg3d_ros.simulation.random_generator import RandomGenerator

Templates = dict[str, list[str]]  # by syntactic form

# The default loader would read the key `on` as a boolean.
_GRAMMAR = yaml.load(Path(__file__).with_suffix(".yaml").read_text(), yaml.BaseLoader)
COLOUR_WORDS: dict[str, list[str]] = _GRAMMAR["colours"]
RELATION_TEMPLATES: dict[str, Templates] = _GRAMMAR["relations"]
ATTRIBUTE_TEMPLATES: dict[str, Templates] = _GRAMMAR["attributes"] | {
    colour: {"prenominal": words, "postnominal": [word + "{| in color| colored}" for word in words]}
    for colour, words in COLOUR_WORDS.items()
}
ROOM_NAMES: dict[str, list[str]] = _GRAMMAR["room_names"]
ROOM_RELATION_TEMPLATES: Templates = _GRAMMAR["room_relation"]
MISRECOGNITIONS: dict[str, list[str]] = _GRAMMAR["misrecognitions"]

_CHOICE_PATTERN = re.compile(r"\{([^{}]*)\}")
_PHRASE_PATTERN = re.compile(r"<(\w+)>")


def expand_template(rng: RandomGenerator, text: str) -> str:
    """Replaces each `{a|b}` and `<phrase>` with a random option, recursively."""
    while match := _CHOICE_PATTERN.search(text) or _PHRASE_PATTERN.search(text):
        options = match[1].split("|") if match.re is _CHOICE_PATTERN else _GRAMMAR["phrases"][match[1]]
        text = text[: match.start()] + rng.choice(options) + text[match.end() :]
    return text
