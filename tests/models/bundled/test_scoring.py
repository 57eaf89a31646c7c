from dataclasses import replace

import numpy as np
import pytest
import torch

from vg3d_ros import Viewpoint
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.relation_scorer import TileQuery
from vg3d_ros.models.bundled.viewpoint import PlanarViewpoint
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, load_model

CPU = torch.device("cpu")
# Seen from the south: a bed and then a sofa, each with three pillows.
CLASS_NAMES = ["pillow"] * 6 + ["bed", "sofa"]
BOUNDS = [[(x, 4.6, 0.5), (x + 0.4, 4.9, 0.8)] for x in (0.5, 1.1, 1.7, 3.7, 4.3, 4.9)]
BOUNDS += [[(0.4, 3, 0), (2.2, 5, 0.8)], [(3.6, 4.1, 0), (5.4, 5, 0.85)]]
ROOM_BOUNDS = np.array([(0, 0, 0), (6, 5, 2.5)])
VIEWPOINT = PlanarViewpoint.from_viewpoint(Viewpoint((3, 0.5, 1.2), (0, 1, 0)), CPU)


@pytest.fixture(scope="module")
def model():
    return load_model(BUNDLED_WEIGHTS, CPU)


@pytest.fixture(scope="module")
def instances(model):
    class_probabilities = np.equal.outer(CLASS_NAMES, model.config.classes)
    return InstanceSet.from_arrays(
        class_probabilities, np.array(BOUNDS), None, np.full(8, 0.9), ROOM_BOUNDS, torch.zeros(0)
    )


@pytest.mark.parametrize(
    ("sentence", "expected_index"),
    [
        ("the leftmost pillow", 0),
        ("the leftmost pillow on the sofa", 3),
        ("the middle pillow on the sofa", 4),
        ("of the pillows on the bed, the one on the right", 2),
        ("the pillow on the bed that is second from the right", 1),
    ],
)
def test_instances_are_ranked_among_those_that_fit_the_other_clauses(model, instances, sentence, expected_index):
    scores = model.network.relation_scorer(
        model.network.query_parser(model.encode_tokens(sentence, normalize=True)), instances, VIEWPOINT
    )
    assert scores.log_probabilities.argmax() == expected_index


def test_camera_token_alone_changes_which_tied_instance_ranks_first(model, instances):
    query = model.network.query_parser(model.encode_tokens("the pillow on my left", normalize=True))
    scores = model.network.relation_scorer(query, instances, PlanarViewpoint(None, None))
    tied_scores = replace(scores, log_probabilities=torch.zeros_like(scores.log_probabilities))
    segments = SegmentedInstances(instances, [], np.zeros(0))
    rankings = set()
    for position in ((0.5, 4, 1.2), (5.5, 4, 1.2), (3, 0.5, 1.2)):
        for forward in ((0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0)):
            viewpoint = PlanarViewpoint.from_viewpoint(Viewpoint(position, forward), CPU)
            logits = model.network.mask(segments, TileQuery(query.tokens, viewpoint, tied_scores)).logits
            rankings.add(int(logits[0, :6].argmax()))
    assert len(rankings) > 1
