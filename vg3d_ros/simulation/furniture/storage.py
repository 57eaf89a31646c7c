"""Builders of cabinets, chests and shelves."""

import numpy as np

from vg3d_ros.simulation.furniture.registry import register_builder
from vg3d_ros.simulation.materials import sample_material
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape import Shape, Vector3, make_interval


def _build_cabinet_with_fronts(
    rng: RandomGenerator, material_type: str, size: Vector3, column_count: int, row_count: int, has_top: bool = True
) -> Shape:
    """Builds a case with a grid of doors or drawers. Without `has_top` it has no top and no back."""
    shape = Shape(sample_material(rng, material_type))
    width, depth, height = size
    base_height = rng.choice([0, 0.05, 0.1]) if has_top else 0.1
    front_offset = rng.uniform(0.002, 0.02)
    handle_material = sample_material(rng, "metal")
    handle_depth = rng.choice([0.002, 0.002, 0.02, 0.03])
    handle_width, handle_height = rng.choice([(0.09, 0.02), (0.02, 0.14), (0.03, 0.03), (0.25, 0.02)])
    if has_top and height > 0.45 and rng.bernoulli(0.15):
        base_height = rng.uniform(0.1, 0.25)
        shape.add_legs(make_interval(width), (0, depth), base_height, 0.05)
    else:
        shape.add_box(make_interval(width - 0.04), (0, depth - 0.07), (0, base_height + 0.01))
    shape.add_box(make_interval(width), (0, depth), (base_height, base_height + 0.02))
    for x in make_interval(width - 0.02):
        shape.add_box(make_interval(0.02, x), (0, depth), (base_height, height))
    if has_top:
        overhang = rng.choice([0, 0, 0.02, rng.uniform(0.01, 0.05)])
        shape.add_box(make_interval(width), (0, 0.02), (base_height, height))
        shape.add_support_box(make_interval(width + 2 * overhang), (0, depth + overhang), (height - 0.03, height))

    cell_width = width / column_count
    cell_height = (height - base_height - 0.03) / row_count
    front_material = rng.choice([shape.material, shape.material, shape.material, sample_material(rng, material_type)])
    style_weights = {"plain": rng.choice([0.2, 4]), "panelled": rng.choice([0, 0, 4])}
    style_weights |= {style: float(rng.bernoulli(0.1)) for style in ("open", "glazed", "ajar")}
    for column, row in np.ndindex(column_count, row_count):
        x = (column + 0.5) * cell_width - width / 2
        z = base_height + (row + 0.5) * cell_height
        cell_x = make_interval(cell_width, x)
        cell_z = make_interval(cell_height, z)
        style = rng.weighted_choice(style_weights)
        shape.add_frame(cell_x, (depth - 0.02, depth), cell_z, 0.02)
        if style in ("open", "glazed"):
            shelf_z = z - cell_height / 2 if cell_height < 0.45 else z
            shape.add_box(cell_x, (0, depth), make_interval(0.02, shelf_z))
            contents_x = make_interval(cell_width * rng.uniform(0.3, 0.9), x)
            contents_y = (0, depth * rng.uniform(0.5, 1))
            shape.add_rounded_box(contents_x, contents_y, (cell_z[0], z + 0.1), sample_material(rng, "print"))
            if style == "glazed":
                shape.add_glass_pane(rng, cell_x, depth, cell_z, sample_material(rng, "metal"), rng.uniform(0, 0.9))
            continue
        front_y = depth + front_offset + (style == "ajar") * rng.uniform(0.02, 0.2)
        front_x = make_interval(cell_width - 0.025, x)
        front_z = make_interval(cell_height - 0.025, z)
        shape.add_box(front_x, (depth - 0.02, front_y), front_z, front_material)
        if style == "panelled":
            shape.add_frame(front_x, (front_y, front_y + 0.012), front_z, 0.06, front_material)
        handle_z = make_interval(handle_height, z + cell_height / 4)
        shape.add_box(make_interval(handle_width, x), (front_y, front_y + handle_depth), handle_z, handle_material)
    if material_type == "wood":
        shape.adjectives.append("wooden")
    return shape


