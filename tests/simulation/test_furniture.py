import pytest

from vg3d_ros.simulation.furniture import BUILDERS
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.shape_augmentation import augment_shape
from vg3d_ros.vocabulary.categories import CATEGORIES, FOREGROUND_CLASSES


def test_every_foreground_class_has_a_builder_of_plausible_size():
    assert set(BUILDERS) == set(FOREGROUND_CLASSES)
    for category, build_shape in BUILDERS.items():
        assert 0.04 < build_shape(RandomGenerator(0)).size.max() < 3.5, category


def test_vocabulary_references_only_defined_categories():
    for class_name, category in CATEGORIES.items():
        assert {*category.subcategories, *category.similar_categories} <= set(CATEGORIES), class_name


@pytest.mark.parametrize("category", ["table", "cabinet", "refrigerator", "desk"])
def test_augmentation_varies_size_and_keeps_support_surface_on_mesh(category):
    widths = set()
    for seed in range(30):
        shape = augment_shape(RandomGenerator(seed), BUILDERS[category](RandomGenerator(1)), category)
        surface_z = shape.support_surfaces[0].z
        assert shape.bounds[0, 2] > -0.05
        assert min(abs(part.vertices[:, 2].max() - surface_z) for part in shape.parts) < 0.005
        widths.add(shape.size[0])
    assert len(widths) > 10
