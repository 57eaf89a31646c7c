"""format_1_recipes holds frozen copies of recipes in format 1. They must never be updated."""

from pathlib import Path

import pytest
from small_recipes import RECIPE_DIRECTORY

from vg3d_ros.errors import InputError
from vg3d_ros.training.recipes import read_recipe

FORMAT_1_DIRECTORY = Path(__file__).with_name("format_1_recipes")
FORMAT_1_NAMES = sorted(str(path.relative_to(FORMAT_1_DIRECTORY)) for path in FORMAT_1_DIRECTORY.rglob("*.yaml"))


def read_child_recipe(directory, base_path, overrides):
    path = directory / "child.yaml"
    path.write_text(f"extends: {base_path}\n{overrides}")
    return read_recipe(path)


@pytest.mark.parametrize("name", FORMAT_1_NAMES)
def test_format_1_recipe_equals_the_current_one(name):
    assert read_recipe(FORMAT_1_DIRECTORY / name) == read_recipe(RECIPE_DIRECTORY / name)


@pytest.mark.parametrize("base_directory", [FORMAT_1_DIRECTORY, RECIPE_DIRECTORY], ids=["format 1", "format 2"])
@pytest.mark.parametrize(
    ("base_name", "format_1_overrides", "format_2_overrides"),
    [
        (
            "bundled.yaml",
            "site: scans\nmodel: {reasoner: {width: 32}}\nperception: {warm_up: 5, accumulate: 2}",
            "custom_data_directory: scans\nmodel: {query_parser: {hidden_dim: 32}}\n"
            "perception: {warmup_steps: 5, gradient_accumulation_steps: 2}",
        ),
        (
            "ess3d/sr3d.yaml",
            "prompts: 2\ndata: {rooms: 3}\nmodel: {cell: 0.5, mask: null, box: {width: 16}}",
            "prompts_per_scan: 2\ndata: {scan_count: 3}\nmodel: {voxel_size: 0.5, box: {hidden_dim: 16}}",
        ),
        (
            "concretenet/scanrefer.yaml",
            "model: {mask: {segmenter: {most_candidates: 9, vote_reach: null}}}\ngrounding: {every_instance: true}",
            "model: {mask: {segmenter: {max_candidates: 9}}}\ngrounding: {supervise_unmatched_instances: true}",
        ),
    ],
    ids=["bundled", "ess3d", "concretenet"],
)
def test_either_format_extends_either_format(
    tmp_path, base_directory, base_name, format_1_overrides, format_2_overrides
):
    base_path = base_directory / base_name
    expected = read_child_recipe(tmp_path, base_path, f"format_version: 2\n{format_2_overrides}")
    assert expected != read_recipe(base_path)
    assert read_child_recipe(tmp_path, base_path, format_1_overrides) == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("format_version: 3", "child.yaml: format_version must be 1 or 2, not 3"),
        ("format_version: 2\nperception: {rate: 0.1}", "'perception', 'rate'"),
        ("model: {voxeliser: mean}", "'model', 'family'"),
    ],
)
def test_unsupported_version_or_key_is_refused(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        read_child_recipe(tmp_path, RECIPE_DIRECTORY / "bundled.yaml", overrides)
