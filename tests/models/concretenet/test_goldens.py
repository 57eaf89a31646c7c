import numpy as np
import pytest
import torch
from any_device import DEVICE, assert_allclose, assert_array_equal

from vg3d_ros import Grounder
from vg3d_ros.geometry import superpoints
from vg3d_ros.models.checkpoint import load_model
from vg3d_ros.models.concretenet.candidates import run_ln_nms
from vg3d_ros.models.concretenet.decoding import compute_otsu_thresholds, decode_masks
from vg3d_ros.models.concretenet.ensemble import vote_on_masks
from vg3d_ros.models.concretenet.losses import compute_contrastive_loss
from vg3d_ros.models.concretenet.voxelization import voxelize_mean

TOLERANCE = {"atol": 1e-4, "rtol": 0}
CASES = ["small", "dense", "room"]


@pytest.fixture(scope="module")
def paper_grounder(concretenet_checkpoint):
    return Grounder(["mask"], mask_weights=concretenet_checkpoint, device=DEVICE)


@pytest.fixture(scope="module")
def model(concretenet_checkpoint):
    return load_model(concretenet_checkpoint, torch.device(DEVICE))


def get_predicted_indices(labels):
    """Returns each point's index among all predicted instances, as the goldens store it."""
    return np.append(labels.kept_indices, -1)[labels.instance_ids]


@pytest.mark.parametrize("case", CASES)
@torch.inference_mode()
def test_every_stage_matches_the_authors(model, golden, case):
    expected = golden(f"concretenet_{case}")
    cloud = voxelize_mean(expected["in_xyz"], expected["in_rgb"], 0.02)
    pyramid = model.network.backbone(cloud.to_sparse_tensor(DEVICE))
    assert [len(level.voxels) for level in pyramid] == expected["level_counts"].tolist()

    segmentation = model.network.segment_cloud(cloud)
    class_logits = segmentation.points.class_logits
    instances = segmentation.instances
    assert_array_equal(class_logits.argmax(1), expected["semantic_class"])
    assert_array_equal(instances.foreground_indices[instances.candidates.seeds], expected["cand_point"])
    assert_allclose(instances.candidates.descriptors, expected["cand_descriptor"], **TOLERANCE)
    assert_array_equal(instances.merged.instance_ids, expected["merge_map"])
    assert_allclose(instances.merged.embeddings, expected["inst_embedding"], **TOLERANCE)

    masks = instances.masks.compute_probabilities(len(cloud.xyz)).cpu().numpy()
    assert_allclose(compute_otsu_thresholds(masks), expected["otsu"], atol=1e-6)
    for variant, superpoint_ids in (("bare", None), ("sp", expected["in_superpoint"])):
        labels = decode_masks(masks.copy(), class_logits.softmax(1).cpu().numpy(), 2, 100, superpoint_ids)
        assert_array_equal(labels.kept_indices, expected[f"{variant}_kept"])
        assert (get_predicted_indices(labels) != expected[f"{variant}_owner"]).sum() <= 1

    tokens = model.text_encoder(model.text_encoder.tokenize_sentences(expected["in_sentences"].tolist()))
    output = model.network.mask(instances.merged.embeddings, instances.centers, tokens, None)
    assert_allclose(output.instance_features, expected["fused"], **TOLERANCE)
    assert_allclose(output.logits, expected["logits"], **TOLERANCE)
    assert_allclose(model.network.mask.fusion.locate_camera(output.camera_features), expected["camera"], **TOLERANCE)


@pytest.mark.parametrize("case", CASES)
def test_public_api_returns_the_golden_mask(paper_grounder, golden, case):
    expected = golden(f"concretenet_{case}")
    scene = paper_grounder.encode(expected["in_xyz"], expected["in_rgb"], prepare=False)
    for sentence, mask, box in zip(expected["in_sentences"], expected["bare_mask"], expected["bare_box"], strict=True):
        best = paper_grounder.ground(scene, str(sentence)).candidates[0]
        assert_array_equal(best.indices, np.flatnonzero(mask))
        assert_allclose((best.bounds - expected["in_xyz"].mean(0)).ravel(), box, **TOLERANCE)


@pytest.mark.parametrize("case", ["caps", "tiny", "zero"])
def test_ln_nms_matches_the_authors_in_corner_cases(golden, case):
    expected = {key.removeprefix(f"nms_{case}_"): value for key, value in golden("concretenet_operators").items()}
    seeds, members, sizes = run_ln_nms(
        expected["xyz"].T.copy(), expected["heat"], expected["class"].astype(np.int64), 0.3, 150
    )
    index_sums = np.reshape([part.sum() for part in np.split(members, sizes.cumsum()[:-1])], (-1, 2))
    assert_array_equal(seeds, expected["seeds"])
    assert_array_equal(sizes.T, [expected["size"], expected["context_size"]])
    assert_array_equal(index_sums.T, [expected["support_index_sum"], expected["context_index_sum"]])


def test_otsu_thresholds_match_for_saturated_and_constant_masks(golden):
    expected = golden("concretenet_operators")
    assert_allclose(compute_otsu_thresholds(expected["otsu_in"]), expected["otsu_out"], atol=1e-6)


@pytest.mark.parametrize("variant", ["bare", "sp"])
def test_decoding_filters_match_the_authors(golden, variant):
    expected = golden("concretenet_operators")
    class_probabilities = torch.tensor(expected["decode_logits"]).softmax(1).numpy()
    superpoint_ids = expected["decode_superpoint"] if variant == "sp" else None
    labels = decode_masks(expected["decode_probs"], class_probabilities, 2, 100, superpoint_ids)
    assert_array_equal(get_predicted_indices(labels), expected[f"decode_{variant}_owner"])
    for actual, key in ((labels.kept_indices, "kept"), (labels.classes, "class"), (labels.confidences, "confidence")):
        assert_allclose(actual, expected[f"decode_{variant}_{key}"], **TOLERANCE)


def test_ensemble_vote_matches_the_authors(golden):
    expected = golden("concretenet_operators")
    for masks, expected_mask in zip(expected["vote_in"], expected["vote_out"], strict=True):
        assert_array_equal(vote_on_masks([np.flatnonzero(mask) for mask in masks])[1], np.flatnonzero(expected_mask))


def test_mesh_superpoints_match_the_authors(golden):
    arrays = golden("concretenet_operators")
    actual = superpoints.segment_mesh(arrays["mesh_xyz"], arrays["mesh_faces"].astype(int))
    expected = arrays["mesh_superpoint"]
    assert len({*zip(actual, expected, strict=True)}) == len({*actual}) == len({*expected})


def test_public_api_snaps_masks_to_superpoints(paper_grounder, golden):
    expected = golden("concretenet_small")
    scene = paper_grounder.encode(
        expected["in_xyz"], expected["in_rgb"], prepare=False, superpoints=expected["in_superpoint"]
    )
    instance_ids = expected["sp_owner"]
    assert len(scene.objects) == len(expected["sp_kept"])
    for candidate in scene.objects:
        assert_array_equal(candidate.indices, np.flatnonzero(instance_ids == instance_ids[candidate.indices[0]]))


def test_contrastive_loss_follows_its_formula():
    loss = compute_contrastive_loss(
        torch.tensor([[2.0, 0]]), torch.tensor([[[1.0, 0], [0, 3]]]), torch.tensor([[1.0, 0]])
    )
    assert_allclose(loss, 0.1 * np.log1p(np.exp(-1 / 0.3)), rtol=1e-4)
