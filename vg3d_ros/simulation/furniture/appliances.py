"""Builders of appliances and electronics."""

from dataclasses import replace

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, SupportSurface, make_interval


def _build_housing(
    rng: RandomGenerator, width: float, depth: float, height: float, material_type: str = "enamel"
) -> Shape:
    shape = Shape(sample_material(rng, material_type))
    shape.add_rounded_box(make_interval(width), (0, depth), (0, height), roundness=rng.uniform(0.04, 0.16))
    shape.support_surfaces.append(SupportSurface(make_interval(width), (0, depth), height))
    return shape


@register_builder("refrigerator")
def build_refrigerator(rng: RandomGenerator) -> Shape:
    is_mini = rng.bernoulli(0.35)
    if is_mini:
        width = rng.uniform(0.45, 0.55)
        depth = rng.uniform(0.45, 0.55)
        height = rng.uniform(0.5, 0.9)
    else:
        width = rng.uniform(0.6, 0.95)
        depth = rng.uniform(0.6, 0.8)
        height = rng.uniform(1.45, 1.95)
    shape = _build_housing(rng, width, depth, height)
    split_z = height * rng.choice([0.35, 0.68, 0.7])
    handle_x = rng.choice([-0.4, 0, 0.4]) * width
    is_specular = rng.bernoulli(0.3)
    if is_specular:  # reflections are measured behind the doors, so the housing's front is removed
        housing = shape.parts[0]
        housing.faces = housing.faces[housing.vertices[housing.faces, 1].min(1) < depth - 0.02]
    if not is_mini and rng.bernoulli(0.3):  # an ice dispenser
        shape.add_box(
            make_interval(0.22, -0.22 * width), (depth, depth + 0.07), (1.0, 1.35), sample_material(rng, "screen")
        )
    has_one_door = is_mini or rng.bernoulli(0.3)
    door_intervals = [(0.04, height)] if has_one_door else [(0.07, split_z - 0.01), (split_z + 0.01, height)]
    for door_z in door_intervals:
        if is_specular:
            shape.add_glass_pane(rng, make_interval(width), depth + 0.06, door_z, shape.material, rng.uniform(0, 0.35))
        else:
            shape.add_rounded_box(make_interval(width), (depth - 0.03, depth + 0.06), door_z, roundness=0.12)
        handle_z = make_interval((door_z[1] - door_z[0]) / 2, sum(door_z) / 2)
        shape.add_box(make_interval(0.03, handle_x), (depth, depth + 0.1), handle_z)
    for _ in range(rng.choice([0, 0, 3, 8, 16])):
        centre_x = rng.uniform(-0.35, 0.35) * width
        centre_z = height * rng.uniform(0.55, 0.9)
        magnet_x = make_interval(rng.uniform(0.05, 0.2), centre_x)
        magnet_z = make_interval(rng.uniform(0.05, 0.2), centre_z)
        shape.add_box(magnet_x, (depth, depth + 0.063), magnet_z, sample_material(rng, "print"))
    if is_mini:
        shape.adjectives.append("mini")
    return shape


@register_builder("stove")
def build_stove(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.55, 0.78)
    dark_material = sample_material(rng, "screen")
    shape = _build_housing(rng, width, 0.65, 0.91)
    shape.add_box(make_interval(width), (0, 0.08), (0.9, rng.uniform(0.95, 1.2)))
    shape.add_box(make_interval(width * 0.75), (0.6, 0.655), (0.35, 0.65), dark_material)
    shape.add_box(make_interval(width * 0.85), (0.65, 0.7), (0.74, 0.77))
    for column, row in np.ndindex(2, 2):
        shape.add_cylinder(0.1, (0.9, 0.93), dark_material, ((column - 0.5) * width / 2, 0.22 + 0.27 * row))
    return shape


