"""Builders of tables, desks and counters."""

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Interval, Shape, SupportSurface, make_interval


def _build_table_with_size(rng: RandomGenerator, width: float, depth: float, height: float, is_round: bool) -> Shape:
    shape = Shape(sample_material(rng, "wood"), adjectives=["wooden"])
    frame_material = rng.choice([shape.material, sample_material(rng, "metal")])
    underside_z = height - rng.uniform(0.02, 0.06)
    is_low = height < 0.66
    style = rng.choice(["legs", "pedestal"] if is_round else ["legs", "legs", "legs", "panels", "trestle", "pedestal"])
    if is_round:
        shape.add_cylinder(width / 2, (underside_z, height), centre=(0, depth / 2), y_scale=depth / width)
        inset_x = 0.16 * width
        inset_y = 0.16 * depth
        shape.support_surfaces.append(
            SupportSurface(make_interval(0.7 * width), make_interval(0.7 * depth, depth / 2), height)
        )
        shape.adjectives.append("round")
    else:
        shape.add_support_box(make_interval(width), (0, depth), (underside_z, height))
        inset_x = inset_y = rng.uniform(0, 0.12) * depth
        shape.adjectives.append("square" if width < 1.2 * depth else "rectangular")
    base_x = make_interval(width - 2 * inset_x)
    base_y = (inset_y, depth - inset_y)
    if rng.bernoulli(0.15 if is_low else 0.03):  # a solid base
        shape.add_box(base_x, base_y, (0, underside_z))
    elif style == "legs":
        shape.add_legs(base_x, base_y, underside_z, rng.uniform(0.03, 0.08), frame_material, rng.choice([0, 0, 0.04]))
        if rng.bernoulli(0.5):  # an apron
            shape.add_box(base_x, base_y, (underside_z - rng.uniform(0.04, 0.1), underside_z), frame_material)
    elif style == "pedestal":
        stem_radius = rng.uniform(0.03, 0.12)
        profile = [(0.3 * depth, 0), (stem_radius, 0.05), (stem_radius, underside_z)]
        for x in [0] if width < 1.5 else make_interval(width * 0.55):
            shape.add_revolved_surface(profile, frame_material, (x, depth / 2))
    else:
        upright_y = base_y if style == "panels" else make_interval(0.08, depth / 2)
        for x in make_interval(width - 2 * inset_x - 0.04):
            shape.add_box(make_interval(0.04, x), upright_y, (0, underside_z), frame_material)
            shape.add_box(make_interval(0.05, x), base_y, (0, 0.05), frame_material)
    if is_low and not is_round and rng.bernoulli(0.4):  # a lower shelf
        shape.add_support_box(base_x, base_y, (0.12, 0.15), clearance=height - 0.25)
    return shape


@register_builder("table")
def build_table(rng: RandomGenerator, width: float | None = None, depth: float | None = None) -> Shape:
    is_round = rng.bernoulli(0.25)
    height = rng.uniform(0.7, 0.79) if rng.bernoulli(0.93) else rng.uniform(0.9, 1.08)
    if is_round and width is None:
        width = depth = rng.uniform(0.7, 1.5)
    is_round = is_round and depth is not None and depth > 0.69
    width = width or rng.uniform(0.75, 2.2)
    depth = depth or rng.uniform(rng.choice([0.3, 0.6, 0.6]), 1.1)
    return _build_table_with_size(rng, width, depth, height, is_round)


@register_builder("coffee table")
def build_coffee_table(rng: RandomGenerator) -> Shape:
    depth = rng.uniform(0.45, 0.85)
    is_round = rng.bernoulli(0.25)
    width = depth * rng.choice([1.1, rng.uniform(1.2, 2.1)])
    return _build_table_with_size(rng, width, depth, height=rng.uniform(0.33, 0.5), is_round=is_round)


@register_builder("end table")
def build_end_table(rng: RandomGenerator) -> Shape:
    depth = rng.uniform(0.36, 0.62)
    width = depth * rng.uniform(1, 1.2)
    return _build_table_with_size(rng, width, depth, height=rng.uniform(0.45, 0.68), is_round=rng.bernoulli(0.35))


