"""Checks a colour word against objects' mean colours."""

import numpy as np

from vg3d_ros.language.states import build_states

# The centre and half width of the hue in degrees, and the ranges of the saturation and the value.
_ANY_HUE = (0, 180)
_HSV_RANGES = {
    "dark": (_ANY_HUE, (0, 1), (0, 0.4)),
    "light": (_ANY_HUE, (0, 1), (0.5, 1)),
    "black": (_ANY_HUE, (0, 0.45), (0, 0.32)),
    "grey": (_ANY_HUE, (0, 0.22), (0.22, 0.75)),
    "white": (_ANY_HUE, (0, 0.25), (0.55, 1)),
    "beige": ((38, 24), (0.1, 0.45), (0.42, 1)),
    "brown": ((28, 24), (0.2, 1), (0.12, 0.75)),
    "red": ((355, 20), (0.4, 1), (0.2, 1)),
    "orange": ((25, 14), (0.55, 1), (0.55, 1)),
    "yellow": ((52, 14), (0.4, 1), (0.5, 1)),
    "green": ((120, 55), (0.15, 1), (0.15, 1)),
    "blue": ((215, 40), (0.15, 1), (0.15, 1)),
    "purple": ((285, 35), (0.15, 1), (0.15, 1)),
    "pink": ((340, 30), (0.15, 0.65), (0.55, 1)),
}
# Lighting moves a colour this far out of its range, so only a greater sum of the three violates it.
HUE_MARGIN = 25
SATURATION_MARGIN = 0.13
VALUE_MARGIN = 0.17
MIN_HUE_SATURATION = 0.12  # below this, the hue is noise


def check_color(rgb: np.ndarray, color: str) -> np.ndarray:
    """`rgb` is (N, 3) from 0 to 1."""
    (hue_center, hue_half_width), saturation_range, value_range = _HSV_RANGES[color]
    red, green, blue = rgb.T
    hues = np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue))
    values = rgb.max(1)
    saturations = 1 - rgb.min(1) / values.clip(1e-3)
    hue_excess = (np.abs((hues - hue_center + 180) % 360 - 180) - hue_half_width).clip(0)
    saturation_excess = np.abs(saturations - saturations.clip(*saturation_range))
    value_excess = np.abs(values - values.clip(*value_range))
    distances = saturation_excess / SATURATION_MARGIN + value_excess / VALUE_MARGIN
    distances += hue_excess / HUE_MARGIN * (saturations > MIN_HUE_SATURATION)
    return build_states((distances == 0) & (hue_excess == 0), distances > 1)
