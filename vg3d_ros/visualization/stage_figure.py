"""A top view of what each stage of ESS3D's decoder prunes and completes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vg3d_ros.errors import InputError
from vg3d_ros.models.ess3d.decoder import DecoderOutput
from vg3d_ros.models.ess3d.pruning import PruningOutput
from vg3d_ros.scene import Scene, get_encoded_maps

SELECTED_COLOR = "#e6007e"
OTHER_COLOR = "#cccccc"
PANEL_SIZE_INCHES = 4.5


def draw_stages(path: Path, scene: Scene, run_query: Callable[[], object]) -> None:
    """Draws the tile with the highest objectness among those that `run_query` decodes."""
    model = get_encoded_maps(scene, "box")[0].model
    outputs: list[DecoderOutput] = []
    with model.network.box.decoder.register_forward_hook(lambda _, __, output: outputs.append(output)):
        run_query()
    if not outputs:
        raise InputError(f"{path} was not written: the sentence asks for nothing, or the map has no object")
    output = max(outputs, key=lambda output: float(output.logits.max()))
    panels = [
        *zip(("scene stage: kept", "target stage: kept"), output.prunings, strict=False),
        *(("completion: added", stage) for stage in output.completions),
        ("head: best", PruningOutput(output.voxels, output.logits, output.logits == output.logits.max())),
    ]

    figure = Figure(figsize=(PANEL_SIZE_INCHES * len(panels), PANEL_SIZE_INCHES), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, stage) in zip(all_axes, panels, strict=True):
        is_selected = stage.is_selected.cpu().numpy()
        voxel_width = stage.voxels.stride * model.config.voxel_size
        for mask, color in ((~is_selected, OTHER_COLOR), (is_selected, SELECTED_COLOR)):
            x, y = np.unique(stage.voxels.coordinates[mask, :2], axis=0).T * model.config.voxel_size
            axes.bar(x, voxel_width, voxel_width, y, align="edge", color=color, edgecolor="white", linewidth=0.3)
        axes.set(title=f"{title} {is_selected.sum()} of {len(is_selected)}", aspect="equal", xlabel="metres")
    figure.savefig(path, dpi=100)
