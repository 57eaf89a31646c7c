"""Named colours, and their distribution for each type of material."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from vg3d_ros.simulation.random_generator import RandomGenerator

# Ranges of hue (degrees), saturation and value, as measured by an indoor camera.
_HSV_RANGES = {
    "black": ((0, 360), (0, 0.25), (0.06, 0.22)),
    "grey": ((0, 360), (0, 0.1), (0.33, 0.66)),
    "white": ((20, 240), (0, 0.09), (0.78, 0.98)),
    "beige": ((28, 48), (0.15, 0.4), (0.6, 0.88)),
    "brown": ((14, 36), (0.35, 0.72), (0.22, 0.66)),
    "red": ((-12, 8), (0.55, 0.9), (0.35, 0.8)),
    "orange": ((18, 32), (0.7, 0.95), (0.75, 0.95)),
    "yellow": ((45, 60), (0.5, 0.9), (0.7, 0.95)),
    "green": ((75, 165), (0.3, 0.8), (0.25, 0.7)),
    "blue": ((190, 235), (0.3, 0.85), (0.28, 0.8)),
    "purple": ((260, 300), (0.3, 0.7), (0.3, 0.7)),
    "pink": ((320, 350), (0.25, 0.55), (0.7, 0.95)),
}
_UNIFORM_WEIGHTS = dict.fromkeys(_HSV_RANGES, 1.0)
# The weight of each colour, and the maximum texture strength.
_MATERIAL_TYPES: dict[str, tuple[dict[str, float], float]] = {
    "wood": ({"brown": 6, "beige": 2.5, "white": 2, "black": 1.3, "grey": 0.7}, 0.08),
    "fabric": (
        _UNIFORM_WEIGHTS | {"black": 5, "grey": 4, "brown": 4, "beige": 3, "blue": 4, "red": 3, "green": 2, "white": 2},
        0.2,
    ),
    "linen": (_UNIFORM_WEIGHTS | {"white": 8, "beige": 3, "grey": 3, "blue": 3}, 0.3),
    "metal": ({"grey": 4, "black": 4, "white": 1.5, "beige": 1}, 0.06),
    "plastic": (_UNIFORM_WEIGHTS | {"black": 7, "grey": 6, "white": 5, "blue": 4, "beige": 2}, 0.08),
    "enamel": ({"white": 6, "grey": 2.5, "black": 1.5, "beige": 0.7}, 0.06),
    "ceramic": ({"white": 10, "beige": 1, "grey": 1}, 0.04),
    "screen": ({"black": 10, "grey": 1}, 0.1),
    "print": (_UNIFORM_WEIGHTS | {"white": 2, "brown": 2}, 0.6),
    "cardboard": ({"brown": 4, "beige": 4, "white": 2, "blue": 0.5, "black": 0.5, "red": 0.5}, 0.2),
    "leaf": ({"green": 1}, 0.3),
    "plaster": (
        {"white": 10, "beige": 7, "grey": 2, "yellow": 0.6, "blue": 0.8, "green": 0.6, "brown": 0.8, "red": 0.3},
        0.06,
    ),
    "flooring": (
        {"brown": 5, "beige": 4, "grey": 5, "white": 1, "blue": 1, "black": 1, "red": 0.4, "green": 0.4},
        0.25,
    ),
}


@dataclass(frozen=True)
class Material:
    colour_name: str
    rgb: tuple[float, float, float]  # from 0 to 1
    texture_strength: float  # relative amplitude of the colour's variation over the surface


def sample_material(rng: RandomGenerator, material_type: str) -> Material:
    colour_weights, max_texture_strength = _MATERIAL_TYPES[material_type]
    colour_name = rng.weighted_choice(colour_weights)
    hue, saturation, value = (rng.uniform(*limits) for limits in _HSV_RANGES[colour_name])
    rgb = colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)
    return Material(colour_name, rgb, max_texture_strength * rng.uniform(0.2, 1))


def find_nearest_colour_name(rgb: Sequence[float]) -> str:
    """Returns the colour whose HSV ranges are nearest to `rgb`, whose channels are from 0 to 1."""
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)

    def compute_distance(colour_name: str) -> float:
        hue_range, saturation_range, value_range = _HSV_RANGES[colour_name]
        # The range of red starts below 0 degrees.
        hue_distance = min(_compute_range_distance(360 * (hue - period), hue_range) for period in (0, 1)) / 60
        saturation_distance = _compute_range_distance(saturation, saturation_range)
        return hue_distance * saturation + saturation_distance + _compute_range_distance(value, value_range)

    return min(_HSV_RANGES, key=compute_distance)


def _compute_range_distance(value: float, limits: tuple[float, float]) -> float:
    return max(limits[0] - value, value - limits[1], 0)
