import numpy as np
import torch
from any_device import DEVICE, assert_allclose

from vg3d_ros.models.checkpoint import load_model
from vg3d_ros.models.convert_checkpoint import map_state_key
from vg3d_ros.models.ess3d.voxelization import voxelize_first_point
from vg3d_ros.training.ess3d.dataset import Ess3dSample
from vg3d_ros.training.ess3d.loss import Ess3dLoss


def build_sample(room, step, sample_index):
    def get_bounds(key):
        centers, sizes = np.hsplit(step[f"s{sample_index}.{key}"].astype(float), 2)
        return np.stack([centers - sizes / 2, centers + sizes / 2], 1)

    return Ess3dSample(
        cloud=voxelize_first_point(room["xyz"], room["rgb"], 0.01),
        sentence=str(room["q0.sentence"]),
        target_bounds=get_bounds("targets"),
        related_bounds=get_bounds("related_box"),
        scene_bounds=get_bounds("scene_boxes"),
    )


def test_losses_and_gradients_match_the_authors(ess3d_checkpoint, golden):
    expected = golden("ess3d_train")
    samples = [build_sample(golden(f"ess3d_room_{name}"), expected, index) for index, name in enumerate("ab")]
    model = load_model(ess3d_checkpoint, torch.device(DEVICE))
    model.text_encoder.double()
    loss = Ess3dLoss(model).double().train().requires_grad_()
    for module in loss.modules():
        if isinstance(module, torch.nn.Dropout | torch.nn.MultiheadAttention):
            module.eval()
    model.network.box.decoder.target.generated_voxel_range = (int(expected["fine_budget"]),) * 2

    terms = loss(samples)
    for name, term in terms.items():
        assert_allclose(term.item(), expected[f"loss.{name}"], atol=1e-5)
    assert_allclose(
        model.network.box.decoder.position_embedding[1].running_mean, expected["pos_running_mean_after"], atol=1e-5
    )

    sum(terms.values()).backward()
    gradients = {map_state_key(name, "ess3d"): parameter.grad for name, parameter in model.network.named_parameters()}
    assert set(gradients) == set(expected["grad.names"].tolist())
    gradient_norms = torch.stack([gradients[name].norm() for name in expected["grad.names"]])
    assert_allclose(gradient_norms, expected["grad.norms"], rtol=1e-4, atol=1e-7)
    assert_allclose(gradients["head.bbox_conv.kernel"].T, expected["grad.head.bbox_conv.kernel"], atol=1e-6)
