"""Builders of wall-mounted and built-in objects."""

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import Material, sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, make_interval


def _build_framed_panel(
    rng: RandomGenerator,
    width: float,
    height: float,
    material: Material,
    border_width: float,
    is_specular: bool = False,
) -> Shape:
    """The panel is the last part. Most of a specular panel gives no depth return, so it is omitted."""
    shape = Shape(material)
    depth = rng.choice([rng.uniform(0.004, 0.025), rng.uniform(0.015, 0.06)])
    frame_material = sample_material(rng, rng.choice(["wood", "metal"]))
    shape.add_frame(make_interval(width), (0, depth + 0.005), (0, height), border_width, frame_material)
    shape.add_box(make_interval(width - 0.01), (0, depth), (0.005, height * (0.2 if is_specular else 0.99)))
    shape.adjectives.append("square" if 0.85 < width / height < 1.18 else "rectangular")
    return shape


@register_builder("picture")
def build_picture(rng: RandomGenerator, width: float | None = None) -> Shape:
    width = width or rng.choice([rng.uniform(0.25, 0.6), rng.uniform(0.3, 1.2)])
    height = min(1.1, width * rng.uniform(0.6, 1.4))
    shape = _build_framed_panel(rng, width, height, sample_material(rng, "print"), border_width=rng.uniform(0.01, 0.06))
    front_y = shape.parts[-1].vertices[:, 1].max()
    for _ in range(rng.choice([0, 1, 3, 5])):  # colour patches
        x = make_interval(width * rng.uniform(0.2, 0.6), width * rng.uniform(-0.15, 0.15))
        z = make_interval(height * rng.uniform(0.2, 0.6), height * rng.uniform(0.35, 0.65))
        y = (0, front_y + rng.uniform(0, 0.002))
        shape.add_box(x, y, z, sample_material(rng, rng.choice(["print", "linen", "wood"])))
    return shape


@register_builder("mirror")
def build_mirror(rng: RandomGenerator, width: float | None = None) -> Shape:
    width = width or rng.uniform(0.4, 1.0)
    height = rng.uniform(0.6, 1.1)
    material = sample_material(rng, "plaster")
    border_width = rng.uniform(0.03, 0.08)
    return _build_framed_panel(rng, width, height, material, border_width, is_specular=rng.bernoulli(0.6))


@register_builder("whiteboard")
def build_whiteboard(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.6, 3.2)
    height = min(width, rng.uniform(0.9, 1.25))
    material = sample_material(rng, rng.choice(["ceramic", "ceramic", "ceramic", "screen"]))
    shape = _build_framed_panel(rng, width, height, material, border_width=0.025)
    shape.add_box(make_interval(width), (0, rng.uniform(0.02, 0.12)), (0, 0.025), sample_material(rng, "metal"))
    return shape


@register_builder("bulletin board")
def build_bulletin_board(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.7, 1.8)
    height = rng.uniform(0.6, 1.2)
    shape = _build_framed_panel(rng, width, height, sample_material(rng, "cardboard"), border_width=0.03)
    for _ in range(rng.randint(2, 9)):
        notice_x = make_interval(0.2, rng.uniform(-0.35, 0.35) * width)
        notice_z = make_interval(0.26, rng.uniform(0.25, 0.75) * height)
        shape.add_box(notice_x, (0, 0.062), notice_z, sample_material(rng, "linen"))
    return shape


@register_builder("clock")
def build_clock(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"), adjectives=["round"])
    radius = rng.uniform(0.13, 0.22)
    shape.add_rounded_box(make_interval(2 * radius), (-0.02, 0.06), (0, 2 * radius), roundness=0.95)
    return shape


@register_builder("radiator")
def build_radiator(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    width = rng.uniform(0.6, 2.2)
    depth = rng.uniform(0.1, 0.32)
    z = (rng.uniform(0.02, 0.15), rng.uniform(0.5, 0.85))
    if rng.bernoulli(0.5):
        shape.add_box(make_interval(width), (0.02, depth), z)
        shape.add_box(
            make_interval(width - 0.1), (0.04, depth - 0.02), (z[1], z[1] + 0.003), sample_material(rng, "metal")
        )
    else:
        for x in np.arange(-width / 2, width / 2, 0.07):
            shape.add_box((x, x + 0.045), (0.03, depth), z)
    return shape


@register_builder("fireplace")
def build_fireplace(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "flooring"))
    width = rng.uniform(1.1, 1.7)
    height = rng.uniform(1.0, 1.35)
    depth = rng.uniform(0.2, 0.45)
    shape.add_frame(make_interval(width), (0, depth), (-0.2, height), 0.3)
    shape.add_box(make_interval(width - 0.5), (0, 0.03), (0, height - 0.2), sample_material(rng, "screen"))
    shape.add_support_box(make_interval(width + 0.15), (0, depth + 0.06), (height, height + 0.06))
    return shape


@register_builder("column")
def build_column(rng: RandomGenerator, height: float = 2.8) -> Shape:
    shape = Shape(sample_material(rng, "plaster"))
    radius = rng.uniform(0.13, 0.3)
    shape.add_revolved_surface([(radius, 0), (radius, height)], roundness=rng.choice([0.05, 1]))
    return shape


@register_builder("stairs")
def build_stairs(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "flooring"))
    width = rng.uniform(0.9, 1.4)
    step_count = rng.randint(4, 9)
    for step_index in range(step_count):
        shape.add_box(
            make_interval(width), (0, 0.27 * (step_count - step_index)), (0.18 * step_index, 0.18 * step_index + 0.18)
        )
    return shape


@register_builder("ceiling light")
def build_ceiling_light(rng: RandomGenerator) -> Shape:
    """Extends downwards from z = 0."""
    shape = Shape(sample_material(rng, "enamel"))
    length = rng.uniform(0.12, 0.8)
    radius = rng.uniform(0.13, 0.3)
    profile = [(0.015, 0), (0.015, 0.12 - length), (radius * 0.7, 0.1 - length), (radius, -length), (0, -length - 0.04)]
    shape.add_revolved_surface(profile)
    return shape


@register_builder("fire extinguisher")
def build_fire_extinguisher(rng: RandomGenerator) -> Shape:
    shape = Shape(Material("red", (rng.uniform(0.5, 0.8), 0.1, 0.1), 0.15))
    shape.add_revolved_surface(
        [(0, 0), (0.07, 0), (0.07, 0.36), (0.02, 0.43), (0.04, 0.5), (0, 0.52)], centre=(0, 0.08)
    )
    return shape


@register_builder("rug")
def build_rug(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["fabric", "print"])), adjectives=["rectangular"])
    width = rng.uniform(0.7, 2.4)
    shape.add_box(make_interval(width), (0, width * rng.uniform(0.55, 0.8)), (0, rng.uniform(0.008, 0.025)))
    return shape
