"""The time of each stage, for the cloud's largest tile and one sentence."""

from functools import partial
from typing import cast

import torch
from rich.table import Table

from vg3d_ros.benchmarks.timing import SENTENCES, BenchmarkSetup, Job, measure_medians_ms
from vg3d_ros.cloud.points import Points
from vg3d_ros.grounder import Grounder
from vg3d_ros.models.base import SearchScope
from vg3d_ros.models.bundled import tta
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.options import MODES
from vg3d_ros.preprocessing.gate import validate_cloud
from vg3d_ros.preprocessing.pipeline import preprocess_cloud
from vg3d_ros.scene import get_encoded_maps


@torch.inference_mode()
def run_benchmark(setup: BenchmarkSetup) -> Table:
    scene = Grounder(device=str(setup.device)).encode(setup.points.xyz, setup.points.rgb)
    [encoded_map] = get_encoded_maps(scene, "mask")
    model = cast(BundledModel, encoded_map.model)
    network = model.network
    tile = max(encoded_map.cloud.tiles, key=lambda tile: len(tile.point_indices))
    tile_points = Points(encoded_map.cloud.xyz, encoded_map.cloud.rgb).select_indices(tile.point_indices)

    run_gate = partial(validate_cloud, setup.points, "auto", "auto", model.tiling, model.tile_scorer)
    validated = run_gate()
    cloud = model.voxelize_tile(tile_points, tile)

    def run_backbone_twice() -> tuple[tta.BackboneOutput, tta.BackboneOutput]:
        flipped_cloud = tta.flip_input(cloud, model.config.voxel_size, tile.is_tabletop)
        return network.run_backbone(cloud, True), network.run_backbone(flipped_cloud, True)

    original, flipped = run_backbone_twice()
    detections = tta.average_detections(network.box.detection_head, original, flipped)

    def run_box_head() -> None:
        network.box.detect_instances(
            original, tta.average_detections(network.box.detection_head, original, flipped), tile
        )

    def run_mask_head() -> None:
        points = tta.average_point_predictions(network.mask.segmenter, original, flipped)
        network.mask.segment_tile(original, points, detections, tile)

    query = model.encode_query(SENTENCES[0])
    jobs: dict[str, Job] = {
        "encode: validate": run_gate,
        "encode: level and tile": partial(preprocess_cloud, validated.cloud, validated.up, model.tiling),
        "encode: voxelise": partial(model.voxelize_tile, tile_points, tile),
        "encode: backbone, with test-time augmentation": run_backbone_twice,
        "encode: box head": run_box_head,
        "encode: mask head": run_mask_head,
        "ground: text encoder, command tagger and query parser": partial(model.encode_query, SENTENCES[0]),
    }
    for mode in MODES:
        score_instances = partial(model.score_instances, encoded_map.merged_tiles[mode], query, SearchScope())
        jobs[f"ground: relation scorer and {mode} head"] = score_instances
    table = Table("stage", "ms", title="Stages")
    for name, time_ms in measure_medians_ms(jobs, 9).items():
        table.add_row(name, f"{time_ms:.1f}")
    return table
