"""Runs on CUDA if available. Otherwise a fake device checks that no operation mixes CPU and GPU tensors."""

import pytest
import torch
from rooms import SOFA
from small_recipes import TINY_RECIPE, write_small_recipe
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from vg3d_ros import Grounder, Viewpoint
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS
from vg3d_ros.sparse import backends
from vg3d_ros.training.recipes import read_recipe
from vg3d_ros.training.run import TrainingRun

pytestmark = pytest.mark.filterwarnings("ignore:CUDA is not available")
CPU, GPU = torch.device("cpu"), torch.device("cuda")


def is_on_gpu(value):
    return getattr(value, "on_gpu", False)


def is_cuda_device(value):
    return isinstance(value, (str, torch.device)) and str(value).startswith("cuda")


class FakeCudaMode(TorchFunctionMode):
    """Computes on the CPU, and marks the tensors that would be on the GPU."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, leaves = function.__name__, tree_leaves((args, kwargs))
        tensors = [value for value in leaves if isinstance(value, Tensor)]
        if function == Tensor.device.__get__ and is_on_gpu(args[0]):
            return GPU
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs or {})
        has_gpu_input = any(map(is_on_gpu, tensors))
        assert not (has_gpu_input and name in ("numpy", "__array__")), "only a tensor on the CPU can become an array"
        if name in ("__getitem__", "__setitem__"):  # indices may be on the CPU
            assert is_on_gpu(args[0]) or not has_gpu_input, "a tensor on the CPU cannot be indexed from the GPU"
            tensors = [value for value in (args[0], *args[2:]) if isinstance(value, Tensor)]
        if has_gpu_input and name not in ("to", "copy_", "new_tensor", "__set__", "_has_compatible_shallow_copy_type"):
            assert all(is_on_gpu(value) or not value.ndim for value in tensors), f"{name} mixes CPU and GPU tensors"
        args, kwargs = tree_map(lambda value: CPU if is_cuda_device(value) else value, (args, kwargs or {}))
        result = function(*args, **kwargs)
        if name == "cpu" or (any(map(is_cuda_device, leaves)) and result is next(iter(tensors), None)):
            result = result.clone()
        if (has_gpu_input or any(map(is_cuda_device, leaves))) and name != "cpu":
            for value in [args[0]] if name == "__set__" else tree_leaves(result):  # a module moves by setting `data`
                if isinstance(value, Tensor):
                    value.on_gpu = True
        return result


@pytest.fixture
def gpu():
    if torch.cuda.is_available():
        yield
        return
    with FakeCudaMode(), backends.use_backend("reference"):
        yield


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_the_bundled_weights_answer_on_a_gpu(gpu, room, mode):
    grounder = Grounder([mode], device="cuda")
    result = grounder.ground(grounder.encode(room.xyz, room.rgb), "the sofa", mode, Viewpoint((1, 1, 1), (0, 1, 0)))
    assert grounder.device == GPU
    assert result.status == "found"
    assert room.compute_box_iou(result.candidates[0].bounds, SOFA) > 0.6


@pytest.mark.parametrize(("mode", "checkpoint"), [("box", "ess3d_checkpoint"), ("mask", "concretenet_checkpoint")])
def test_the_papers_models_give_the_same_answer_on_a_gpu(request, room, mode, checkpoint):
    def compute_top_bounds(device):
        grounder = Grounder([mode], weights, weights, device)
        scene = grounder.encode(room.xyz[::8], room.rgb[::8], prepare=False)
        return grounder.ground(scene, "the chair").candidates[0].bounds

    weights = request.getfixturevalue(checkpoint)
    expected = compute_top_bounds("cpu")
    request.getfixturevalue("gpu")
    assert compute_top_bounds("cuda") == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("name", ["bundled", "ess3d/scanrefer", "ess3d/sampled_pruning", "concretenet/scanrefer"])
def test_losses_of_each_stage_are_computed_on_a_gpu(gpu, name, scannet, tmp_path, monkeypatch):
    total_losses = []

    def run_one_step(loss, batches, *_, **__):
        total_losses.append(sum(loss.to(GPU).train()(batches[3]).values()))

    recipe = TINY_RECIPE if name == "bundled" else read_recipe(write_small_recipe(name, tmp_path), scannet)
    monkeypatch.setattr(f"{type(recipe).__module__}.train_stage", run_one_step)
    run = TrainingRun(tmp_path, BUNDLED_WEIGHTS if name == "bundled" else None)
    monkeypatch.setattr(run.process_state, "device", GPU)
    recipe.train(run)
    assert total_losses
    assert all(loss.device.type == "cuda" and loss.isfinite() for loss in total_losses)
