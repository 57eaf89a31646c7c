"""Builders of objects that are small enough to pick up from a table."""

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import Material, sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, make_interval


@register_builder("mug")
def build_mug(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    radius = rng.uniform(0.034, 0.052)
    height = rng.uniform(0.075, 0.13)
    outer_profile = [(radius * rng.uniform(0.7, 1), 0), (radius, height)]
    shape.add_revolved_surface([*outer_profile, (radius - 0.005, height), (radius * 0.7, 0.01), (0, 0.01)])
    if rng.bernoulli(0.75):  # a handle
        shape.add_frame((radius - 0.01, radius + 0.032), make_interval(0.013), (height * 0.2, height * 0.85), 0.01)
    return shape


@register_builder("bottle")
def build_bottle(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "print"))
    radius = rng.uniform(0.028, 0.05)
    height = rng.uniform(0.16, 0.33)
    shoulder_z = height * rng.uniform(0.55, 0.8)
    neck_radius = rng.uniform(0.012, 0.02)
    profile = [
        (radius, 0),
        (radius, shoulder_z),
        (neck_radius, shoulder_z + height * 0.14),
        (neck_radius, height),
        (0, height),
    ]
    shape.add_revolved_surface(profile, y_scale=rng.choice([1, 1, 0.65]))
    return shape


@register_builder("can")
def build_can(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "print"), adjectives=["round"])
    shape.add_cylinder(rng.uniform(0.028, 0.055), (0, rng.uniform(0.07, 0.24)))
    return shape


@register_builder("bowl")
def build_bowl(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"), adjectives=["round"])
    radius = rng.uniform(0.06, 0.14)
    height = rng.uniform(0.045, 0.09)
    outer_profile = [(radius * 0.45, 0), (radius * 0.85, height / 2), (radius, height)]
    shape.add_revolved_surface([*outer_profile, (radius * 0.75, height / 2), (0, 0.01)])
    return shape


@register_builder("plate")
def build_plate(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"), adjectives=["round"])
    radius = rng.uniform(0.09, 0.14)
    shape.add_revolved_surface([(radius * 0.6, 0), (radius, 0.025), (radius * 0.65, 0.01), (0, 0.01)])
    return shape


@register_builder("pot")
def build_pot(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    radius = rng.uniform(0.09, 0.14)
    height = rng.uniform(0.05, 0.17)
    shape.add_revolved_surface(
        [(radius, 0), (radius, height), (radius - 0.006, height), (radius - 0.01, 0.01), (0, 0.01)]
    )
    shape.add_box((radius, radius + rng.uniform(0.04, 0.18)), make_interval(0.025), (height - 0.025, height - 0.005))
    return shape


@register_builder("kettle")
def build_kettle(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    radius = rng.uniform(0.07, 0.1)
    height = rng.uniform(0.15, 0.24)
    shape.add_revolved_surface([(radius, 0), (radius, height * 0.4), (radius * 0.65, height), (0, height + 0.015)])
    shape.add_frame((radius * 0.6, radius + 0.05), make_interval(0.025), (0.04, height), 0.018)
    shape.add_rod((-radius * 0.6, 0, height * 0.6), (-radius - 0.03, 0, height), 0.028)
    return shape


@register_builder("vase")
def build_vase(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "linen"))
    radius = rng.uniform(0.05, 0.11)
    height = rng.uniform(0.18, 0.42)
    widest_z = height * rng.uniform(0.25, 0.55)
    profile = [(radius * 0.6, 0), (radius, widest_z), (radius * 0.4, height * 0.85), (radius * 0.6, height)]
    shape.add_revolved_surface(profile)
    return shape


@register_builder("book")
def build_book(rng: RandomGenerator) -> Shape:
    """One book, or a stack."""
    shape = Shape(sample_material(rng, "print"), adjectives=["rectangular"])
    min_z = 0.0
    for index in range(rng.choice([1, 1, 2, 4])):
        max_z = min_z + rng.uniform(0.015, 0.05)
        material = sample_material(rng, "print") if index else shape.material
        width = rng.uniform(0.13, 0.22)
        depth = rng.uniform(0.2, 0.29)
        part = shape.add_box(make_interval(width), make_interval(depth), (min_z, max_z), material)
        part.rotate_about_axis("z", rng.uniform(-0.2, 0.2))
        min_z = max_z
    return shape


@register_builder("tissue box")
def build_tissue_box(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "print"))
    height = rng.uniform(0.07, 0.13)
    shape.add_box(make_interval(rng.choice([0.12, 0.23])), make_interval(0.12), (0, height))
    tissue_z = (height - 0.02, height + 0.06)
    tissue = shape.add_rounded_box(
        make_interval(0.07), make_interval(0.03), tissue_z, sample_material(rng, "ceramic"), 0.9
    )
    tissue.perturb_vertices(rng, 0.008, 0.06)
    return shape


@register_builder("fruit")
def build_fruit(rng: RandomGenerator) -> Shape:
    colour_name, rgb = rng.choice(
        [("red", (0.7, 0.12, 0.1)), ("green", (0.45, 0.65, 0.2)), ("orange", (0.92, 0.5, 0.1))]
    )
    shape = Shape(Material(colour_name, rgb, 0.15), adjectives=["round"])
    diameter = rng.uniform(0.06, 0.09)
    shape.add_rounded_box(make_interval(diameter), make_interval(diameter), (0, diameter), roundness=0.92)
    return shape


@register_builder("remote")
def build_remote(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "screen"))
    shape.add_rounded_box(make_interval(rng.uniform(0.04, 0.055)), make_interval(rng.uniform(0.15, 0.22)), (0, 0.025))
    return shape


@register_builder("mouse")
def build_mouse(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    shape.add_rounded_box(make_interval(0.062), make_interval(0.11), (-0.01, 0.038), roundness=0.85)
    return shape


@register_builder("clutter")
def build_clutter(rng: RandomGenerator, scale: float = 0.25) -> Shape:
    """An object outside the other categories, about `scale` metres across."""
    shape = Shape(sample_material(rng, rng.choice(["print", "plastic"])))
    if scale > 0.2 and rng.bernoulli(0.15):  # a rail, a pipe or a pole
        length = rng.uniform(0.4, 1.6)
        thickness = rng.uniform(0.03, 0.11)
        end = rng.choice([(length, 0.07, 0), (rng.uniform(0, 0.3), 0.07, length)])
        shape.add_rod((0, 0.07, 0), end, thickness)
        return shape
    for _ in range(rng.randint(1, 3)):
        x, y = (make_interval(scale * rng.uniform(0.3, 1.2), scale * rng.uniform(-0.25, 0.25)) for _ in range(2))
        z = (0, scale * rng.uniform(0.2, 1.2))
        material = rng.choice([shape.material, sample_material(rng, "print")])
        part = shape.add_rounded_box(x, y, z, material, roundness=rng.uniform(0.1, 1))
        part.perturb_vertices(rng, scale * rng.uniform(0, 0.08), scale)
    return shape
