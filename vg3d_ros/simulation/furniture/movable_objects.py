"""Builders of movable objects that stand on floors and furniture."""

from itertools import pairwise

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import RING_VERTEX_COUNT, Shape, make_interval


def _add_container(
    rng: RandomGenerator, shape: Shape, radius: float, height: float, y_scale: float, roundness: float, has_lid: bool
) -> None:
    base_radius = radius * rng.uniform(0.72, 1)
    lid_profile = [(radius * 0.7, height + rng.uniform(0, 0.07)), (0, height + 0.03)]
    inner_profile = [
        (radius - 0.015, height),
        (base_radius - 0.015, height * rng.uniform(0.1, 0.7)),
        (0, height * rng.uniform(0.1, 0.7)),
    ]
    profile = [(base_radius, 0), (radius, height), *(lid_profile if has_lid else inner_profile)]
    shape.add_revolved_surface(profile, y_scale=y_scale, roundness=roundness)
    shape.adjectives.append("round" if roundness > 0.9 else "rectangular")


@register_builder("trash can")
def build_trash_can(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["plastic", "plastic", "metal"])), adjectives=["plastic"])
    is_large = rng.bernoulli(0.35)
    is_round = rng.bernoulli(0.4)
    radius = rng.uniform(0.19, 0.3) if is_large else rng.uniform(0.11, 0.21)
    height = rng.uniform(0.5, 1.05) if is_large else rng.uniform(0.24, 0.52)
    y_scale = 1 if is_round else rng.uniform(0.45, 0.95)
    roundness = 1 if is_round else rng.uniform(0.15, 0.45)
    _add_container(rng, shape, radius, height, y_scale, roundness, has_lid=rng.bernoulli(0.45 if is_large else 0.15))
    if rng.bernoulli(0.15):  # a swing lid
        x = make_interval(2 * radius)
        y = make_interval(2 * radius * y_scale)
        z = make_interval(rng.uniform(0.12, 0.4), height)
        shape.add_rounded_box(x, y, z, roundness=rng.uniform(0.3, 0.9))
    elif rng.bernoulli(0.45):
        liner_profile = [(radius + 0.004, height - 0.08), (radius + 0.008, height + 0.01)]
        liner = shape.add_revolved_surface(liner_profile, sample_material(rng, "enamel"))
        rim_xy = shape.parts[0].vertices[RING_VERTEX_COUNT : 2 * RING_VERTEX_COUNT, :2]
        liner.vertices[:, :2] = np.tile(rim_xy, (2, 1)) * 1.03
        liner.perturb_vertices(rng, rng.uniform(0, 0.015), 0.15)
    if rng.bernoulli(0.3):
        x = make_interval(1.6 * radius)
        y = make_interval(1.6 * radius * y_scale)
        z = (height / 2, height + rng.uniform(-0.05, 0.1))
        contents = shape.add_rounded_box(x, y, z, sample_material(rng, "print"), 0.7)
        contents.perturb_vertices(rng, 0.025, 0.15)
    return shape


@register_builder("storage bin")
def build_storage_bin(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "plastic"))
    radius = rng.uniform(0.2, 0.35)
    height = rng.uniform(0.18, 0.4)
    y_scale = rng.uniform(0.6, 0.75)
    _add_container(rng, shape, radius, height, y_scale, roundness=0.18, has_lid=rng.bernoulli(0.7))
    return shape


@register_builder("laundry basket")
def build_laundry_basket(rng: RandomGenerator) -> Shape:
    radius = rng.uniform(0.2, 0.3)
    height = rng.uniform(0.3, 0.65)
    shape = Shape(sample_material(rng, "linen"))
    y_scale = rng.uniform(0.7, 1)
    _add_container(rng, shape, radius, height, y_scale, roundness=rng.uniform(0.4, 1), has_lid=False)
    x = make_interval(1.6 * radius)
    y = make_interval(1.3 * radius)
    laundry = shape.add_rounded_box(x, y, (height / 2, height + 0.06), sample_material(rng, "linen"), 0.8)
    laundry.perturb_vertices(rng, 0.03, 0.15)
    return shape


@register_builder("bucket")
def build_bucket(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "print"))
    radius = rng.uniform(0.13, 0.16)
    height = rng.uniform(0.22, 0.33)
    _add_container(rng, shape, radius, height, y_scale=1, roundness=1, has_lid=False)
    return shape


