"""Builders of sanitary fixtures and bathroom accessories."""

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import RING_VERTEX_COUNT, MeshPart, Shape, Vector2, make_interval


def _join_rims(outer_surface: MeshPart, inner_surface: MeshPart) -> None:
    """Moves the last ring of one revolved surface onto the first ring of another."""
    outer_surface.vertices[-RING_VERTEX_COUNT:] = inner_surface.vertices[:RING_VERTEX_COUNT]


@register_builder("toilet")
def build_toilet(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "ceramic"))
    seat_height = rng.uniform(0.38, 0.46)
    length = rng.uniform(0.64, 0.76)
    radius = rng.uniform(0.17, 0.2)
    has_tank = rng.bernoulli(0.7)
    is_floor_standing = has_tank or rng.bernoulli(0.4)
    is_lid_closed = has_tank and rng.bernoulli(0.55)
    min_z = 0 if is_floor_standing else 0.14
    profile = [
        (0.11 if is_floor_standing else 0, min_z),
        (0.1, 0.18),
        (radius, seat_height - 0.08),
        (radius, seat_height),
    ]
    if is_lid_closed:
        profile.append((0, seat_height + 0.015))
    else:
        profile += [(radius - 0.06, seat_height), (0.07, seat_height - 0.17), (0, seat_height - 0.2)]
    shape.add_revolved_surface(profile, centre=(0, length - radius * 1.3), y_scale=1.3)
    shape.add_rounded_box(make_interval(0.24), (0, length - 0.3), (min_z, seat_height))
    if has_tank:
        tank_z = (seat_height - 0.03, rng.uniform(0.7, 0.85))
        tank_width = rng.uniform(0.38, 0.5)
        shape.add_rounded_box(make_interval(tank_width), (0.01, 0.22), tank_z, roundness=rng.uniform(0.15, 0.35))
        if not is_lid_closed and rng.bernoulli(0.6):
            lid_z = (seat_height, seat_height + 0.44)
            shape.add_rounded_box(make_interval(2 * radius), (0.21, 0.26), lid_z, roundness=0.8)
    else:
        pipe_top = (0, 0.08, seat_height + rng.uniform(0.2, 0.5))
        shape.add_rod((0, 0.08, seat_height), pipe_top, 0.05, sample_material(rng, "metal"))
    return shape


@register_builder("urinal")
def build_urinal(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "ceramic"))
    height = rng.uniform(0.5, 0.75)
    shape.add_rounded_box(make_interval(0.38), (0, 0.12), (0, height))
    shape.add_revolved_surface([(0, 0), (0.17, 0.1), (0.18, 0.24), (0.14, 0.24), (0, 0.1)], centre=(0, 0.19))
    return shape


@register_builder("sink")
def build_sink(rng: RandomGenerator, width: float = 0.5, depth: float = 0.45, material_type: str = "ceramic") -> Shape:
    """The rim is at z = 0."""
    shape = Shape(sample_material(rng, material_type))
    bowl_depth = rng.uniform(0.11, 0.2)
    radius = width / 2
    outer_roundness = rng.uniform(0.15, 0.35)
    centre = (0, depth / 2)
    y_scale = depth / width
    inner_roundness = rng.choice([outer_roundness, rng.uniform(0.6, 1)])
    outer_profile = [(radius * 0.6, -bowl_depth - 0.02), (radius, -0.08), (radius, 0.01), (radius * 0.8, 0.01)]
    inner_profile = [(radius * 0.8, 0.01), (radius * rng.uniform(0.5, 0.75), -bowl_depth), (0, -bowl_depth)]
    outer_surface = shape.add_revolved_surface(outer_profile, None, centre, y_scale, outer_roundness)
    inner_surface = shape.add_revolved_surface(inner_profile, None, centre, y_scale, inner_roundness)
    _join_rims(outer_surface, inner_surface)
    if width > 0.68:  # the divider of a double sink
        shape.add_box(make_interval(0.04), (0.05, depth - 0.05), (-bowl_depth, 0))
    tap_material = sample_material(rng, "metal")
    tap_height = rng.uniform(0.08, 0.28)
    shape.add_rod((0, 0.03, 0), (0, 0.03, tap_height), 0.035, tap_material)
    shape.add_rod((0, 0.03, tap_height), (0, 0.17, tap_height), 0.028, tap_material)
    return shape


