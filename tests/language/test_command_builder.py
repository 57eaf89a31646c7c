from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vg3d_ros.language import quantities
from vg3d_ros.language.command import SPEAKER
from vg3d_ros.language.command_builder import build_command
from vg3d_ros.language.markup import parse_markup
from vg3d_ros.language.tags import TAGS


def parse_command(markup):
    return build_command(parse_markup(f"one | {markup}"))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("the [red:red] [mug:target] by the [white:white] [sink:near]", ["red", "next to the white sink"]),
        ("the [mug:target] [not:not] by the [white:white] [sink:near]", ["not next to the white sink"]),
        ("the [mug:target] on the [desk:on] by the [door:nested near]", ["on the desk next to the door"]),
        ("the [second:rank] closest [mug:target] to the [door:closest]", ["second closest to the door"]),
        ("the [mug:target] between the [bed:between] and the [door:between]", ["between the bed and the door"]),
        ("the [mug:target] within [2 m:max distance] of the [bed:near]", ["within 2 m of the bed"]),
        ("the [mug:target] [2 m:distance] away", ["about 2 m from me"]),
        ("[not:not] [the bed:skipped], the [mug:target]", []),
        ("the [enamel mug:target]", ["enamel"]),
        ("the expensive [mug:target] by a leaky [sink:near]", ["expensive", "next to the leaky sink"]),
        ("the [mug:target] that leaks, please", ["that leaks"]),
        ("the [mug:target] that is [red:red]", ["red"]),
        ("the uh [mug:target]. the mug is [red:red]", ["red"]),
    ],
)
def test_spans_attach_to_the_condition_that_they_modify(markup, expected):
    target = parse_command(markup).target
    assert target.noun == "mug"
    assert [condition.text for condition in target.conditions] == expected


@pytest.mark.parametrize(
    "markup",
    [
        "the [second:rank] [mug:target]",
        "the [last:rank] [mug:target] [from the left:leftmost]",
        "the [mug:target], [not:not] that",
        "the [mug:target] within [arm's reach:max distance]",
        "the [mug:target] between the [bed:between]",
        "the [handle:part] of the [mug:target]",
        "the [mug:target] [second from the left:leftmost]",
        "the [mug:target] that is [not red:red]",
        "[several:count] [mugs:target]",
    ],
)
def test_span_that_is_not_understood_is_kept_as_unverifiable(markup):
    assert [condition.kind for condition in parse_command(markup).target.conditions] == ["detail"]


def test_count_destination_and_speaker():
    command = parse_command("put [both:count] [mugs:target] near [me:near] on [the desk:destination]")
    assert (command.quantifier, command.count, command.destination) == ("all", 2, "the desk")
    assert command.target.conditions[0].anchors == (SPEAKER,)


@pytest.mark.parametrize(
    ("purpose", "expected"),
    [
        ("somewhere to wash my hands", ("sink",)),
        ("something to drink from", ("mug",)),
        ("something to drink", ()),
        ("something soft to sit on", ()),
        ("something to sit on the table", ()),
    ],
)
def test_purpose_names_classes_only_if_every_word_is_understood(purpose, expected):
    target = parse_command(f"I need [{purpose}:target]").target
    assert target.class_names == expected
    assert expected or target.noun == purpose


@given(st.lists(st.sampled_from(TAGS[1:]), max_size=8))
def test_any_tag_sequence_gives_a_command_with_a_target(tags):
    command = parse_command("get " + " ".join(f"[two:{tag}]" for tag in tags))
    assert command.target.noun
    assert all(condition.text for condition in command.target.conditions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2m", 2), ("1.5 metres", 1.5), ("half a meter", 0.5), ("a metre", 1), ("one and a half meters", 1.5),
        ("twenty-five cm", 0.25), ("10 feet", 3.048), ("a few metres", None), ("two three m", None), ("2", None),
    ],
)  # fmt: skip
def test_parse_length(text, expected):
    assert quantities.parse_length(text) == pytest.approx(expected)


def test_corpus_is_well_formed():
    paths = list((Path(__file__).parents[2] / "corpus").glob("*.txt"))
    sentences = [parse_markup(line) for path in paths for line in path.read_text().splitlines()]
    assert len({sentence.text for sentence in sentences}) >= 5000
    for sentence in sentences:
        if sentence.label in ("one", "any", "all"):
            assert [span.tag for span in sentence.spans].count("target") == 1, sentence.text
