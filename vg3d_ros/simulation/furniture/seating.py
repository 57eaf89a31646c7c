"""Builders of chairs, sofas and beds."""

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import Material, sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, SupportSurface, make_interval


def _add_backrest(
    rng: RandomGenerator, shape: Shape, width: float, seat_height: float, height: float, frame_material: Material
) -> None:
    first_part_index = len(shape.parts)
    style = rng.choice(["solid", "solid", "curved", "curved", "slats", "rails"])
    min_z = seat_height + rng.uniform(0, 0.22)
    if style == "solid":
        shape.add_rounded_box(
            make_interval(width), (0, rng.uniform(0.03, 0.1)), (min_z, height), roundness=rng.uniform(0.15, 0.55)
        )
    elif style == "curved":
        u, v = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(0, 1, 5))
        taper = rng.uniform(0, 0.25)
        curvature = rng.uniform(0.03, 0.12)
        arch_height = rng.uniform(0, 0.08)
        x = u * width / 2 * (1 - taper * v)
        z = min_z + v * (height - min_z - arch_height * u**2)
        for y in (0, 0.03):
            shape.add_grid_surface(np.dstack([x, y + curvature * u**2, z]))
    elif style == "slats":
        shape.add_box(make_interval(width), (0, 0.03), (height - rng.uniform(0.05, 0.12), height))
        for slat_x in np.linspace(-width / 2, width / 2, rng.randint(5, 7))[1:-1]:
            shape.add_box(make_interval(0.035, slat_x), (0, 0.02), (seat_height, height))
    else:
        for rail_z in np.linspace(height, seat_height, rng.randint(3, 4))[:-1]:
            shape.add_box(make_interval(width), (0, 0.025), (rail_z - 0.07, rail_z))
    for side in (-1, 1):
        post_x = side * (width / 2 - 0.03)
        shape.add_rod((post_x, 0.01, seat_height - 0.03), (post_x, 0.01, height - 0.1), 0.03, frame_material)
    recline_angle = rng.uniform(0.03, 0.25)
    for part in shape.parts[first_part_index:]:
        part.rotate_about_axis("x", recline_angle, (0, 0, seat_height))


def _add_armrests(
    rng: RandomGenerator, shape: Shape, width: float, depth: float, seat_height: float, frame_material: Material
) -> None:
    height = seat_height + rng.uniform(0.16, 0.25)
    thickness = rng.uniform(0.035, 0.07)
    post_y = depth * rng.uniform(0.45, 0.85)
    for x in (-width / 2 - 0.02, width / 2 + 0.02):
        shape.add_box(make_interval(thickness, x), (0.03, depth * 0.85), (height - 0.035, height), frame_material)
        shape.add_rod((x, post_y, seat_height - 0.05), (x, post_y, height), 0.035, frame_material)


def _add_optional_draped_coat(rng: RandomGenerator, shape: Shape, chair_width: float) -> None:
    if rng.bernoulli(0.08):
        min_corner, max_corner = shape.compute_bounds()
        y = (min_corner[1] - 0.05, min_corner[1] + rng.uniform(0.12, 0.2))
        z = (max_corner[2] - rng.uniform(0.3, 0.7), max_corner[2] + 0.03)
        coat = shape.add_rounded_box(
            make_interval(chair_width * rng.uniform(0.6, 1.2)), y, z, sample_material(rng, "fabric"), 0.5
        )
        coat.perturb_vertices(rng, 0.02, 0.2)


@register_builder("chair")
def build_chair(rng: RandomGenerator) -> Shape:
    material_type = rng.choice(["wood", "fabric", "fabric", "plastic"])
    shape = Shape(sample_material(rng, material_type))
    width = rng.uniform(0.4, 0.56)
    depth = rng.uniform(0.42, 0.56)
    seat_height = rng.uniform(0.42, 0.5)
    frame_material = shape.material if material_type == "wood" else sample_material(rng, rng.choice(["metal", "wood"]))
    shape.adjectives.append({"wood": "wooden", "fabric": "padded", "plastic": "plastic"}[material_type])
    seat_thickness = rng.uniform(0.03, 0.12)
    shape.add_rounded_box(
        make_interval(width), (0, depth), (seat_height - seat_thickness, seat_height), roundness=rng.uniform(0.15, 0.5)
    )
    leg_thickness = rng.uniform(0.018, 0.05)
    leg_splay = rng.uniform(0, 0.05)
    shape.add_legs(
        make_interval(width - 0.02), (0.01, depth - 0.02), seat_height - 0.03, leg_thickness, frame_material, leg_splay
    )
    _add_backrest(rng, shape, width, seat_height, rng.uniform(0.74, 1.02), frame_material)
    if rng.bernoulli(0.35):
        _add_armrests(rng, shape, width, depth, seat_height, frame_material)
    shape.support_surfaces.append(SupportSurface(make_interval(width), (0.08, depth), seat_height))
    _add_optional_draped_coat(rng, shape, width)
    return shape