@register_builder("range hood")
def build_range_hood(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    profile = [(0, 0), (0.38, 0), (0.38, 0.06), (rng.uniform(0.15, 0.33), rng.uniform(0.15, 0.3)), (0, 0.3)]
    shape.add_revolved_surface(profile, centre=(0, 0.24), y_scale=0.63, roundness=0.15)
    return shape


@register_builder("dishwasher")
def build_dishwasher(rng: RandomGenerator) -> Shape:
    shape = _build_housing(rng, 0.6, 0.6, 0.85)
    shape.add_box(make_interval(0.58), (0.58, 0.62), (0.72, 0.84), sample_material(rng, "metal"))
    return shape


@register_builder("washing machine")
def build_washing_machine(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.6, 0.72)
    depth = rng.uniform(0.58, 0.72)
    height = rng.uniform(0.85, 1.0)
    shape = _build_housing(rng, width, depth, height)
    is_front_loading = rng.bernoulli(0.65)
    if is_front_loading:
        door_y = make_interval(0.12, depth)
        door_z = make_interval(0.45, height / 2)
        shape.add_rounded_box(make_interval(0.45), door_y, door_z, sample_material(rng, "metal"), roundness=1)
    else:
        shape.add_box(make_interval(width), (0, 0.12), (height, height + 0.16))
    return shape


@register_builder("microwave")
def build_microwave(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.45, 0.7)
    depth = rng.uniform(0.32, 0.42)
    height = rng.uniform(0.26, 0.38)
    shape = _build_housing(rng, width, depth, height)
    window_x = (-0.2 * width, 0.44 * width)
    shape.add_box(window_x, (depth - 0.02, depth + 0.004), (0.05, height - 0.05), sample_material(rng, "screen"))
    return shape


@register_builder("toaster")
def build_toaster(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    shape.add_rounded_box(
        make_interval(rng.uniform(0.24, 0.36)), (0, rng.uniform(0.15, 0.26)), (0, 0.2), roundness=0.35
    )
    shape.add_box(make_interval(0.16), (0.05, 0.11), (0.19, 0.203), sample_material(rng, "screen"))
    return shape


@register_builder("coffee maker")
def build_coffee_maker(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    width = rng.uniform(0.17, 0.28)
    height = rng.uniform(0.3, 0.42)
    shape.add_frame(make_interval(width), (0, 0.1), (0, height), width / 2)
    for z in ((0, 0.04), (height - 0.11, height)):
        shape.add_rounded_box(make_interval(width), (0, 0.27), z)
    shape.add_cylinder(0.065, (0.04, 0.17), sample_material(rng, "screen"), (0, 0.18))
    return shape


@register_builder("water cooler")
def build_water_cooler(rng: RandomGenerator) -> Shape:
    shape = _build_housing(rng, 0.33, 0.33, 0.98)
    shape.add_revolved_surface(
        [(0.05, 0.98), (0.135, 1.06), (0.135, 1.38), (0, 1.4)], sample_material(rng, "plastic"), (0, 0.165)
    )
    shape.support_surfaces.clear()
    return shape


def _build_display(rng: RandomGenerator, width: float, stand_height: float) -> Shape:
    """A `stand_height` of 0 gives a wall-mounted display."""
    shape = Shape(sample_material(rng, "screen"))
    height = width * rng.uniform(0.56, 0.75 if width < 0.6 else 0.6)
    thickness = rng.uniform(0.03, 0.12)
    z = (stand_height, stand_height + height)
    front_y = 0.08 + thickness
    bezel_material = rng.choice([shape.material, shape.material, sample_material(rng, "metal")])
    shape.add_frame(make_interval(width), (0.08, front_y + 0.005), z, rng.uniform(0.015, 0.05), bezel_material)
    if stand_height and rng.bernoulli(0.08):
        cathode_ray_tube_y = (-rng.uniform(0.15, 0.35), 0.1)
        shape.add_rounded_box(make_interval(width * 0.85), cathode_ray_tube_y, (0, z[1]), bezel_material, 0.4)
    elif rng.bernoulli(
        0.75 if stand_height else 0.4
    ):  # the back is often not observed, even through the pane's dropout
        back_y = (rng.uniform(0.02, 0.07), 0.1)
        shape.add_rounded_box(make_interval(width), back_y, z, bezel_material, rng.uniform(0.1, 0.5))
    is_switched_on = rng.bernoulli(0.15)
    pane_material = (
        sample_material(rng, "print")
        if is_switched_on
        else replace(shape.material, texture_strength=rng.uniform(0, 0.8))
    )
    dropout_fraction = rng.choice([0, 0, rng.uniform(0, 0.8), rng.uniform(0.5, 0.97)])
    shape.add_glass_pane(rng, make_interval(width), front_y, z, pane_material, dropout_fraction)
    tilt_angle = rng.uniform(0, 0.12) if stand_height else -rng.choice([0, rng.uniform(0, 0.15)])
    shape.rotate_about_axis("x", tilt_angle, (0, 0.1, stand_height))
    if stand_height:
        shape.add_box(make_interval(0.07), (0.04, 0.09), (0, stand_height + height / 2))
        shape.add_rounded_box(make_interval(width * 0.45), (0, 0.2), (0, 0.025))
    return shape


@register_builder("tv")
def build_tv(rng: RandomGenerator, is_wall_mounted: bool = False) -> Shape:
    if is_wall_mounted:
        return _build_display(rng, width=rng.uniform(0.7, 1.75), stand_height=0)
    return _build_display(rng, width=rng.uniform(0.7, 1.4), stand_height=rng.uniform(0.04, 0.1))


@register_builder("monitor")
def build_monitor(rng: RandomGenerator) -> Shape:
    return _build_display(rng, width=rng.uniform(0.38, 0.66), stand_height=rng.uniform(0.06, 0.18))


@register_builder("laptop")
def build_laptop(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    width = rng.uniform(0.29, 0.38)
    shape.add_box(make_interval(width), (0, 0.68 * width), (0, 0.02))
    lid = shape.add_box(make_interval(width), (0, 0.012), (0, 0.68 * width), sample_material(rng, "screen"))
    lid.rotate_about_axis("x", rng.uniform(0.1, 0.5))
    return shape


@register_builder("keyboard")
def build_keyboard(rng: RandomGenerator) -> Shape:
    return _build_housing(rng, rng.uniform(0.35, 0.47), rng.uniform(0.13, 0.18), rng.uniform(0.02, 0.035), "metal")


@register_builder("computer tower")
def build_computer_tower(rng: RandomGenerator) -> Shape:
    return _build_housing(rng, rng.uniform(0.16, 0.22), rng.uniform(0.38, 0.5), rng.uniform(0.35, 0.48), "screen")


@register_builder("printer")
def build_printer(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.38, 0.55)
    depth = rng.uniform(0.33, 0.48)
    height = rng.uniform(0.18, 0.42)
    shape = _build_housing(rng, width, depth, height, "metal")
    tray_x = make_interval(width * 0.6)
    shape.add_box(tray_x, (depth - 0.05, depth + 0.1), (0.04, 0.06))
    input_tray = shape.add_box(tray_x, (0.03, depth * 0.6), (height, height + 0.03), sample_material(rng, "metal"))
    input_tray.rotate_about_axis("x", -0.2, (0, depth / 2, height))
    return shape


@register_builder("copier")
def build_copier(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.58, 0.9)
    depth = rng.uniform(0.58, 0.72)
    height = rng.uniform(0.75, 0.9)
    shape = _build_housing(rng, width, depth, height)
    shape.add_box(make_interval(width * 0.9), (0, depth * 0.5), (height, height + 0.15), sample_material(rng, "metal"))
    scanner_z = (height + 0.13, height + rng.uniform(0.24, 0.35))
    shape.add_rounded_box(make_interval(width), (0, depth), scanner_z, roundness=0.2)
    shape.add_box((width / 2, width / 2 + rng.uniform(0.1, 0.35)), (0.15, 0.5), (height - 0.15, height - 0.12))
    return shape


@register_builder("telephone")
def build_telephone(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "metal"))
    shape.add_box(make_interval(0.2), (0, 0.2), (0, 0.05))
    shape.add_rounded_box((-0.11, -0.04), (0, 0.21), (0.05, 0.1))
    shape.rotate_about_axis("x", -0.3, (0, 0.2, 0))
    return shape


@register_builder("speaker")
def build_speaker(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.12, 0.3)
    return _build_housing(rng, width, width * rng.uniform(0.9, 1.3), width * rng.uniform(1.4, 2.6), "screen")


@register_builder("fan")
def build_fan(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "enamel"))
    radius = rng.uniform(0.15, 0.24)
    hub_height = rng.choice([rng.uniform(0.28, 0.4), rng.uniform(0.8, 1.15)])
    shape.add_revolved_surface([(radius * 0.8, 0), (0.025, 0.05), (0.025, hub_height)])
    shape.add_rounded_box(make_interval(2 * radius), (0, 0.14), make_interval(2 * radius, hub_height), roundness=0.95)
    return shape
