import numpy as np
import pytest

from vg3d_ros.camera import details, lexicon
from vg3d_ros.camera.encoder import load_encoder


def test_stored_embeddings_are_those_of_the_image_model(grounder):
    embed_phrase = load_encoder(grounder.device).embed_phrase
    embeddings = lexicon.load_embeddings()
    assert embeddings.nouns[lexicon.NOUN_INDICES["stapler"]] @ embed_phrase("stapler") > 0.998
    expected = lexicon.compute_attribute_offset(lexicon.ATTRIBUTES[0], embed_phrase)
    np.testing.assert_allclose(embeddings.attributes[0], expected, atol=0.01)


@pytest.mark.parametrize(
    ("detail", "expected"),
    [
        ("made of Oak", ["wooden"]),
        ("stainless-steel", ["metal"]),
        ("round and wooden", ["round", "wooden"]),
        ("with polka dots", ["polka dot"]),
        ("wooden legs", []),
        ("full of books", []),
        ("not open", []),
        ("opener", []),
    ],
)
def test_only_a_whole_detail_is_an_attribute(detail, expected):
    assert [lexicon.ATTRIBUTES[index].text for index in details.parse_attributes(detail)] == expected


@pytest.mark.parametrize("noun", ["my drill", "Anna's drill", "living room", "kitchen", "wall", ""])
def test_owned_objects_and_rooms_are_not_matched_as_nouns(noun):
    assert not details.may_name_object(noun)
