"""Builders of doors, windows and window coverings. The wall's face is at y = 0, with the room on its +y side."""

from itertools import pairwise

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import Material, sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Interval, Shape, make_interval

_MIN_DOUBLE_DOOR_WIDTH_M = 1.1
_MAX_FRAMED_DOOR_ANGLE_RAD = 0.5  # a door that is open wider is built without its frame


def _sample_exterior_material(rng: RandomGenerator) -> Material:
    """Returns the colour that a camera sees through glass."""
    daylight = Material("white", (rng.uniform(0.7, 1), rng.uniform(0.9, 1.1), rng.uniform(1, 1.2)), 0.3)
    return rng.choice([daylight, sample_material(rng, "enamel"), sample_material(rng, "print")])


@register_builder("door")
def build_door(rng: RandomGenerator, width: float = 0.85, height: float = 2.03, is_sliding: bool = False) -> Shape:
    shape = Shape(sample_material(rng, "wood"))
    hinge_side = rng.choice([-1, 1])
    depth_scale = rng.choice([1, 1, rng.uniform(0.3, 0.8)])  # many doors are almost flush with the wall
    recess_depth = depth_scale * rng.choice([rng.uniform(0, 0.03), rng.uniform(0.02, 0.07), rng.uniform(0.03, 0.16)])
    leaf_count = 1 if width < _MIN_DOUBLE_DOOR_WIDTH_M else 2
    style = rng.weighted_choice({"plain": 4, "panelled": 3, "glazed": 1 if leaf_count == 1 else 5, "vision_panel": 1})
    if is_sliding and rng.bernoulli(0.3):
        _add_folding_leaves(rng, shape, width, height)
        return shape
    for leaf_index, x in enumerate(pairwise(np.linspace(-width / 2, width / 2, leaf_count + 1))):
        track_offset = 0.04 * leaf_index if style == "plain" else 0  # sliding leaves run on separate tracks
        _add_door_leaf(rng, shape, style, x, -recess_depth - track_offset, height)
    handle_x = make_interval(0.12, -hinge_side * (width / 2 - 0.1))
    handle_y = (-recess_depth - 0.1, 0.06 * depth_scale - recess_depth)
    shape.add_box(handle_x, handle_y, (0.96, 1.02), sample_material(rng, "metal"))
    is_open = leaf_count == 1 and not is_sliding and rng.bernoulli(0.33)
    shape.adjectives.append("open" if is_open else "closed")
    if is_open:
        angle = rng.choice([rng.uniform(0.1, 0.5), rng.uniform(0.5, 1.75), rng.uniform(1.3, 1.75)])
        shape.rotate_about_axis("z", -hinge_side * angle, (hinge_side * width / 2, -recess_depth, 0))
        if angle > _MAX_FRAMED_DOOR_ANGLE_RAD:
            return shape
    if not is_sliding and rng.bernoulli(0.04):  # only the frame is observed
        shape.parts.clear()
    elif rng.bernoulli(0.15):  # a push bar or a kick plate
        plate_y = (-recess_depth, rng.uniform(0.004, 0.07) - recess_depth)
        plate_z = rng.choice([(0.92, 1.02), (0.03, 0.28)])
        shape.add_box(make_interval(width - 0.1), plate_y, plate_z, sample_material(rng, "metal"))
    frame_material = rng.choice([shape.material, sample_material(rng, "wood")])
    frame_y = (-rng.uniform(0.06, 0.2), depth_scale * rng.uniform(0.01, 0.04))
    shape.add_frame(make_interval(width + 0.14), frame_y, (-0.08, height + 0.07), 0.075, frame_material)
    return shape


def _add_door_leaf(rng: RandomGenerator, shape: Shape, style: str, x: Interval, front_y: float, height: float) -> None:
    y = (front_y - 0.04, front_y)
    centre_x = sum(x) / 2
    if style == "glazed":
        shape.add_frame(x, y, (0, height), rng.uniform(0.06, 0.16))
        shape.add_box(x, y, (0, rng.choice([0.2, 1.0])))
        pane_material = _sample_exterior_material(rng)
        dropout_fraction = rng.choice([0, rng.uniform(0, 1), 0.97])
        shape.add_glass_pane(rng, x, front_y - 0.03, (0, height), pane_material, dropout_fraction)
        _add_optional_glazing_bars(rng, shape, x, front_y, (0.2, height))
        return
    shape.add_box(x, y, (0.01, height))
    if style == "panelled":
        for z in ((0.2, 0.9), (1.1, height - 0.15)):
            shape.add_frame(make_interval(np.ptp(x) - 0.25, centre_x), (front_y, front_y + 0.012), z, 0.03)
    elif style == "vision_panel":  # or a notice
        panel_x = make_interval(rng.uniform(0.12, 0.4), centre_x)
        panel_z = (rng.uniform(1, 1.4), rng.uniform(1.6, 1.85))
        shape.add_box(panel_x, (front_y, front_y + 0.004), panel_z, sample_material(rng, "print"))