@register_builder("office chair")
def build_office_chair(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["screen", "fabric"])))
    width = rng.uniform(0.45, 0.56)
    depth = rng.uniform(0.46, 0.56)
    seat_height = rng.uniform(0.44, 0.56)
    frame_material = sample_material(rng, "screen")
    base_radius = rng.uniform(0.27, 0.35)
    seat_thickness = rng.uniform(0.06, 0.12)
    shape.add_rounded_box(
        make_interval(width), (0, depth), (seat_height - seat_thickness, seat_height), roundness=rng.uniform(0.35, 0.65)
    )
    shape.add_rod((0, depth / 2, 0.08), (0, depth / 2, seat_height - 0.05), 0.06, frame_material)
    for angle in rng.uniform(0, 2) + np.arange(5) * 2 * np.pi / 5:
        castor_position = (base_radius * np.cos(angle), depth / 2 + base_radius * np.sin(angle), 0.05)
        shape.add_rod((0, depth / 2, 0.12), castor_position, 0.045, frame_material)
    backrest_x = make_interval(width * rng.uniform(0.82, 1))
    backrest_y = (-0.04, rng.uniform(0.02, 0.07))
    backrest_z = (seat_height + rng.uniform(0, 0.15), rng.uniform(0.85, 1.2))
    backrest = shape.add_rounded_box(backrest_x, backrest_y, backrest_z, roundness=rng.uniform(0.35, 0.7))
    backrest.rotate_about_axis("x", rng.uniform(0.03, 0.25), (0, 0, seat_height))
    shape.add_rod((0, -0.02, seat_height - 0.08), (0, -0.06, seat_height + 0.25), 0.07, frame_material)
    if rng.bernoulli(0.7):
        _add_armrests(rng, shape, width, depth, seat_height, frame_material)
    _add_optional_draped_coat(rng, shape, width)
    return shape


def _build_upholstered_seat(rng: RandomGenerator, width: float, cushion_count: int) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    depth = rng.uniform(0.7, 1.0)
    seat_height = rng.uniform(0.38, 0.48)
    height = rng.uniform(0.68, 1.0)
    leg_height = rng.choice([0.02, 0.05, 0.12, 0.2])
    back_depth = rng.uniform(0.12, 0.25)
    roundness = rng.uniform(0.12, 0.5)
    arm_width = 0 if rng.bernoulli(0.15) else rng.uniform(0.07, min(0.28, width / 4))
    shape.add_rounded_box(make_interval(width), (0, depth - 0.02), (leg_height, seat_height - 0.08), roundness=0.12)
    shape.add_legs(
        make_interval(width - 0.05), (0.03, depth - 0.05), leg_height + 0.02, 0.05, sample_material(rng, "wood")
    )
    backrest_z = (leg_height, height - rng.uniform(0, 0.1))
    backrest = shape.add_rounded_box(make_interval(width), (0, back_depth), backrest_z, roundness=roundness)
    backrest.rotate_about_axis("x", rng.uniform(0, 0.15), (0, 0, leg_height))
    cushion_edges = np.linspace(arm_width - width / 2, width / 2 - arm_width, cushion_count + 1)
    has_back_cushions = rng.bernoulli(0.65)
    for x in zip(cushion_edges[:-1] - 0.01, cushion_edges[1:] + 0.01, strict=True):
        cushion = shape.add_rounded_box(
            x, (back_depth - 0.05, depth), (seat_height - 0.17, seat_height), roundness=roundness
        )
        cushion.perturb_vertices(rng, 0.008)
        if has_back_cushions:
            y = (back_depth - 0.05, back_depth + 0.16)
            back_cushion = shape.add_rounded_box(x, y, (seat_height - 0.03, height), roundness=roundness + 0.1)
            back_cushion.rotate_about_axis("x", 0.22, (0, back_depth, seat_height))
    if arm_width:
        arm_height = min(height, seat_height + rng.uniform(0.1, 0.3))
        arm_material = sample_material(rng, "wood") if arm_width < 0.09 else None
        for x in ((-width / 2, arm_width - width / 2), (width / 2 - arm_width, width / 2)):
            shape.add_rounded_box(x, (0.02, depth), (leg_height, arm_height), arm_material, roundness)
    shape.support_surfaces.append(
        SupportSurface(make_interval(width - 2 * arm_width), (back_depth + 0.08, depth), seat_height)
    )
    shape.adjectives.append(rng.choice(["leather", "padded"]))
    return shape


