"""A training step of the bundled backbone: forward, backward and AdamW."""

from functools import partial

import torch
from rich.table import Table

from vg3d_ros.benchmarks.timing import BenchmarkSetup, measure_medians_ms
from vg3d_ros.models.base import GroundingNetwork
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.models.bundled.voxelization import voxelize_surface_features
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.preprocessing.gate import validate_cloud
from vg3d_ros.preprocessing.pipeline import preprocess_cloud
from vg3d_ros.sparse import backends
from vg3d_ros.sparse.voxels import SparseTensor, Voxels


def run_benchmark(setup: BenchmarkSetup) -> Table:
    config = read_model_config(BUNDLED_WEIGHTS)
    validated = validate_cloud(setup.points, "z", "m", BundledModel.tiling, None)
    cloud = preprocess_cloud(validated.cloud, validated.up, BundledModel.tiling)
    tile_xyz = cloud.xyz[cloud.tiles[0].point_indices]
    x = voxelize_surface_features(tile_xyz, None, config.voxel_size).to_sparse_tensor(setup.device)
    backbone = GroundingNetwork(config).backbone.to(setup.device)
    optimizer = torch.optim.AdamW(backbone.parameters(), fused=True)

    def run_step(backend: backends.Backend) -> None:
        with backends.use_backend(backend):  # new voxels, so that the neighbour search is timed too
            backbone(SparseTensor(x.features, Voxels(x.voxels.keys)))[0].features.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    backend = backends.select_default_backend(setup.device.type, torch.float32)
    times_ms = measure_medians_ms(
        {"default": partial(run_step, backend), "reference": partial(run_step, "reference")}, 5
    )
    title = f"Training step of the U-Net on {len(x.voxels):,} voxels"
    table = Table(f"{backend} backend, ms", "reference, ms", "reference / ours", title=title)
    ratio = times_ms["reference"] / times_ms["default"]
    table.add_row(f"{times_ms['default']:.0f}", f"{times_ms['reference']:.0f}", f"{ratio:.1f}")
    return table