def _add_folding_leaves(rng: RandomGenerator, shape: Shape, width: float, height: float) -> None:
    edge_count = 2 * max(1, round(width / 0.75)) + 1
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, edge_count), (0.01, height))
    edge_y = np.arange(edge_count) % 2 * rng.choice([0.02, rng.uniform(0.02, 0.25)]) - 0.03
    shape.add_grid_surface(np.dstack([x, np.broadcast_to(edge_y, x.shape), z]))


def _add_optional_glazing_bars(rng: RandomGenerator, shape: Shape, x: Interval, front_y: float, z: Interval) -> None:
    if rng.bernoulli(0.25):
        y = (front_y - 0.03, front_y)
        for bar_x in np.linspace(*x, rng.randint(3, 4))[1:-1]:
            shape.add_box(make_interval(0.035, bar_x), y, z)
        for bar_z in np.arange(*z, rng.uniform(0.28, 0.5))[1:]:
            shape.add_box(x, y, make_interval(0.035, bar_z))


@register_builder("window")
def build_window(rng: RandomGenerator, width: float = 1.2, height: float = 1.2) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["ceramic", "ceramic", "wood", "metal"])))
    recess_depth = rng.uniform(0.05, rng.choice([0.2, 0.42]))
    frame_y = (-recess_depth - 0.05, rng.uniform(0.002, 0.025))
    shape.add_frame(make_interval(width + 0.1), frame_y, (-0.05, height + 0.05), 0.06)
    shape.add_support_box(make_interval(width + 0.12), (-recess_depth, rng.uniform(0.01, 0.1)), (-0.03, 0.015))
    sash_count = max(1, round(width / rng.uniform(0.5, 1.2)))
    sash_y = (-recess_depth - 0.03, 0.02 - recess_depth)
    for x in pairwise(np.linspace(-width / 2, width / 2, sash_count + 1)):
        shape.add_frame(x, sash_y, (0, height), rng.uniform(0.04, 0.07))
        _add_optional_glazing_bars(rng, shape, x, sash_y[1], (0, height))
    if rng.bernoulli(0.5):  # a transom
        shape.add_box(make_interval(width), sash_y, make_interval(0.06, height * rng.uniform(0.35, 0.7)))
    if rng.bernoulli(0.3):
        blind_z = (rng.choice([0, rng.uniform(0, 0.7)]) * height, height)
        blind_material = sample_material(rng, "plaster")
        shape.add_glass_pane(rng, make_interval(width), 0.03 - recess_depth, blind_z, blind_material, 0)
    if rng.bernoulli(0.55):
        pane_material = _sample_exterior_material(rng)
        dropout_fraction = rng.choice([0, rng.uniform(0, 0.9)])
        shape.add_glass_pane(
            rng, make_interval(width), -recess_depth - 0.02, (0, height), pane_material, dropout_fraction
        )
    return shape


@register_builder("blinds")
def build_blinds(rng: RandomGenerator, width: float = 1.2, height: float = 1.2) -> Shape:
    shape = Shape(sample_material(rng, "plaster"))
    x, z = np.meshgrid(make_interval(width), np.arange(0, height, 0.035))
    slat_y = 0.04 + rng.uniform(0.005, 0.02) * (np.arange(len(z)) % 2)
    shape.add_grid_surface(np.dstack([x, np.broadcast_to(slat_y[:, None], x.shape), z]))
    shape.add_box(make_interval(width), (0, 0.07), (height - 0.05, height))
    return shape


@register_builder("curtain")
def build_curtain(rng: RandomGenerator, width: float = 1.0, height: float = 2.0) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    fold_wavelength = rng.uniform(0.12, 0.55)
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, int(width / 0.03) + 2), np.linspace(0, height, 4))
    phases = x * 2 * np.pi / fold_wavelength + 2 * np.sin(x * rng.uniform(2, 6)) + rng.uniform(-1, 1) * z
    folds = np.sin(phases) * (1 - 0.4 * z / height)
    if width < 1.3 and rng.bernoulli(0.25):
        tieback_x = rng.choice([-1, 1]) * width / 2
        x = x + (tieback_x - x) * rng.uniform(0.3, 0.7) * (1.5 - 1.5 * z / height).clip(max=1)
    wall_gap = rng.uniform(0.1, 0.25)
    fold_amplitude = rng.choice([rng.uniform(0.005, 0.03), rng.uniform(0.02, 0.08)])
    cloth = shape.add_grid_surface(np.dstack([x, wall_gap + fold_amplitude * folds, z]))
    cloth.perturb_vertices(rng, rng.uniform(0.008, 0.035), rng.uniform(0.5, 1.2))
    return shape


@register_builder("shower curtain")
def build_shower_curtain(rng: RandomGenerator, width: float = 1.0) -> Shape:
    return build_curtain(rng, width, height=rng.uniform(1.55, 1.8))