@register_builder("armchair")
def build_armchair(rng: RandomGenerator) -> Shape:
    return _build_upholstered_seat(rng, width=rng.uniform(0.65, 1.05), cushion_count=1)


@register_builder("sofa")
def build_sofa(rng: RandomGenerator) -> Shape:
    width = rng.choice([rng.uniform(1.2, 1.9), rng.uniform(1.35, 2.7)])
    seat_count = round(width / 0.75)
    shape = _build_upholstered_seat(rng, width, cushion_count=rng.choice([1, seat_count, seat_count]))
    if width > 1.9 and rng.bernoulli(0.35):
        side = rng.choice([-1, 1])
        wing_length = rng.uniform(1.4, 2.4)
        seat_height = shape.support_surfaces[0].z
        wing_x = make_interval(0.85, side * (width / 2 - 0.425))
        shape.add_rounded_box(wing_x, (0.5, wing_length), (0.04, seat_height), roundness=0.2)
        if rng.bernoulli(0.6):
            backrest_x = make_interval(0.28, side * (width / 2 - 0.14))
            backrest_z = (0.04, seat_height + rng.uniform(0.3, 0.42))
            shape.add_rounded_box(backrest_x, (0.05, wing_length), backrest_z, roundness=0.3)
        shape.adjectives.append("l-shaped")
    return shape


@register_builder("stool")
def build_stool(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["wood", "fabric"])))
    radius = rng.uniform(0.15, 0.22)
    height = rng.uniform(0.4, 0.8)
    frame_material = rng.choice([shape.material, sample_material(rng, "metal")])
    if rng.bernoulli(0.65):
        shape.add_cylinder(radius, (height - rng.uniform(0.03, 0.1), height))
        shape.adjectives.append("round")
    else:
        seat_interval = make_interval(2 * radius)
        shape.add_rounded_box(seat_interval, seat_interval, (height - rng.uniform(0.04, 0.1), height), roundness=0.25)
    if rng.bernoulli(0.3):
        shape.add_revolved_surface([(radius, 0), (0.03, 0.04), (0.03, height - 0.02)], frame_material)
    else:
        leg_interval = make_interval(1.5 * radius)
        shape.add_legs(
            leg_interval, leg_interval, height - 0.02, rng.uniform(0.025, 0.045), frame_material, rng.uniform(0, 0.06)
        )
        for y in make_interval(1.6 * radius):
            shape.add_rod((-0.8 * radius, y, height / 3), (0.8 * radius, y, height / 3), 0.025, frame_material)
    return shape


@register_builder("bench")
def build_bench(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, rng.choice(["wood", "fabric"])))
    width = rng.uniform(0.8, 1.9)
    depth = rng.uniform(0.3, 0.5)
    seat_height = rng.uniform(0.4, 0.5)
    shape.add_support_box(make_interval(width), (0, depth), (seat_height - rng.uniform(0.04, 0.12), seat_height))
    shape.add_legs(
        make_interval(width - 0.1),
        (0, depth),
        seat_height - 0.03,
        rng.uniform(0.04, 0.08),
        sample_material(rng, "wood"),
    )
    if rng.bernoulli(0.25):
        _add_backrest(rng, shape, width, seat_height, rng.uniform(0.75, 0.9), shape.material)
    return shape


@register_builder("ottoman")
def build_ottoman(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "fabric"))
    width = rng.uniform(0.4, 1.0)
    depth = rng.uniform(0.4, 0.7)
    height = rng.uniform(0.33, 0.48)
    if rng.bernoulli(0.3):
        shape.add_cylinder(depth / 2, (0.02, height))
        shape.adjectives.append("round")
    else:
        shape.add_rounded_box(
            make_interval(width), (0, depth), (rng.uniform(0.01, 0.1), height), roundness=rng.uniform(0.15, 0.4)
        )
    return shape