@register_builder("box")
def build_box(rng: RandomGenerator, is_small: bool = False) -> Shape:
    is_printed = is_small or rng.bernoulli(0.25)
    shape = Shape(sample_material(rng, "print" if is_printed else "cardboard"))
    shape.adjectives.append("rectangular" if is_printed else "cardboard")
    if is_small:
        width = rng.uniform(0.05, 0.26)
        depth = rng.uniform(0.035, 0.16)
        height = rng.uniform(0.035, 0.28)
    else:
        width = rng.uniform(0.22, 0.65)
        depth = rng.uniform(0.14, 0.45)
        height = rng.uniform(0.1, 0.45)
    shape.add_support_box(make_interval(width), (0, depth), (0, height))
    if not is_small and rng.bernoulli(0.35):  # open, with contents
        shape.parts[0].vertices[1::2, 2] = height * rng.uniform(0.3, 0.9)  # the odd vertices are the top face
        wall_profile = [(width / 2, 0), (width / 2, height)]
        shape.add_revolved_surface(wall_profile, centre=(0, depth / 2), y_scale=depth / width, roundness=0.05)
        contents_y = make_interval(depth * 0.8, depth / 2)
        contents_z = (0, height * rng.uniform(0.6, 1.3))
        shape.add_rounded_box(make_interval(width * 0.8), contents_y, contents_z, sample_material(rng, "print"))
        shape.support_surfaces.clear()
    if not is_small and rng.bernoulli(0.25):
        for y in (0, depth):
            flap = shape.add_box(make_interval(width), make_interval(0.006, y), (height, height + depth / 2))
            flap.rotate_about_axis("x", rng.uniform(-1.5, 1.5), (0, y, height))
    return shape


@register_builder("backpack")
def build_backpack(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["fabric", "screen"])))
    width = rng.uniform(0.27, 0.42)
    depth = rng.uniform(0.17, 0.32)
    height = rng.uniform(0.4, 0.55)
    shape.add_rounded_box(make_interval(width), (0, depth), (0, height), roundness=rng.uniform(0.5, 0.75))
    pocket_y = (depth - 0.08, depth + 0.06)
    shape.add_rounded_box(make_interval(width * 0.75), pocket_y, (0.02, height * 0.6), roundness=0.6)
    for x in make_interval(width / 2):
        strap_y = (-rng.uniform(0.02, 0.08), 0.05)
        strap_material = rng.choice([shape.material, sample_material(rng, "screen")])
        shape.add_rounded_box(make_interval(0.07, x), strap_y, (0.02, height * 0.9), strap_material)
    tilt_angle = rng.choice([rng.uniform(0, 0.5), rng.uniform(0.2, 0.9), rng.uniform(0.5, 1.5), 1.5])
    noise_amplitude = rng.uniform(0.012, 0.04)
    for part in shape.parts:
        part.perturb_vertices(rng, noise_amplitude, rng.uniform(0.12, 0.3))
    shape.rotate_about_axis("x", tilt_angle)
    shape.flatten_base(rng.uniform(0.05, 0.15))
    return shape


