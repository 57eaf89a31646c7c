from dataclasses import replace

import numpy as np
import pytest
import torch
from any_device import DEVICE, assert_allclose, assert_array_equal

from vg3d_ros import Grounder
from vg3d_ros.geometry import grid
from vg3d_ros.models.ess3d import losses
from vg3d_ros.scene import get_encoded_maps
from vg3d_ros.sparse.layers import SparseConv, max_pool
from vg3d_ros.sparse.voxels import SparseTensor, Voxels

TOLERANCE = {"atol": 2e-4, "rtol": 0}
QUERY_KEYS = ("q0", "q1")


@pytest.fixture(scope="module")
def paper_grounder(ess3d_checkpoint):
    return Grounder(["box"], box_weights=ess3d_checkpoint, device=DEVICE)


@pytest.mark.parametrize("name", ["conv3_s1", "conv3_s2", "conv1_s2", "up3_s2", "maxpool"])
def test_operators_match_minkowski_engine(golden, name):
    expected = golden("ess3d_operators")
    features = torch.tensor(expected["in.feats"], device=DEVICE)
    x = SparseTensor(features, Voxels(grid.pack_keys(expected["in.coords"]), 4))
    if name == "maxpool":
        actual = max_pool(x)
    else:
        kernel = torch.tensor(expected[f"{name}.kernel"], device=DEVICE)
        layer = SparseConv(3, 5, 1 if len(kernel) == 1 else 3).to(DEVICE).requires_grad_(False)
        layer.weight[:] = kernel.view(*[layer.kernel_size] * 3, 3, 5).transpose(0, 2).reshape(-1, 5)
        output_voxels = {"conv3_s1": x.voxels, "up3_s2": x.voxels.generate_children()}.get(name, x.voxels.coarser)
        actual = layer(x, output_voxels)
    assert_array_equal(actual.voxels.coordinates, expected[f"{name}.coords"])
    assert_allclose(actual.features, expected[f"{name}.feats"], **TOLERANCE)


@pytest.mark.parametrize("room_name", "abc")
@torch.inference_mode()
def test_every_stage_matches_the_authors(paper_grounder, golden, room_name):
    expected = golden(f"ess3d_room_{room_name}")
    [encoded_map] = get_encoded_maps(paper_grounder.encode(expected["xyz"], expected["rgb"], prepare=False), "box")
    model = encoded_map.model
    [(levels, _)] = encoded_map.merged_tiles["box"]
    for level, key in zip((levels.fine, levels.middle, levels.coarse), ("layer2", "layer3", "layer4"), strict=True):
        assert_array_equal(level.voxels.coordinates, expected[f"{key}.coords"])
        assert_allclose(level.features[expected[f"{key}.rows"].astype(int)], expected[f"{key}.feats"], **TOLERANCE)
    for query in QUERY_KEYS:
        voxels = Voxels(grid.pack_keys(expected[f"{query}.completion.coords"]), 16)  # the authors' random draw
        query_levels = replace(levels, completion_candidates=SparseTensor(levels.fine.gather_features(voxels), voxels))
        output = model.network.box(
            query_levels, model.encode_query(str(expected[f"{query}.sentence"]), normalize=False)
        )
        stage_keys = (("scene", "keep"), ("target", "keep"), ("completion", "added"))
        for stage, (key, mask_key) in zip(output.prunings + output.completions, stage_keys, strict=True):
            assert_allclose(stage.logits, expected[f"{query}.{key}.logit"], **TOLERANCE)
            assert_array_equal(stage.is_selected, expected[f"{query}.{key}.{mask_key}"])
        assert_array_equal(output.voxels.coordinates, expected[f"{query}.final.coords"])
        assert_allclose(output.logits, expected[f"{query}.final.logit"], **TOLERANCE)
        assert_allclose(output.regression, expected[f"{query}.final.regression"], **TOLERANCE)


@pytest.mark.parametrize("room_name", "ab")
def test_public_api_returns_the_golden_box(paper_grounder, golden, room_name):
    expected = golden(f"ess3d_room_{room_name}")
    scene = paper_grounder.encode(expected["xyz"], expected["rgb"], prepare=False)
    for query in QUERY_KEYS:
        best = paper_grounder.ground(scene, str(expected[f"{query}.sentence"])).candidates[0]
        assert_allclose([*best.bounds.mean(0), *np.ptp(best.bounds, axis=0)], expected[f"{query}.box"], **TOLERANCE)
        assert_allclose(best.score, expected[f"{query}.score"], **TOLERANCE)


def test_target_is_assigned_its_32_nearest_voxels():
    voxels = Voxels(grid.pack_keys(np.arange(100)[:, None] * [16, 0, 0]), 16)
    target_bounds = torch.tensor([[[7.55, -1, -1], [8.55, 1, 1]]])
    assert_array_equal((losses.assign_targets(voxels, 0.01, [target_bounds]) == 0).nonzero()[:, 0], np.arange(35, 67))


def test_focal_loss_follows_its_formula():
    actual = losses.compute_focal_loss(torch.zeros(2), torch.tensor([True, False]))
    assert_allclose(actual, np.log(2) / 4 * np.array([0.25, 0.75]), rtol=1e-6)
