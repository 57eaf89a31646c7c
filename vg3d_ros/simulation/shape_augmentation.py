"""Randomizes furniture shapes, so that a network cannot recognise a category by its builder's fixed details."""

from dataclasses import replace

import numpy as np

from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, make_interval

_MIN_AUGMENTED_SIZE_M = 0.3  # smaller objects have too few details to lose any
_MIN_THICKNESS_FOR_PROTRUSIONS_M = 0.15  # flat objects, such as pictures, must stay flat
_MAX_DETAIL_AREA_FRACTION = 0.12  # of the object's largest face
_TILTABLE_CATEGORIES = ("backpack", "bag", "box", "clutter", "pillow", "storage bin", "stuffed animal", "suitcase")


def augment_shape(rng: RandomGenerator, shape: Shape, category: str) -> Shape:
    """Modifies `shape` in place and returns it. Its cached `bounds` must not have been read."""
    min_corner, max_corner = shape.compute_bounds()
    size = max_corner - min_corner
    if size.max() < _MIN_AUGMENTED_SIZE_M:
        return shape
    if rng.bernoulli(0.25):
        _drop_small_parts(rng, shape, size)
    if size.min() > _MIN_THICKNESS_FOR_PROTRUSIONS_M:
        for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
            _add_protrusion(rng, shape, min_corner, size)
    if rng.bernoulli(0.6):
        _scale_shape(shape, np.exp([rng.gauss(0, 0.09), rng.gauss(0, 0.09), rng.gauss(0, 0.05)]))
    if category in _TILTABLE_CATEGORIES and rng.bernoulli(0.2):
        shape.rotate_about_axis(rng.choice("xy"), rng.gauss(0, 0.35))
        shape.support_surfaces.clear()
        shape.flatten_base(0.02)
    return shape


def _compute_largest_face_area(size: np.ndarray) -> float:
    return float(np.sort(size)[1:].prod())


def _drop_small_parts(rng: RandomGenerator, shape: Shape, size: np.ndarray) -> None:
    max_detail_area = _compute_largest_face_area(size) * _MAX_DETAIL_AREA_FRACTION
    remaining_parts = [
        part for part in shape.parts if _compute_largest_face_area(part.size) > max_detail_area or rng.bernoulli(0.6)
    ]
    shape.parts = remaining_parts or shape.parts


def _add_protrusion(rng: RandomGenerator, shape: Shape, min_corner: np.ndarray, size: np.ndarray) -> None:
    """Adds a rounded box at a random surface point, to model a knob, a ledge, a label or a draped cloth."""
    part = rng.choice(shape.parts)
    centre = min_corner
    if len(part.faces):
        barycentric_coordinates = rng.spawn_numpy_generator().dirichlet((1, 1, 1))
        centre = barycentric_coordinates @ part.vertices[rng.choice(part.faces)]
    extent = np.minimum(size, 0.9) * [rng.uniform(0.15, 0.55) for _ in range(3)]
    flattened_axis = rng.randrange(3)
    extent[flattened_axis] *= rng.choice([0.15, 0.5, 1])
    centre = np.maximum(centre, min_corner + extent / 2 - (0.05, 0, 0))  # keeps it out of the floor and the wall
    x, y, z = map(make_interval, extent, centre)
    material = rng.choice([shape.material, sample_material(rng, rng.choice(["linen", "metal"]))])
    roundness = rng.choice([0.05, rng.uniform(0.1, 0.9)])
    protrusion = shape.add_rounded_box(x, y, z, material, roundness)
    protrusion.perturb_vertices(rng, rng.uniform(0, 0.02), 0.2)


def _scale_shape(shape: Shape, scale: np.ndarray) -> None:
    for part in shape.parts:
        part.vertices = part.vertices * scale
    shape.support_surfaces = [
        replace(
            surface,
            x=tuple(scale[0] * np.array(surface.x)),
            y=tuple(scale[1] * np.array(surface.y)),
            z=scale[2] * surface.z,
        )
        for surface in shape.support_surfaces
    ]
