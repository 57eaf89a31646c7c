import numpy as np
import pytest
import torch
from any_device import DEVICE, assert_allclose

from vg3d_ros.models.checkpoint import load_model
from vg3d_ros.models.concretenet import losses
from vg3d_ros.models.concretenet.voxelization import voxelize_mean
from vg3d_ros.models.convert_checkpoint import map_state_key
from vg3d_ros.training.concretenet.dataset import ConcreteNetBatch, ConcreteNetSample
from vg3d_ros.training.concretenet.loss import ConcreteNetLoss, ConcreteNetStage

GOLDEN_TERM_NAMES = {
    "semantic": "sem",
    "offset": "off",
    "heatmap": "cen",
    "merge": "agg",
    "mask": "mask",
    "selection": "sel",
    "contrastive": "con",
    "camera": "cam",
}
GOLDEN_IGNORE_INDEX = -100


def build_sample(case):
    unique_ids, group_indices = np.unique(np.append(case["gt_instance"], GOLDEN_IGNORE_INDEX), return_inverse=True)
    return ConcreteNetSample(
        cloud=voxelize_mean(case["in_xyz"], case["in_rgb"], 0.02),
        classes=case["gt_semantic"].clip(-1).astype(int),
        instance_ids=group_indices[:-1] - 1,
        sentences=case["in_sentences"].tolist(),
        target_ids=np.searchsorted(unique_ids, case["gt_target"]) - 1,
        camera_positions=case["gt_camera"],
    )


@pytest.fixture(scope="module")
def model(concretenet_checkpoint):
    return load_model(concretenet_checkpoint, torch.device(DEVICE))


@pytest.mark.parametrize(("phase", "max_instances"), [("joint", 30), ("capped", 20)])
def test_losses_and_gradients_match_the_authors_given_their_indexing_bug(
    model, golden, monkeypatch, phase, max_instances
):
    expected = golden("concretenet_train")
    matched_indices = expected[f"{phase}_matched_inst"].astype(int)
    compute_correct_loss = losses.compute_contrastive_loss

    def compute_misindexed_loss(sentence_embeddings, instance_embeddings, targets, candidate_mask):
        """The authors index all instances with the target's rank among the matched instances."""
        misindexed_targets = torch.zeros_like(targets)
        misindexed_targets[:, : len(matched_indices)] = targets[:, matched_indices]
        logits = torch.cosine_similarity(sentence_embeddings[:, None], instance_embeddings, dim=2) / 0.3
        correction = 0.1 * (logits * (misindexed_targets - targets)).sum() / targets.sum()
        return compute_correct_loss(sentence_embeddings, instance_embeddings, targets, candidate_mask) - correction

    monkeypatch.setattr(losses, "compute_contrastive_loss", compute_misindexed_loss)
    stage = ConcreteNetStage(epochs=1, batch_size=2, max_instances=max_instances)
    loss = ConcreteNetLoss(model, stage).eval().requires_grad_()
    loss.zero_grad()
    terms = loss(ConcreteNetBatch([build_sample(golden(f"concretenet_{case}")) for case in ("small", "dense")], 0))
    for name, golden_name in GOLDEN_TERM_NAMES.items():
        assert_allclose(terms[name].item(), expected[f"{phase}_loss_{golden_name}"], atol=1e-4, err_msg=name)

    sum(terms.values()).backward()
    prefix = f"{phase}_grad_"
    gradients = {
        prefix + map_state_key(name, "concretenet"): parameter.grad
        for name, parameter in model.network.named_parameters()
    }
    golden_keys = [key for key in expected if key.startswith(prefix)]
    assert golden_keys
    for key in golden_keys:
        tolerance = 2e-4 * np.abs(expected[key]).max()
        assert_allclose(gradients[key].ravel(), expected[key].ravel(), atol=tolerance, err_msg=key)
