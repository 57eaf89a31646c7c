"""The grounding stage's batches: the frozen backbone's detections in a scan, with sampled queries and their targets."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from vg3d_ros.geometry.overlap import compute_pairwise_iou
from vg3d_ros.models.bundled.box_refiner import DetectedInstances
from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.models.bundled.network import TileFeatures
from vg3d_ros.preprocessing.tiling import TABLETOP_SCALE, Tile, estimate_room_bounds
from vg3d_ros.simulation.language.query import AnnotatedText, LabelledQuery, QuerySpec
from vg3d_ros.simulation.language.query_sampling import sample_query, sample_viewpoint
from vg3d_ros.simulation.language.spatial_predicates import SceneGraph
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.training.bundled.augmentation import augment_scan
from vg3d_ros.training.bundled.class_noise import perturb_class_probabilities

MIN_INSTANCE_COUNT = 3  # in a usable scan, both in the ground truth and in each mode's detections
MATCH_IOU_THRESHOLD = 0.25
MATCH_PADDING = np.array([[-0.02], [0.02]])  # metres at room scale, added to bounds so that flat objects have volume
TABLETOP_HEIGHTS = (0, 0.75)  # metres: the table surface is at either height in the map frame


@dataclass(frozen=True)
class CachedDetections:
    scene_graph: SceneGraph
    mask_features: SegmentedInstances
    box_features: DetectedInstances
    user_queries: list[LabelledQuery]  # a site's own, which have no token labels


@dataclass(frozen=True)
class GroundingSample:
    scene_graph: SceneGraph
    tile_features: TileFeatures
    queries: list[LabelledQuery]
    target_distribution: Tensor  # (B, I) over the detected instances; a row is zero if none is a target
    matched_indices: np.ndarray  # (I,) each detected instance's index in `scene_graph`, or -1


@dataclass
class GroundingDataset(Dataset[list[GroundingSample]]):
    """A batch depends only on its index. Its samples alternate between box and mask mode."""

    scan_paths: list[Path]
    model: BundledModel
    scene_count: int
    query_count: int  # for each scene
    _detection_cache: dict[int, CachedDetections | None] = field(default_factory=dict)

    def __getitem__(self, batch_index: int) -> list[GroundingSample]:
        rng = RandomGenerator(f"grounding {batch_index}")
        samples: list[GroundingSample] = []
        while len(samples) < self.scene_count:
            scan_index = rng.randrange(len(self.scan_paths))
            if scan_index not in self._detection_cache:
                scan = Scan.load(self.scan_paths[scan_index])
                self._detection_cache[scan_index] = _detect_instances(scan, RandomGenerator(scan_index), self.model)
            if detections := self._detection_cache[scan_index]:
                tile_features = detections.mask_features if len(samples) % 2 else detections.box_features
                samples.append(self._build_sample(detections, tile_features, rng))
        return samples

    def _build_sample(
        self, detections: CachedDetections, tile_features: TileFeatures, rng: RandomGenerator
    ) -> GroundingSample:
        user_queries = detections.user_queries
        viewpoint = None if user_queries else sample_viewpoint(rng, detections.scene_graph)
        scene_graph = replace(detections.scene_graph, viewpoint=viewpoint)
        queries = rng.sample(user_queries, min(len(user_queries), self.query_count // 2))
        queries += [sample_query(rng, scene_graph) for _ in range(self.query_count - len(queries))]

        instances = tile_features.instances
        padding = MATCH_PADDING * scene_graph.distance_scale
        ious = compute_pairwise_iou(scene_graph.bounds + padding, instances.bounds.cpu().numpy() + padding)
        is_match = ious > MATCH_IOU_THRESHOLD
        match_weights = ious**2 * is_match
        target_weights = np.array([match_weights[query.target_indices].max(0, initial=0) for query in queries])
        target_distribution = target_weights / target_weights.sum(1, keepdims=True).clip(1e-9)

        instances = replace(
            instances, class_probabilities=perturb_class_probabilities(instances.class_probabilities, rng)
        )
        return GroundingSample(
            scene_graph=scene_graph,
            tile_features=replace(tile_features, instances=instances),
            queries=queries,
            target_distribution=instances.bounds.new_tensor(target_distribution),
            matched_indices=np.where(is_match.any(0), ious.argmax(0), -1),
        )


@torch.no_grad()
def _detect_instances(scan: Scan, rng: RandomGenerator, model: BundledModel) -> CachedDetections | None:
    """Runs the frozen backbone on one augmentation of `scan`. Returns None below MIN_INSTANCE_COUNT."""
    augmented = augment_scan(scan, rng, model.config.voxel_size)
    is_tabletop = scan.table_height is not None
    origin = np.array([0, 0, rng.choice(TABLETOP_HEIGHTS) * is_tabletop])
    tile = Tile(np.arange(0), np.zeros(0), origin, TABLETOP_SCALE if is_tabletop else 1)
    scan = replace(augmented.scan, xyz=tile.from_model(augmented.scan.xyz))
    room_bounds = estimate_room_bounds(scan.xyz, 0)
    tile_features = model.network.extract_instances(
        augmented.cloud, replace(tile, room_bounds=room_bounds), ("box", "mask")
    )
    mask_features = cast(SegmentedInstances, tile_features["mask"])
    box_features = cast(DetectedInstances, tile_features["box"])
    scene_graph, instance_ids = SceneGraph.from_scan(scan, room_bounds)
    if min(len(instance_ids), len(mask_features.instances), len(box_features.instances)) < MIN_INSTANCE_COUNT:
        return None
    user_queries = [
        LabelledQuery(
            annotated_text=AnnotatedText(text, [], []),
            spec=QuerySpec(scan.objects[target_id].category),
            target_indices=np.flatnonzero(instance_ids == target_id),
        )
        for text, target_id in scan.user_queries
        if target_id in instance_ids
    ]
    return CachedDetections(scene_graph, replace(mask_features, masks=[]), box_features, user_queries)
