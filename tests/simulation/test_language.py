import numpy as np
import pytest

from vg3d_ros import Viewpoint
from vg3d_ros.simulation.language.query_sampling import sample_query
from vg3d_ros.simulation.language.spatial_predicates import SceneGraph
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import SceneObject

# A table with a mug on it and a chair on each side, viewed from the south.
TABLE, LEFT_CHAIR, RIGHT_CHAIR, MUG = range(4)
CHAIRS = np.array([LEFT_CHAIR, RIGHT_CHAIR])
GRAPH = SceneGraph(
    objects=[
        SceneObject(category, colour, adjectives=[], heading=-np.pi / 2)
        for category, colour in (("table", "brown"), ("chair", "red"), ("chair", "blue"), ("mug", "white"))
    ],
    bounds=np.array(
        [
            [(2, 3, 0), (3, 4, 0.75)],
            [(1.4, 3.2, 0), (1.9, 3.7, 0.9)],
            [(3.1, 3.2, 0), (3.6, 3.7, 0.9)],
            [(2.4, 3.4, 0.75), (2.5, 3.5, 0.85)],
        ]
    ),
    brightness=np.array([0.4, 0.3, 0.3, 0.9]),
    room_bounds=np.array([(0, 0, 0), (5, 5, 2.5)]),
    viewpoint=Viewpoint((2.2, 2.4, 1.2), (0, 1, 0)),
)


@pytest.fixture(scope="module")
def queries():
    rng = RandomGenerator(0)
    return [sample_query(rng, GRAPH) for _ in range(400)]


@pytest.mark.parametrize(
    ("relation", "candidates", "expected_index"),
    [("left", CHAIRS, LEFT_CHAIR), ("right facing", CHAIRS, RIGHT_CHAIR), ("on", np.arange(4), MUG)],
)
def test_relation_to_table_selects_expected_object(relation, candidates, expected_index):
    mask = GRAPH.evaluate_relation(relation, candidates, anchors=np.array([TABLE]))
    assert candidates[mask].tolist() == [expected_index]


def test_between_requires_anchors_on_opposite_sides():
    assert GRAPH.evaluate_between(np.array([TABLE]), LEFT_CHAIR, RIGHT_CHAIR).all()
    assert not GRAPH.evaluate_between(np.array([LEFT_CHAIR]), TABLE, RIGHT_CHAIR).any()


@pytest.mark.parametrize("attribute", ["leftmost", "my left", "nearest me"])
def test_viewpoint_attribute_selects_left_chair(attribute):
    assert CHAIRS[GRAPH.evaluate_attribute(attribute, CHAIRS)].tolist() == [LEFT_CHAIR]


def test_query_texts_are_varied_and_fully_expanded(queries):
    texts = {query.annotated_text.text for query in queries}
    assert len(texts) > 350
    for text in texts:
        assert set("{}<>@§|").isdisjoint(text), text
        assert not any(name in text for name in ("IT", "TARGET", "THIS", "PLURAL", "LAST_ANCHOR", "RELATION")), text


def test_noun_offsets_index_letters(queries):
    for query in queries:
        annotated_text = query.annotated_text
        assert bool(annotated_text.target_offsets) == (query.spec is not None)
        offsets = annotated_text.target_offsets + [offset for offset, _ in annotated_text.anchor_offsets]
        assert all(annotated_text.text[offset].isalpha() for offset in offsets), annotated_text


def test_target_indices_exclude_object_that_violates_attribute(queries):
    matching_queries = [
        query
        for query in queries
        if query.spec and query.spec.target_name == "chair" and "my left" in query.spec.attributes
    ]
    assert matching_queries
    assert all(RIGHT_CHAIR not in query.target_indices for query in matching_queries)
