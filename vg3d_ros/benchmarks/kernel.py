"""One 3 x 3 x 3 convolution on 2 cm voxels, neighbour search included."""

import importlib.util
from functools import partial

import numpy as np
import torch
from rich.table import Table

from vg3d_ros.benchmarks.timing import BenchmarkSetup, Job, measure_medians_ms
from vg3d_ros.geometry import grid
from vg3d_ros.sparse import backends
from vg3d_ros.sparse.voxels import Voxels

VOXEL_SIZE_METRES = 0.02
CHANNEL_COUNTS = (32, 64, 128)
DENSE_MATRIX_SIZE = 2048


@torch.inference_mode()
def run_benchmark(setup: BenchmarkSetup) -> Table:
    xyz = setup.finite_xyz
    keys = grid.find_unique_keys(grid.compute_voxel_keys(xyz - xyz.min(0), VOXEL_SIZE_METRES))[0]
    pair_count = len(Voxels(keys).neighbor_map.pairs.sources)
    default_backend = backends.select_default_backend(setup.device.type, torch.float32)
    peak_gflops = _measure_dense_gflops(setup.device)
    table = Table(
        "channels",
        f"{default_backend} backend, ms",
        "GFLOP/s",
        "% of dense peak",
        "reference, ms",
        "spconv, ms",
        "spconv / ours",
        title=f"Sparse convolution of {len(keys):,} voxels with its neighbour search; "
        f"the dense peak is {peak_gflops:.0f} GFLOP/s",
    )
    for channel_count in CHANNEL_COUNTS:
        features = torch.randn(len(keys), channel_count, device=setup.device)
        weights = torch.randn(27, channel_count, channel_count, device=setup.device)
        jobs: dict[str, Job] = {
            "default": partial(_run_convolution, default_backend, keys, features, weights),
            "reference": partial(_run_convolution, "reference", keys, features, weights),
        }
        if importlib.util.find_spec("spconv"):
            jobs["spconv"] = _create_spconv_job(keys, features)
        times_ms = measure_medians_ms(jobs, 9)
        default_ms = times_ms["default"]
        spconv_ms = times_ms.get("spconv", np.nan)
        gflops = 2 * pair_count * channel_count**2 / default_ms / 1e6
        row = default_ms, gflops, 100 * gflops / peak_gflops, times_ms["reference"], spconv_ms, spconv_ms / default_ms
        table.add_row(str(channel_count), *(f"{value:.1f}" for value in row))
    return table


def _measure_dense_gflops(device: torch.device) -> float:
    """Returns the higher throughput of torch's matrix product and oneDNN's, which is faster on AMD processors."""
    matrix = torch.randn(DENSE_MATRIX_SIZE, DENSE_MATRIX_SIZE, device=device)
    jobs: dict[str, Job] = {"torch": lambda: matrix @ matrix}
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        jobs["oneDNN"] = partial(torch.nn.functional.linear, matrix.to_mkldnn(), matrix.to_mkldnn())
    return 2 * DENSE_MATRIX_SIZE**3 / min(measure_medians_ms(jobs, 7).values()) / 1e6


def _run_convolution(
    backend: backends.Backend, keys: np.ndarray, features: torch.Tensor, weights: torch.Tensor
) -> None:
    with backends.use_backend(backend):
        backends.convolve_features(features, weights, Voxels(keys).neighbor_map)


def _create_spconv_job(keys: np.ndarray, features: torch.Tensor) -> Job:
    import spconv.pytorch as spconv

    coordinates = grid.unpack_keys(keys)
    channel_count = features.shape[1]
    indices = torch.tensor(np.pad(coordinates, ((0, 0), (1, 0))), dtype=torch.int32, device=features.device)
    layer = spconv.SubMConv3d(channel_count, channel_count, 3, bias=False).to(features.device).eval()
    return lambda: layer(spconv.SparseConvTensor(features, indices, (coordinates.max(0) + 1).tolist(), 1))
