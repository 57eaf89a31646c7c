"""Measures the model card's figures on held-out simulated rooms.

python -m tools.held_out ASSET_DIRECTORY [WEIGHTS]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import trange

from vg3d_ros import Grounder
from vg3d_ros.datasets.simulated import build_simulated_dataset
from vg3d_ros.evaluation.metrics import CORRECT_IOU_THRESHOLD
from vg3d_ros.evaluation.protocols import evaluate_dataset
from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.geometry.overlap import compute_pairwise_iou
from vg3d_ros.simulation.mesh_assets import MeshAsset, load_mesh_assets
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan_generation import simulate_scan
from vg3d_ros.simulation.shape import Shape
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES, CATEGORIES

RECALL_SCAN_COUNT = 240
CALIBRATION_SCAN_COUNT = 40
MIN_POINT_COUNT = 100  # of an instance that counts in the recall
SCORE_BIN_EDGES = (0.25, 0.5, 0.75, 0.9)
HELD_OUT_TAG = "held out"
HELD_OUT_REPEAT_COUNT = 3  # A category with more assets uses them more often.


@dataclass(frozen=True)
class TaggedAsset(MeshAsset):
    """Adds HELD_OUT_TAG to its adjectives, which identifies its instances in a scan."""

    def build_shape(self, rng: RandomGenerator, category: str) -> Shape:
        shape = super().build_shape(rng, category)
        shape.adjectives.append(HELD_OUT_TAG)
        return shape


def print_recall(grounder: Grounder, asset_directory: Path) -> None:
    """Prints the fraction of each category's instances that have a correctly labelled mask at CORRECT_IOU_THRESHOLD."""
    held_out_assets = {
        category: [TaggedAsset(**vars(asset)) for asset in assets if asset.is_held_out] * HELD_OUT_REPEAT_COUNT
        for category, assets in load_mesh_assets(asset_directory).items()
    }
    asset_hits: dict[str, list[bool]] = defaultdict(list)
    procedural_hits: dict[str, list[bool]] = defaultdict(list)
    for seed in trange(-RECALL_SCAN_COUNT, 0):
        scan = simulate_scan(seed, held_out_assets)
        predictions = grounder.encode(scan.xyz, scan.rgb).objects
        true_bounds = compute_group_bounds(scan.xyz, scan.instance_ids, len(scan.objects))
        predicted_bounds = np.reshape([prediction.bounds for prediction in predictions], (-1, 2, 3))
        is_match = compute_pairwise_iou(true_bounds, predicted_bounds) >= CORRECT_IOU_THRESHOLD
        point_counts = np.bincount(scan.instance_ids, minlength=len(scan.objects))
        for instance, point_count, match_mask in zip(scan.objects, point_counts, is_match, strict=True):
            if point_count >= MIN_POINT_COUNT and instance.category not in BACKGROUND_CLASSES:
                correct_labels = (instance.category, *CATEGORIES[instance.category].subcategories)
                is_hit = any(predictions[index].label in correct_labels for index in np.flatnonzero(match_mask))
                hits = asset_hits if HELD_OUT_TAG in instance.adjectives else procedural_hits
                hits[instance.category].append(is_hit)
    for title, hits in (("Held-out mesh assets", asset_hits), ("New procedural shapes", procedural_hits)):
        recalls = [f"{category} {np.mean(hits[category]):.0%} of {len(hits[category])}" for category in sorted(hits)]
        print(f"{title}:", ", ".join(recalls))


def print_calibration(grounder: Grounder) -> None:
    """Prints the accuracy in each bin of the top candidate's score, and the precision of `found`."""
    dataset = build_simulated_dataset(CALIBRATION_SCAN_COUNT, is_training=False, with_viewpoints=True)
    for mode in grounder.modes:
        records = list(evaluate_dataset(grounder, mode, dataset))
        scores = np.array([record.score for record in records])
        is_found = np.array([record.is_found for record in records])
        is_correct = np.array([record.match.box_iou >= CORRECT_IOU_THRESHOLD for record in records])
        bin_indices = np.digitize(scores, SCORE_BIN_EDGES)
        bin_masks = [bin_indices == index for index in np.unique(bin_indices)]
        bin_summaries = [f"{scores[mask].mean():.2f} -> {is_correct[mask].mean():.0%}" for mask in bin_masks]
        print(f"{mode}, {len(records)} sentences; mean score -> accuracy:", ", ".join(bin_summaries))
        print(f"  found {is_found.mean():.0%}, with precision {is_correct[is_found].mean():.0%}")


def main() -> None:
    weights = sys.argv[2] if len(sys.argv) > 2 else None
    print_calibration(Grounder(box_weights=weights, mask_weights=weights))
    print_recall(Grounder(["mask"], mask_weights=weights), Path(sys.argv[1]))


if __name__ == "__main__":
    main()