@register_builder("desk")
def build_desk(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.95, rng.choice([1.8, 2, 3]))
    depth = rng.uniform(0.52, 0.9)
    height = rng.uniform(0.71, 0.78)
    shape = Shape(sample_material(rng, "wood"), adjectives=["wooden"])
    frame_material = rng.choice([shape.material, shape.material, sample_material(rng, "metal")])
    shape.add_support_box(make_interval(width), (0, depth), (height - rng.uniform(0.025, 0.05), height))
    base_y = (0.02, depth - 0.02)
    for side in (-1, 1):
        pedestal_width = rng.choice([0.03, 0.03, rng.uniform(0.33, 0.45), 0])
        if pedestal_width:
            pedestal_x = make_interval(pedestal_width, side * (width - pedestal_width) / 2)
            shape.add_box(pedestal_x, base_y, (0.02, height - 0.02), frame_material)
        else:
            shape.add_legs(make_interval(0.05, side * (width / 2 - 0.05)), base_y, height - 0.02, 0.045, frame_material)
    if rng.bernoulli(0.5):  # a back panel
        shape.add_box(make_interval(width), (0.02, 0.04), (rng.uniform(0.1, 0.45), height - 0.02), frame_material)
    if width > 1.4 and rng.bernoulli(0.25):
        wing_x = make_interval(0.55, rng.choice([-1, 1]) * (width / 2 - 0.275))
        wing_length = depth + rng.uniform(0.6, 1.2)
        shape.add_support_box(wing_x, (depth, wing_length), (height - 0.035, height))
        shape.add_box(wing_x, (wing_length - 0.04, wing_length), (0, height - 0.03), frame_material)
        shape.adjectives.append("l-shaped")
    elif rng.bernoulli(0.18):
        hutch_top = height + rng.uniform(0.5, 0.9)
        shape.add_frame(make_interval(width), (0, 0.28), (height - 0.02, hutch_top), 0.025)
        shape.add_support_box(make_interval(width), (0, 0.28), (hutch_top - 0.3, hutch_top - 0.28), clearance=0.26)
    return shape


@register_builder("counter")
def build_counter(
    rng: RandomGenerator, width: float = 1.8, depth: float = 0.62, cutout_x: Interval | None = None
) -> Shape:
    """The surface is at z = 0. `cutout_x` is the interval of an opening for a sink."""
    shape = Shape(sample_material(rng, rng.choice(["flooring", "enamel"])))
    z = (-rng.uniform(0.03, 0.06), 0.0)
    segments = [(-width / 2, cutout_x[0]), (cutout_x[1], width / 2)] if cutout_x else [make_interval(width)]
    for x in segments:
        shape.add_support_box(x, (0, depth), z, clearance=0.45)
    if cutout_x:
        shape.add_box(cutout_x, (0, 0.1), z)
        shape.add_box(cutout_x, (depth - 0.07, depth), z)
    if rng.bernoulli(0.5):  # a backsplash
        shape.add_box(make_interval(width), (0, 0.02), (0, 0.1))
    return shape


@register_builder("piano")
def build_piano(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "wood"))
    width = rng.uniform(1.35, 1.55)
    height = rng.uniform(0.95, 1.3)
    shape.add_support_box(make_interval(width), (0, 0.35), (0, height))
    shape.add_box(make_interval(width), (0.35, 0.62), (0.6, 0.72))
    shape.add_box(make_interval(width - 0.15), (0.45, 0.6), (0.72, 0.735), sample_material(rng, "ceramic"))
    shape.add_legs(make_interval(width), (0.3, 0.6), 0.6, 0.06)
    return shape


@register_builder("cart")
def build_cart(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    width = rng.uniform(0.55, 1.0)
    depth = rng.uniform(0.4, 0.55)
    height = rng.uniform(0.75, 1.05)
    shape.add_legs(make_interval(width), (0, depth), height, 0.035)
    for z in np.linspace(0.15, height - 0.04, rng.randint(2, 3)):
        shape.add_support_box(make_interval(width), (0, depth), (z - 0.04, z), clearance=0.3)
    return shape
