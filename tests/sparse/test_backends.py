import numpy as np
import pytest
import torch
from any_device import DEVICE
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from vg3d_ros.geometry import grid
from vg3d_ros.sparse import backends
from vg3d_ros.sparse.voxels import DeviceVoxels, Voxels

KERNEL_MAP_BUILDERS = {
    "submanifold": lambda voxels: voxels.build_kernel_map(voxels, 3),
    "strided": lambda voxels: voxels.build_kernel_map(voxels.coarser, 3),
    "strided pointwise": lambda voxels: voxels.build_kernel_map(voxels.coarser, 1),
    "down": lambda voxels: voxels.build_kernel_map(voxels.coarser, 2),
    "up": lambda voxels: voxels.coarser.build_kernel_map(voxels, 2),
    "generative": lambda voxels: voxels.coarser.build_kernel_map(voxels.coarser.generate_children(), 3),
}
for_random_cases = given(
    st.sampled_from(sorted(KERNEL_MAP_BUILDERS)), st.integers(1, 1500), st.integers(1, 70), st.integers(1, 70)
)


def create_random_voxels(voxel_count, radius=7):
    return Voxels(
        np.unique(grid.pack_keys(np.random.default_rng(voxel_count).integers(-radius, radius, (voxel_count, 3))))
    )


def compute_output_and_gradients(backend, geometry, voxel_count, in_channels, out_channels, device="cpu"):
    kernel_map = KERNEL_MAP_BUILDERS[geometry](create_random_voxels(voxel_count))
    generator = torch.Generator().manual_seed(0)

    def create_tensor(*shape):
        return torch.randn(shape, generator=generator).to(device).requires_grad_()

    features = create_tensor(len(kernel_map.source_keys), in_channels)
    weights = create_tensor(len(kernel_map.offsets), in_channels, out_channels)
    gradient = create_tensor(len(kernel_map.target_keys), out_channels)
    with backends.use_backend(backend):
        output = backends.convolve_features(features, weights, kernel_map)
    return [tensor.cpu() for tensor in (output, *torch.autograd.grad(output, (features, weights), gradient))]


def assert_matches_reference(backend, *case, device="cpu"):
    actual = compute_output_and_gradients(backend, *case, device)
    assert_close(actual, compute_output_and_gradients("reference", *case), atol=1e-3, rtol=1e-4)


@pytest.fixture
def one_thread():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


def test_the_reference_is_a_dense_convolution():
    voxels = create_random_voxels(400)
    weights = torch.randn(27, 4, 5)
    features = torch.randn(len(voxels), 4)
    dense = torch.zeros(4, 14, 14, 14)
    x, y, z = (voxels.coordinates + 7).T
    dense[:, x, y, z] = features.T
    expected = torch.conv3d(dense, weights.view(3, 3, 3, 4, 5).permute(4, 3, 0, 1, 2), padding=1)[:, x, y, z].T
    with backends.use_backend("reference"):
        assert_close(backends.convolve_features(features, weights, voxels.neighbor_map), expected, atol=1e-4, rtol=1e-4)


@for_random_cases
def test_numba_matches_the_reference(geometry, voxel_count, in_channels, out_channels):
    assert_matches_reference("numba", geometry, voxel_count, in_channels, out_channels)


@for_random_cases
def test_numba_under_autocast_only_rounds_its_operands(geometry, voxel_count, in_channels, out_channels):
    with torch.autocast("cpu", torch.bfloat16):
        rounded = compute_output_and_gradients("numba", geometry, voxel_count, in_channels, out_channels)
    for actual, expected in zip(
        rounded,
        compute_output_and_gradients("reference", geometry, voxel_count, in_channels, out_channels),
        strict=True,
    ):
        assert actual.dtype == torch.float32
        assert_close(actual, expected, atol=0.02 * (1 + expected.abs().max().item()), rtol=0)


@pytest.mark.parametrize("geometry", KERNEL_MAP_BUILDERS)
@pytest.mark.parametrize("voxel_count", [1, 900])
def test_spconv_matches_the_reference(geometry, voxel_count, one_thread, monkeypatch):
    ops = pytest.importorskip("spconv.pytorch.ops", reason="needs spconv")
    if not torch.cuda.is_available():  # its backward pass asks for a CUDA stream even on the CPU
        monkeypatch.setattr(ops, "get_current_stream", lambda: 0)
    assert_matches_reference("spconv", geometry, voxel_count, 19, 40, device=DEVICE)


@pytest.mark.parametrize("geometry", KERNEL_MAP_BUILDERS)
@pytest.mark.parametrize(("voxel_count", "in_channels", "out_channels"), [(1, 19, 40), (300, 19, 40), (70, 144, 144)])
def test_triton_matches_the_reference(geometry, voxel_count, in_channels, out_channels):
    pytest.importorskip("triton", reason="needs Triton")
    assert_matches_reference("triton", geometry, voxel_count, in_channels, out_channels, device=DEVICE)


@pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("in_channels", "out_channels"), [(16, 32), (64, 32), (64, 64), (192, 96)])
def test_triton_under_autocast_only_rounds(dtype, in_channels, out_channels):
    with torch.autocast("cuda", dtype):
        rounded = compute_output_and_gradients("triton", "submanifold", 1500, in_channels, out_channels, "cuda")
    for actual, expected in zip(
        rounded, compute_output_and_gradients("reference", "submanifold", 1500, in_channels, out_channels), strict=True
    ):
        assert (actual - expected).norm() < 0.01 * expected.norm()


def test_device_voxels_match_host_voxels():
    voxels = create_random_voxels(900, radius=20).repeat_batch(2)
    device_voxels = DeviceVoxels(torch.tensor(voxels.keys))
    assert (device_voxels.coarser.coarser.coordinates.numpy() == voxels.coarser.coarser.coordinates).all()
    assert (
        device_voxels.coarser.find_parent_indices(device_voxels).numpy() == voxels.coarser.find_parent_indices(voxels)
    ).all()


def test_numba_output_is_bitwise_independent_of_the_thread_count(request):
    expected = compute_output_and_gradients("numba", "submanifold", 1500, 32, 32)
    request.getfixturevalue("one_thread")
    assert_close(compute_output_and_gradients("numba", "submanifold", 1500, 32, 32), expected, atol=0, rtol=0)


def test_pointwise_is_a_matrix_product():
    features = torch.randn(1500, 35)
    weight = torch.randn(35, 20)
    assert_close(backends.multiply_pointwise(features, weight), features @ weight, atol=1e-4, rtol=1e-4)


def test_kernel_map_never_pairs_voxels_of_different_samples():
    batch = create_random_voxels(300).repeat_batch(3)
    pairs = batch.neighbor_map.pairs
    assert (batch.batch_indices[pairs.sources] == batch.batch_indices[pairs.targets]).all()
    assert len(batch.coarser) == 3 * len(create_random_voxels(300).coarser)