def _add_bed_cover(rng: RandomGenerator, shape: Shape, width: float, length: float, height: float) -> None:
    # The mattress spans u from -1 to 1 and v from 0 to 1; the rest of the cover hangs down.
    u, v = np.meshgrid(np.linspace(-1.25, 1.25, 21), np.linspace(rng.uniform(0.02, 0.35), 1.1, 22))
    overhang = np.maximum(np.maximum(np.abs(u) - 1, 0) * 4, np.maximum(v - 1, 0) * 10)
    x = u.clip(-1.04, 1.04) * width / 2
    y = v.clip(0, 1.02) * length
    z = height + 0.03 - overhang * rng.uniform(0.1, height - 0.1)
    cover = shape.add_grid_surface(np.dstack([x, y, z]))
    cover.perturb_vertices(rng, rng.choice([0.006, 0.015, 0.035, 0.055]), rng.uniform(0.3, 0.7))
    for _ in range(rng.choice([0, 0, 1, 3])):  # an unmade bed
        fold_x = make_interval(rng.uniform(0.4, 0.9) * width, rng.uniform(-0.1, 0.1))
        fold_y = make_interval(rng.uniform(0.4, 1), rng.uniform(1, 1.5))
        fold = shape.add_rounded_box(fold_x, fold_y, (height - 0.1, height + rng.uniform(0.08, 0.22)), roundness=0.8)
        fold.perturb_vertices(rng, 0.04, 0.35)


@register_builder("bed")
def build_bed(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    width = rng.choice([rng.uniform(0.9, 1.1), rng.uniform(1.35, 2.0)])
    length = rng.uniform(1.9, 2.15)
    height = rng.uniform(0.4, 0.78)
    is_single = width < 1.2
    storage_height = rng.uniform(0, 0.35)
    if is_single and rng.bernoulli(0.4):
        height += storage_height
    frame_material = sample_material(rng, "wood")
    floor_clearance = rng.choice([0.02, 0.02, height - 0.35])
    base_material = rng.choice([frame_material, shape.material])
    shape.add_box(make_interval(width - 0.04), (0, length - 0.02), (floor_clearance, height - 0.18), base_material)
    shape.add_legs(make_interval(width), (0, length), height - 0.2, 0.06, frame_material)
    shape.add_rounded_box(
        make_interval(width), (0.03, length), (height - 0.26, height), sample_material(rng, "linen"), 0.18
    )
    _add_bed_cover(rng, shape, width, length, height)
    if rng.bernoulli(0.75):
        headboard_x = make_interval(width + rng.uniform(0, 0.15))
        headboard_z = (rng.uniform(0, 0.5), height + rng.uniform(0.15, 0.7))
        shape.add_box(headboard_x, (-0.06, 0.02), headboard_z, frame_material)
    if rng.bernoulli(0.25):
        footboard_z = (0.15, height + rng.uniform(-0.05, 0.25))
        shape.add_box(make_interval(width), (length, length + 0.05), footboard_z, frame_material)
    if is_single and rng.bernoulli(0.12):  # an upper bunk
        shape.add_legs(make_interval(width + 0.1), (0, length), 1.75, 0.06, frame_material)
        shape.add_rounded_box(make_interval(width), (0, length), (1.35, 1.6), roundness=0.2)
    shape.support_surfaces.append(SupportSurface(make_interval(width), (0.6, length), height + 0.03))
    return shape


@register_builder("pillow")
def build_pillow(rng: RandomGenerator, width: float | None = None) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    width = width or rng.uniform(0.35, 0.7)
    depth = rng.uniform(0.35, 0.52)
    thickness = rng.uniform(0.12, 0.24)
    grid_steps = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 9))
    u, v = np.meshgrid(grid_steps, grid_steps)
    thickness_profile = ((1 - u**2) * (1 - v**2)).clip(0) ** rng.uniform(0.25, 0.6)
    corner_scale = 1 - rng.uniform(0, 0.15) * (u * v) ** 2
    x = u * corner_scale * width / 2
    y = (v * corner_scale + 1) * depth / 2
    bottom, top = (np.dstack([x, y, z * thickness_profile]) for z in make_interval(thickness))
    part = shape.add_grid_surface(np.concatenate([bottom, top[::-1]]))
    part.perturb_vertices(rng, rng.uniform(0.003, 0.018))
    part.rotate_about_axis("x", -rng.choice([rng.uniform(0, 0.4), rng.uniform(0.7, 1.3)]), (0, 0.4, 0))
    part.vertices[:, 1] -= part.vertices[:, 1].min() + 0.02
    shape.flatten_base(rng.uniform(0.02, 0.06))
    return shape