@register_builder("bathtub")
def build_bathtub(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "ceramic"))
    width = rng.uniform(1.4, 1.75)
    depth = rng.uniform(0.7, 0.85)
    height = rng.uniform(0.36, 0.58)
    radius = width / 2
    centre = (0, depth / 2)
    y_scale = depth / width
    outer_profile = [(radius, 0), (radius, height), (radius, height)]
    inner_profile = [(radius * 0.88, height), (radius * 0.75, 0.1), (0, 0.08)]
    outer_surface = shape.add_revolved_surface(outer_profile, None, centre, y_scale, roundness=0.06)
    inner_surface = shape.add_revolved_surface(inner_profile, None, centre, y_scale * 0.92, rng.uniform(0.3, 0.6))
    _join_rims(outer_surface, inner_surface)
    return shape


@register_builder("shower")
def build_shower(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "ceramic"))
    width = rng.uniform(0.8, 1.1)
    height = rng.uniform(1.85, 2.1)
    shape.add_box(make_interval(width), (0, width), (0, 0.1))
    shape.add_box(make_interval(width), (0, 0.04), (0, height))
    for x in make_interval(width - 0.05):
        shape.add_box(make_interval(0.05, x), (0, width), (0, height))
    shape.add_frame(make_interval(width), (width - 0.04, width), (0.08, height), 0.05, sample_material(rng, "metal"))
    shape.add_rod((0, 0.03, 1.9), (0, 0.22, 1.8), 0.06, sample_material(rng, "metal"))
    return shape


@register_builder("bathroom stall")
def build_bathroom_stall(rng: RandomGenerator, width: float = 0.9, depth: float = 1.5) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["metal", "plaster"])))
    z = (rng.uniform(0.2, 0.32), rng.uniform(1.7, 2.0))
    for x in make_interval(width):
        shape.add_box(make_interval(0.035, x), (0, depth), z)
        shape.add_box(make_interval(0.2, x * 0.85), (depth - 0.035, depth), (0, z[1]))
    return shape


@register_builder("towel")
def build_towel(rng: RandomGenerator, size: Vector2 | None = None) -> Shape:
    """`size` is the width and the height."""
    shape = Shape(sample_material(rng, "linen"))
    width, height = size or (rng.uniform(0.22, 0.6), rng.uniform(0.3, 0.85))
    cloth = shape.add_rounded_box(make_interval(width), (0.01, rng.uniform(0.07, 0.13)), (0, height), roundness=0.25)
    cloth.perturb_vertices(rng, 0.012, 0.2)
    return shape


@register_builder("toilet paper")
def build_toilet_paper(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "ceramic"))
    shape.add_cylinder(0.06, (0, 0.11), centre=(0, 0.07))
    shape.rotate_about_axis("y", rng.choice([0, np.pi / 2]), (0, 0, 0.06))
    return shape


@register_builder("paper towel dispenser")
def build_paper_towel_dispenser(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    width = rng.uniform(0.27, 0.38)
    depth = rng.uniform(0.12, 0.25)
    height = rng.uniform(0.3, 0.45)
    shape.add_rounded_box(make_interval(width), (0, depth), (0, height), roundness=rng.uniform(0.1, 0.4))
    return shape


@register_builder("soap dispenser")
def build_soap_dispenser(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    width = rng.uniform(0.11, 0.16)
    depth = rng.uniform(0.09, 0.13)
    height = rng.uniform(0.17, 0.28)
    shape.add_rounded_box(make_interval(width), (0, depth), (0, height))
    return shape