@register_builder("bag")
def build_bag(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    width = rng.uniform(0.25, 0.6)
    height = rng.uniform(0.18, 0.4)
    depth = rng.uniform(0.14, 0.32)
    body = shape.add_rounded_box(make_interval(width), (0, depth), (0, height), roundness=rng.uniform(0.3, 0.7))
    body.perturb_vertices(rng, 0.025, 0.2)
    shape.add_frame(make_interval(width / 2.5), (0.07, 0.09), (height - 0.05, height + 0.1), 0.02)
    shape.flatten_base(rng.uniform(0.03, 0.08))
    return shape


@register_builder("suitcase")
def build_suitcase(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    width = rng.uniform(0.35, 0.52)
    thickness = rng.uniform(0.2, 0.32)
    length = rng.uniform(0.52, 0.78)
    is_upright = rng.bernoulli(0.7)
    if is_upright:
        shape.add_rounded_box(make_interval(width), (0, thickness), (0.03, length), roundness=0.25)
        handle_z = (length - 0.05, length + rng.choice([0.04, 0.3]))
        shape.add_frame(make_interval(0.2), (0.02, 0.045), handle_z, 0.025, sample_material(rng, "metal"))
    else:
        shape.add_rounded_box(make_interval(length), (0, width), (0, thickness), roundness=0.25)
    return shape


@register_builder("shoes")
def build_shoes(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    for x in make_interval(rng.uniform(0.11, 0.18)):
        shape.add_rounded_box(make_interval(0.1, x), (0, 0.28), (0, 0.07), roundness=0.7)
        shape.add_rounded_box(make_interval(0.09, x), (0, 0.14), (0, rng.uniform(0.1, 0.14)), roundness=0.6)
    return shape


@register_builder("clothes")
def build_clothes(rng: RandomGenerator, rail_length: float = 0) -> Shape:
    """A pile, or with `rail_length` a row of garments that hang down from z = 0."""
    shape = Shape(sample_material(rng, "fabric"))
    if rail_length:
        for centre_x in np.arange(-rail_length / 2, rail_length / 2, 0.09):
            y = make_interval(rng.uniform(0.35, 0.52))
            z = (-rng.uniform(0.6, 1.1), 0.0)
            garment = shape.add_rounded_box(make_interval(0.1, centre_x), y, z, sample_material(rng, "fabric"), 0.5)
            garment.perturb_vertices(rng, 0.015)
        return shape
    for _ in range(rng.randint(1, 4)):
        x = make_interval(rng.uniform(0.25, 0.5), rng.uniform(-0.12, 0.12))
        y = make_interval(rng.uniform(0.2, 0.4), rng.uniform(-0.1, 0.1))
        z = (0, rng.uniform(0.1, 0.26))
        garment = shape.add_rounded_box(x, y, z, rng.choice([shape.material, sample_material(rng, "fabric")]), 0.8)
        garment.perturb_vertices(rng, 0.03, 0.18)
    shape.flatten_base(0.08)
    return shape


@register_builder("jacket")
def build_jacket(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    width = rng.uniform(0.3, 0.5)
    length = rng.uniform(0.65, 1.05)
    body = shape.add_rounded_box(make_interval(width), (0, rng.uniform(0.12, 0.22)), (0, length), roundness=0.65)
    body.perturb_vertices(rng, 0.025, 0.25)
    for x in make_interval(width):
        sleeve = shape.add_rounded_box(make_interval(0.12, x), (0.02, 0.15), (0.1, length - 0.12), roundness=0.7)
        sleeve.perturb_vertices(rng, 0.02, 0.25)
    return shape


@register_builder("blanket")
def build_blanket(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    width = rng.uniform(0.5, 1.0)
    depth = rng.uniform(0.4, 0.6)
    height = rng.uniform(0.07, 0.18)
    cloth = shape.add_rounded_box(make_interval(width), (0, depth), (-0.02, height), roundness=0.45)
    cloth.perturb_vertices(rng, 0.025)
    return shape


@register_builder("lamp")
def build_lamp(rng: RandomGenerator, is_floor_standing: bool = False) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["plaster", "plaster", "metal"])))
    stem_material = sample_material(rng, "metal")
    height = rng.uniform(1.35, 1.85) if is_floor_standing else rng.uniform(0.35, 0.75)
    radius = rng.uniform(0.1, 0.22)
    shade_height = rng.uniform(0.13, 0.28)
    stem_radius = 0.018 if is_floor_standing else rng.uniform(0.015, 0.09)
    base_profile = [(radius * 0.65, 0), (radius * 0.6, 0.025), (0.02, 0.04)]
    shape.add_revolved_surface([*base_profile, (stem_radius, height / 4), (0.015, height - 0.05)], stem_material)
    if not is_floor_standing and rng.bernoulli(0.3):  # a desk lamp with an arm
        shape.add_rod((0, 0, height - 0.06), (0, 0.22, height), 0.025, stem_material)
        shape.add_revolved_surface([(0.08, height - 0.1), (0.03, height), (0, height)], stem_material, (0, 0.24))
    else:
        shade_profile = [(radius, height - shade_height), (radius * rng.uniform(0.5, 1.1), height)]
        shape.add_revolved_surface(shade_profile, roundness=rng.choice([1, 1, 1, 0.2]))
    return shape


@register_builder("plant")
def build_plant(rng: RandomGenerator, is_floor_standing: bool = False) -> Shape:
    shape = Shape(sample_material(rng, "leaf"))
    height = rng.uniform(0.7, 1.7) if is_floor_standing else rng.uniform(0.22, 0.6)
    pot_radius = 0.06 + height * rng.uniform(0.04, 0.1)
    crown_radius = 0.08 + height * rng.uniform(0.12, 0.28)
    pot_profile = [(pot_radius * 0.7, 0), (pot_radius, pot_radius * 1.7), (0, pot_radius * 1.5)]
    shape.add_revolved_surface(pot_profile, sample_material(rng, "cardboard"))
    shape.add_rod((0, 0, pot_radius), (0, 0, height * 0.8), 0.02)
    for _ in range(rng.randint(12, 30)):
        x = rng.uniform(-crown_radius, crown_radius)
        y = rng.uniform(-crown_radius, crown_radius)
        z = rng.uniform(pot_radius * 2, height)
        leaf_length = crown_radius * rng.uniform(0.35, 0.8)
        leaf = shape.add_box(make_interval(leaf_length, x), make_interval(leaf_length * 0.6, y), make_interval(0.01, z))
        leaf.rotate_about_axis(rng.choice(["x", "y"]), rng.uniform(-1.2, 1.2), (x, y, z))
    return shape


@register_builder("guitar")
def build_guitar(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "wood"))
    shape.add_rounded_box(make_interval(0.38), (0.2, 0.31), (0, 0.34), roundness=0.8)
    shape.add_rounded_box(make_interval(0.29), (0.2, 0.31), (0.24, 0.52), roundness=0.8)
    shape.add_box(make_interval(rng.uniform(0.06, 0.13)), (0.24, 0.3), (0.5, rng.uniform(0.95, 1.1)))
    shape.rotate_about_axis("x", 0.2, (0, 0.25, 0))
    return shape


@register_builder("bicycle")
def build_bicycle(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "plastic"))
    tyre_material = sample_material(rng, "screen")
    y = 0.25
    angles = np.linspace(0, 2 * np.pi, 13)
    for hub_x in make_interval(1.05):
        rim_points = [(hub_x + 0.32 * np.cos(angle), y, 0.34 + 0.32 * np.sin(angle)) for angle in angles]
        for start, end in pairwise(rim_points):
            shape.add_rod(start, end, 0.045, tyre_material)
    joints = [(-0.52, y, 0.34), (-0.22, y, 0.9), (-0.08, y, 0.3), (0.36, y, 0.85), (0.52, y, 0.34)]
    for start_index, end_index in ((0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)):
        shape.add_rod(joints[start_index], joints[end_index], 0.045)
    shape.add_rod((0.34, 0, 0.98), (0.34, 0.5, 0.98), 0.04, tyre_material)  # handlebar
    shape.add_rounded_box((-0.36, -0.1), make_interval(0.15, y), (0.9, 0.96), tyre_material)  # saddle
    return shape


