"""Tests which positions have a line of sight to a box, and so are not behind a wall from it."""

import numpy as np

from vg3d_ros.approach.occupancy import CELL_SIZE, LAYER_COUNT
from vg3d_ros.jit import compile_kernel

# Lengths are metres.
TARGET_HEIGHT_FRACTION = 0.75  # of the box
EYE_OFFSETS = (0.5, 0.0)  # above the target: over the edge of a counter, and under a desk or into a shelf
BOX_PADDING = 0.05  # voxels this close to the box are the object's own
MIN_TARGET_DISTANCE = 0.07  # a nearer column may be the wall that the object hangs on
WALL_LAYER_RANGE = (2, 10)  # above the box; a column that is occupied throughout is a wall, also inside the padding
RAY_STEP = CELL_SIZE / 2


@compile_kernel()
def find_first_visible(
    positions: np.ndarray, layer_masks: np.ndarray, center: np.ndarray, size: np.ndarray, x_axis: np.ndarray
) -> int:
    """Returns the index of the first of the (N, 2) `positions` with a line of sight to the box, or -1.

    `positions` and `center` are relative to the corner of cell (0, 0) of `layer_masks`, at floor height. `x_axis` is
    the (2,) direction of `size[0]`.
    """
    for index in range(len(positions)):
        for eye_offset in EYE_OFFSETS:
            if _is_ray_clear(positions[index], eye_offset, layer_masks, center, size, x_axis):
                return index
    return -1


@compile_kernel()
def _is_ray_clear(
    position: np.ndarray,
    eye_offset: float,
    layer_masks: np.ndarray,
    center: np.ndarray,
    size: np.ndarray,
    x_axis: np.ndarray,
) -> bool:
    target_height = center[2] + (TARGET_HEIGHT_FRACTION - 0.5) * size[2]
    top_layer = int((center[2] + size[2] / 2) / CELL_SIZE)
    wall_mask = 0
    if 0 <= top_layer < LAYER_COUNT - WALL_LAYER_RANGE[1]:
        wall_mask = ((1 << WALL_LAYER_RANGE[1]) - (1 << WALL_LAYER_RANGE[0])) << top_layer
    length = np.hypot(position[0] - center[0], position[1] - center[1])
    for step_index in range(int((length - MIN_TARGET_DISTANCE) / RAY_STEP) + 1):
        fraction = 1 - step_index * RAY_STEP / length
        dx = fraction * (position[0] - center[0])
        dy = fraction * (position[1] - center[1])
        layer_mask = layer_masks[int((center[0] + dx) / CELL_SIZE), int((center[1] + dy) / CELL_SIZE)]
        is_over_box = (
            abs(dx * x_axis[0] + dy * x_axis[1]) < size[0] / 2 + BOX_PADDING
            and abs(dy * x_axis[0] - dx * x_axis[1]) < size[1] / 2 + BOX_PADDING
        )
        if is_over_box:
            if wall_mask != 0 and layer_mask & wall_mask == wall_mask:
                return False
            continue
        layer = int((target_height + fraction * eye_offset) / CELL_SIZE)
        # Layers 0 and 1 are floor, so a ray to a flat object is tested in the lowest layer that a wall occupies.
        if layer_mask >> min(max(layer, 2), LAYER_COUNT - 1) & 1:
            return False
    return True