@register_builder("cabinet")
def build_cabinet(rng: RandomGenerator) -> Shape:
    width = rng.choice([rng.uniform(0.4, 1.1), rng.uniform(0.7, 2.2)])
    height = rng.choice([rng.uniform(0.45, 1.1), rng.uniform(0.65, 1.1), rng.uniform(1.1, 2.1), rng.uniform(1.7, 2.35)])
    depth = rng.uniform(0.3, 0.72)
    column_count = round(width / 0.45)
    row_count = rng.choice([1, 1, 2, 3])
    material_type = rng.choice(["wood", "wood", "metal"])
    shape = _build_cabinet_with_fronts(rng, material_type, (width, depth, height), column_count, row_count)
    if height < 1.1 and rng.bernoulli(0.12):
        hutch_size = (width, rng.uniform(0.25, 0.38), rng.uniform(0.6, 0.9))
        hutch = _build_cabinet_with_fronts(rng, "wood", hutch_size, column_count, row_count)
        hutch.replace_material(shape.material)
        hutch_z = height + rng.choice([0, rng.uniform(0.25, 0.5)])
        shape.add_box(make_interval(width), (0, 0.03), (height, hutch_z))
        for part in hutch.parts:
            shape.add_mesh(part.vertices + np.array([0, 0, hutch_z]), part.faces, part.material)
        shape.support_surfaces.clear()
    if rng.bernoulli(0.15):
        open_door = shape.add_box((-width / 2, min(width, 0.5) - width / 2), make_interval(0.02, depth), (0.1, height))
        open_door.rotate_about_axis("z", rng.uniform(0.3, 1.6), (-width / 2, depth, 0))
    return shape


@register_builder("kitchen cabinet")
def build_kitchen_cabinet(rng: RandomGenerator, size: Vector3 = (1.2, 0.33, 0.75), has_top: bool = True) -> Shape:
    column_count = max(1, round(size[0] / 0.45))
    return _build_cabinet_with_fronts(rng, "wood", size, column_count, row_count=1, has_top=has_top)


@register_builder("bathroom vanity")
def build_bathroom_vanity(rng: RandomGenerator, size: Vector3 = (0.8, 0.5, 0.8)) -> Shape:
    return build_kitchen_cabinet(rng, size, has_top=False)


@register_builder("file cabinet")
def build_file_cabinet(rng: RandomGenerator) -> Shape:
    drawer_count = rng.choice([2, 2, 3, 4])
    size = (rng.choice([0.4, 0.45, 0.85]), rng.uniform(0.45, 0.68), drawer_count * rng.uniform(0.3, 0.36))
    return _build_cabinet_with_fronts(rng, "metal", size, column_count=1, row_count=drawer_count)


@register_builder("dresser")
def build_dresser(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.7, 1.6)
    height = rng.uniform(0.72, 1.3)
    size = (width, rng.uniform(0.42, 0.56), height)
    return _build_cabinet_with_fronts(
        rng, "wood", size, column_count=round(width / 0.8), row_count=round(height / 0.24)
    )


@register_builder("nightstand")
def build_nightstand(rng: RandomGenerator) -> Shape:
    size = (rng.uniform(0.38, 0.65), rng.uniform(0.35, 0.5), rng.uniform(0.48, 0.72))
    return _build_cabinet_with_fronts(rng, "wood", size, column_count=1, row_count=rng.randint(1, 3))


@register_builder("wardrobe")
def build_wardrobe(rng: RandomGenerator) -> Shape:
    size = (rng.uniform(0.8, 2.0), rng.uniform(0.52, 0.68), rng.uniform(1.7, 2.25))
    return _build_cabinet_with_fronts(rng, "wood", size, column_count=round(size[0] / 0.5), row_count=1)


@register_builder("tv stand")
def build_tv_stand(rng: RandomGenerator) -> Shape:
    size = (rng.uniform(0.9, 1.9), rng.uniform(0.38, 0.52), rng.uniform(0.4, 0.68))
    if rng.bernoulli(0.5):
        return _build_cabinet_with_fronts(rng, "wood", size, column_count=3, row_count=1)
    return _build_shelving_unit(rng, size, shelf_spacing=0.25, fill_probability=0.2)


