"""Simulated rooms as a dataset, for running a recipe or an evaluation without ScanNet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.preprocessing.tiling import estimate_room_bounds
from vg3d_ros.simulation.language.query_sampling import sample_query, sample_viewpoint
from vg3d_ros.simulation.language.spatial_predicates import SceneGraph
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.simulation.scan_generation import is_table_top_seed, simulate_scan

QUERIES_PER_SCAN = 32  # sampled; those without a target are dropped


def build_simulated_dataset(scan_count: int, is_training: bool, with_viewpoints: bool) -> LabelledDataset:
    """A scan's name is its seed. Evaluation uses negative seeds, which no training uses."""
    seeds = (index if is_training else -1 - index for index in range(2 * scan_count))
    scan_names = [str(seed) for seed in seeds if not is_table_top_seed(seed)][:scan_count]
    descriptions = [description for name in scan_names for description in _sample_descriptions(name, with_viewpoints)]
    return LabelledDataset(scan_names, _load_scan, descriptions)


@cache
def _simulate_scan(scan_name: str) -> Scan:
    return simulate_scan(int(scan_name), {})


def _load_scan(scan_name: str) -> LabelledScan:
    scan = _simulate_scan(scan_name)
    class_names = dict(enumerate(instance.category for instance in scan.objects))
    return LabelledScan(scan.xyz, scan.rgb, scan.instance_ids.astype(int), class_names, class_names)


def _sample_descriptions(scan_name: str, with_viewpoints: bool) -> Iterator[Description]:
    scan = _simulate_scan(scan_name)
    rng = RandomGenerator(f"sentences {scan_name}")
    scene_graph, instance_ids = SceneGraph.from_scan(scan, estimate_room_bounds(scan.xyz, 0))
    if not len(instance_ids):
        return
    for _ in range(QUERIES_PER_SCAN):
        viewpoint = sample_viewpoint(rng, scene_graph) if with_viewpoints else None
        query = sample_query(rng, replace(scene_graph, viewpoint=viewpoint))
        if len(query.target_indices):
            target_id = int(instance_ids[rng.choice(list(query.target_indices))])
            target_label = scan.objects[target_id].category
            yield Description(scan_name, target_id, target_label, query.annotated_text.text, viewpoint=viewpoint)
