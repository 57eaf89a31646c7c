import pytest
import torch

from vg3d_ros.models.bundled.vote_segmenter import VoteSegmenter
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.models.concretenet.segmenter import PointPredictions


@pytest.mark.parametrize(
    ("merge_logit", "lengths", "expected_count"),
    [(0.5, None, 1), (0.5, (0.5, 0.5), 2), (0.5, (0.5, 3), 2), (3, (0.5, 0.5), 1), (-0.5, None, 2), (-0.5, (2, 2), 1)],
)
def test_uncertain_link_merges_long_objects_but_not_short_ones(merge_logit, lengths, expected_count):
    config = read_model_config(BUNDLED_WEIGHTS)
    segmenter = VoteSegmenter(config).eval().requires_grad_(False)
    segmenter.merging.score[-1].weight.zero_()
    segmenter.merging.score[-1].bias.fill_(merge_logit)
    class_logits = torch.arange(len(config.classes)).expand(2, -1).float()
    points = PointPredictions(torch.zeros(2, config.backbone.channels[0]), class_logits, torch.zeros(2, 3))
    xyz = torch.tensor([[0.0, 0, 0], [0.5, 0, 0]])
    instances = segmenter(points, xyz, torch.zeros(2, dtype=torch.int64), lengths and torch.tensor(lengths))
    assert len(instances.centers) == expected_count