def _build_shelving_unit(
    rng: RandomGenerator, size: Vector3, shelf_spacing: float, fill_probability: float, has_metal_posts: bool = False
) -> Shape:
    """Fills each shelf with `fill_probability`; the other shelves are support surfaces."""
    shape = Shape(sample_material(rng, "metal" if has_metal_posts else "wood"))
    width, depth, height = size
    if has_metal_posts:
        shape.add_legs(make_interval(width), (0, depth), height, 0.035)
    else:
        upright_count = max(2, round(width / rng.uniform(0.4, 0.9)) + 1)
        for x in np.linspace(-width / 2, width / 2, upright_count):
            shape.add_box(make_interval(0.025, x), (0, depth), (0, height))
        if rng.bernoulli(0.65):  # a back panel
            shape.add_box(make_interval(width), (0, 0.015), (0, height))
        shape.adjectives.append("wooden")
    shelf_count = max(2, round(height / shelf_spacing) + 1)
    shelf_heights = np.linspace(0.07, height, shelf_count)
    jitter = rng.spawn_numpy_generator().uniform(-1, 1, shelf_count - 2)
    shelf_heights[1:-1] += jitter * rng.choice([0, 0.25 * shelf_spacing])
    for z, gap in zip(shelf_heights[:-1], np.diff(shelf_heights), strict=True):
        if rng.bernoulli(fill_probability):
            shape.add_box(make_interval(width), (0, depth), (z - 0.025, z))
            _add_shelf_contents(rng, shape, (width, depth, gap), z, are_books=rng.bernoulli(fill_probability))
        else:
            shape.add_support_box(make_interval(width), (0, depth), (z - 0.025, z), clearance=gap - 0.03)
    shape.add_support_box(make_interval(width), (0, depth), (height - 0.025, height))
    return shape


def _add_shelf_contents(
    rng: RandomGenerator, shape: Shape, compartment_size: Vector3, shelf_z: float, are_books: bool
) -> None:
    width, depth, height = compartment_size
    width_range = (0.04, 0.2) if are_books else (0.1, 0.4)
    min_x = -width / 2
    while (max_x := min_x + rng.uniform(*width_range)) < width / 2:
        if rng.bernoulli(0.85):
            add_part = shape.add_box if are_books or rng.bernoulli(0.5) else shape.add_rounded_box
            y = (0.02, depth * rng.uniform(0.6, 1.05))
            z = (shelf_z, shelf_z + height * rng.uniform(0.5 if are_books else 0.2, 0.88))
            add_part((min_x, max_x), y, z, sample_material(rng, "print"))
        min_x = max_x


@register_builder("bookshelf")
def build_bookshelf(rng: RandomGenerator) -> Shape:
    width = rng.uniform(0.6, 2.4)
    depth = rng.uniform(0.26, 0.4)
    height = rng.choice([rng.uniform(0.8, 1.4), rng.uniform(1.6, 2.2)])
    shelf_spacing = rng.uniform(0.3, 0.4)
    fill_probability = rng.uniform(0.5, 1)
    return _build_shelving_unit(rng, (width, depth, height), shelf_spacing, fill_probability)


@register_builder("shelf")
def build_shelf(rng: RandomGenerator) -> Shape:
    size = (rng.uniform(0.35, rng.choice([1.2, 1.2, 3])), rng.uniform(0.2, 0.62), rng.uniform(0.5, 2.25))
    shelf_spacing = rng.uniform(0.22, 0.55)
    fill_probability = rng.uniform(0.1, 1)
    return _build_shelving_unit(rng, size, shelf_spacing, fill_probability, has_metal_posts=rng.bernoulli(0.45))


@register_builder("wall shelf")
def build_wall_shelf(rng: RandomGenerator) -> Shape:
    shape = Shape(sample_material(rng, "wood"))
    width = rng.uniform(0.5, 1.6)
    depth = rng.uniform(0.18, 0.35)
    for shelf_index in range(rng.randint(1, 3)):
        z = 0.35 * shelf_index
        shape.add_support_box(make_interval(width), (0, depth), (z, z + 0.035), clearance=0.3)
    return shape