@register_builder("ladder")
def build_ladder(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    height = rng.uniform(1.0, 2.0)
    for x in make_interval(0.42):
        shape.add_rod((x, height / 4, 0), (x, 0.03, height), 0.05)
    for z in np.arange(0.25, height, 0.28):
        shape.add_box(make_interval(0.42), make_interval(0.08, (height - z) / 4), make_interval(0.03, z))
    return shape


@register_builder("ball")
def build_ball(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "print"), adjectives=["round"])
    diameter = rng.choice([rng.uniform(0.1, 0.25), rng.uniform(0.2, 0.25), rng.uniform(0.5, 0.65)])
    shape.add_rounded_box(make_interval(diameter), make_interval(diameter), (0, diameter), roundness=1)
    return shape


@register_builder("stuffed animal")
def build_stuffed_animal(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    scale = rng.uniform(0.07, 0.14)
    # Spheres, as (x, y, z, diameter) in units of `scale`.
    body_and_head = [(0, 0, 1, 2), (0, 0.2, 2.5, 1.5)]
    limbs = [(-0.8, 0.9, 0.4, 0.9), (0.8, 0.9, 0.4, 0.9), (-1, 0.3, 1.4, 0.7), (1, 0.3, 1.4, 0.7)]
    for *centre, diameter in [*body_and_head, *limbs]:
        x, y, z = (make_interval(diameter * scale, coordinate * scale) for coordinate in centre)
        shape.add_rounded_box(x, y, z, roundness=1)
    return shape


@register_builder("person")
def build_person(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    height = rng.uniform(1.55, 1.9)
    trousers_material = sample_material(rng, "fabric")
    torso_z = (height * 0.48, height * 0.86)
    head_z = (height * 0.86, height)
    shape.add_rounded_box(make_interval(0.4), make_interval(0.25), torso_z, roundness=0.6)
    shape.add_rounded_box(make_interval(0.17), make_interval(0.2), head_z, sample_material(rng, "cardboard"), 0.9)
    for side in (-1, 1):
        leg_y = make_interval(0.17, rng.uniform(-0.08, 0.08))
        shape.add_rounded_box(make_interval(0.16, side * 0.1), leg_y, (0, height * 0.53), trousers_material, 0.6)
        arm_y = make_interval(0.11, rng.uniform(-0.05, 0.1))
        shape.add_rounded_box(make_interval(0.1, side * 0.24), arm_y, (height * 0.45, height * 0.83), roundness=0.7)
    return shape
