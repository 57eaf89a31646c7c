"""Converts a site's labelled clouds to the simulator's scan format, for the bundled recipe."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vg3d_ros.datasets.labelled_dataset import Description, LabelledDataset, LabelledScan
from vg3d_ros.geometry import grid
from vg3d_ros.grounder import Grounder
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.preprocessing.tiling import Tile
from vg3d_ros.result import Candidate
from vg3d_ros.scene import get_encoded_maps
from vg3d_ros.simulation.materials import find_nearest_colour_name
from vg3d_ros.simulation.scan import Scan, SceneObject
from vg3d_ros.training.manifest import find_started_stages
from vg3d_ros.training.run import TrainingRun
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES

POINT_SPACING = 0.02  # metres, in the model's frame
FLOOR_OFFSET = 0.025  # metres from the bottom of a tile's room bounds to the floor surface
MAX_FLOOR_HEIGHT = 0.06  # metres
MIN_CEILING_HEIGHT = 2.2  # metres
MIN_TILE_POINT_COUNT = 2000
MIN_UNLABELLED_FRACTION = 0.5  # of a predicted instance's points, for it to become a pseudo-label


@dataclass(frozen=True)
class _PointLabels:
    instance_ids: np.ndarray  # (N,) indices into `class_names`; 0 where neither annotated nor predicted
    class_names: list[str]  # of each instance, starting with BACKGROUND_CLASSES
    id_by_annotation: dict[int, int]  # maps the user's instance ids to these


def prepare_site_scans(run: TrainingRun, dataset: LabelledDataset) -> list[Path]:
    """Returns the paths of the site's scans, one per tile. The initial weights pseudo-label the unlabelled points."""
    directory = run.output_directory / "site-scans"
    # A resumed run may omit --start, and then could not reproduce the pseudo-labels.
    is_resumed = find_started_stages(run.output_directory) and any(directory.glob("*.npz"))
    if run.process_state.is_main_process and not is_resumed:
        _write_site_scans(dataset, run.start_directory, directory)
    run.process_state.wait_for_everyone()
    return sorted(directory.glob("*.npz"))


def _write_site_scans(dataset: LabelledDataset, weights_directory: Path | None, output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for stale_path in output_directory.glob("*.npz"):
        stale_path.unlink()
    grounder = Grounder(["mask"], mask_weights=weights_directory)
    for scan_name in dataset.scan_names:
        scan = dataset.load_scan(scan_name)
        scene = grounder.encode(scan.xyz, scan.rgb)
        cloud = get_encoded_maps(scene, "mask")[0].cloud
        labels = _merge_pseudo_labels(scan, scene.objects)
        for tile_index, tile in enumerate(cloud.tiles):
            tile_scan = _build_tile_scan(cloud, tile, labels, dataset.descriptions_by_scan.get(scan_name, []))
            if len(tile_scan.xyz) > MIN_TILE_POINT_COUNT:
                tile_scan.save(output_directory / f"{scan_name}-{tile_index}.npz")


def _merge_pseudo_labels(scan: LabelledScan, predictions: list[Candidate]) -> _PointLabels:
    """Annotations overwrite predictions."""
    instance_ids = np.zeros(len(scan.xyz), np.int64)
    class_names = list(BACKGROUND_CLASSES)
    for prediction in predictions:
        if (scan.instance_ids[prediction.indices] < 0).mean() > MIN_UNLABELLED_FRACTION:
            instance_ids[prediction.indices] = len(class_names)
            class_names.append(prediction.label)
    id_by_annotation = {}
    for annotation_id, class_name in scan.classes.items():
        id_by_annotation[annotation_id] = len(class_names)
        instance_ids[scan.instance_ids == annotation_id] = len(class_names)
        class_names.append(class_name)
    return _PointLabels(instance_ids, class_names, id_by_annotation)


def _build_tile_scan(
    cloud: PreprocessedCloud, tile: Tile, labels: _PointLabels, descriptions: list[Description]
) -> Scan:
    keys = grid.compute_voxel_keys(cloud.xyz[tile.point_indices], POINT_SPACING / tile.scale)
    indices = tile.point_indices[np.unique(keys, return_index=True)[1]]
    floor_height = tile.room_bounds[0, 2] + FLOOR_OFFSET
    xyz = (cloud.xyz[indices] - (*tile.origin[:2], floor_height)).astype(np.float32)
    rgb = np.zeros(xyz.shape, np.uint8) if cloud.rgb is None else cloud.rgb[indices]

    ids_by_height = np.array([BACKGROUND_CLASSES.index(name) for name in ("floor", "wall", "ceiling")])
    background_ids = ids_by_height[np.digitize(xyz[:, 2], [MAX_FLOOR_HEIGHT, MIN_CEILING_HEIGHT])]
    site_ids = labels.instance_ids[indices]
    present_ids, instance_ids = np.unique(np.where(site_ids > 0, site_ids, background_ids), return_inverse=True)

    mean_colors = grid.compute_group_means(rgb, instance_ids, len(present_ids)) / 255
    # Annotations have no heading, so each object is assumed to face the tile's centroid.
    directions = xyz.mean(0) - grid.compute_group_means(xyz, instance_ids, len(present_ids))
    objects = [
        SceneObject(labels.class_names[site_id], find_nearest_colour_name(color), [], float(np.arctan2(y, x)))
        for site_id, color, (x, y, _) in zip(present_ids, mean_colors, directions, strict=True)
    ]
    index_by_site_id = {site_id: index for index, site_id in enumerate(present_ids.tolist())}
    user_queries = [
        (description.text, index_by_site_id[site_id])
        for description in descriptions
        if (site_id := labels.id_by_annotation[description.target_id]) in index_by_site_id
    ]
    table_height = float(tile.origin[2] - floor_height) if tile.scale != 1 else None
    return Scan(xyz, rgb, instance_ids, objects, table_height, cloud.rgb is not None, user_queries)
