import shutil

import laspy
import numpy as np
import pytest
from dataset_files import write_site
from numpy.testing import assert_allclose, assert_array_equal
from rooms import SOFA, TABLE

from vg3d_ros.datasets.config import DatasetConfig


def test_scan_has_instances_classes_and_alignment(scannet, room):
    scan = DatasetConfig(name="scanrefer", root=scannet).load_split("train").load_scan("scene0000_00")
    assert_allclose(scan.alignment.apply(scan.xyz), room.xyz[::3], atol=1e-5)
    assert_array_equal(scan.rgb, room.rgb[::3])
    assert_array_equal(scan.instance_ids, np.where(room.instance_ids[::3] < 7, room.instance_ids[::3], -1))
    assert (scan.labels[SOFA], scan.classes[SOFA], 6 in scan.classes) == ("couch", "sofa", False)
    expected_indices = np.select([scan.instance_ids == SOFA, scan.instance_ids == 6], [0, 1], -1)
    assert_array_equal(scan.compute_class_indices(["sofa", "book"]), expected_indices)


def test_scanrefer_has_tokens_and_cameras(scannet):
    description = DatasetConfig(name="scanrefer", root=scannet).load_split("val", with_viewpoints=True).descriptions[0]
    assert (description.scan_name, description.tokenized_text) == ("scene0001_00", "the red chair , by the window .")
    assert description.viewpoint.position == (1, 2, 1.5)


@pytest.mark.parametrize(("name", "split", "count"), [("nr3d", "train", 3), ("nr3d", "val", 2), ("sr3d", "train", 2)])
def test_referit3d_rows_are_filtered_by_split(scannet, name, split, count):
    descriptions = DatasetConfig(name=name, root=scannet).load_split(split).descriptions
    assert [entry.anchor_id for entry in descriptions] == [TABLE if name == "sr3d" else None] * count


@pytest.mark.parametrize("corruption", ["missing", "truncated"])
@pytest.mark.parametrize(
    "pattern", ["*0_00_vh_clean_2.ply", "*0_00*.segs.json", "*0_00.agg*", "*0_00.txt", "*0_00.anns*", "*train.json"]
)
def test_loading_a_split_names_an_invalid_file(scannet, tmp_path, pattern, corruption):
    [path] = shutil.copytree(scannet, tmp_path / "data").rglob(pattern)
    if corruption == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(ValueError, match=path.name):
        DatasetConfig(name="scanrefer", root=tmp_path / "data").load_split("train", with_viewpoints=True)


def test_site_accepts_the_cloudcompare_field_name(tmp_path, room):
    write_site(tmp_path, room, "- {instance: 4, label: Couch, sentences: [the green one]}", "scalar_Instance")
    dataset = DatasetConfig(name="site", root=tmp_path).load_split("val")
    scan = dataset.load_scan("lounge.pcd")
    assert_array_equal(np.flatnonzero(scan.instance_ids >= 0), room.find_point_indices(SOFA))
    assert (scan.classes, dataset.descriptions[0].text) == ({SOFA: "sofa"}, "the green one")


@pytest.mark.parametrize(
    ("objects_yaml", "message"),
    [
        ("- {instance: 4, label: sofaa}", 'lounge.yaml.*try "sofa"'),
        ("- {instance: 400, label: sofa}", "lounge.pcd has no point with the instance number 400"),
        ("- {instance: 4, label: sofa}\n- {instance: 4, label: bed}", "listed twice"),
        ("- {instance: -4, label: sofa}", "outside the range"),
        ("- {instance: 4, lable: sofa}", "lounge.yaml"),
    ],
)
def test_invalid_site_annotation_is_refused(tmp_path, room, objects_yaml, message):
    with pytest.raises(ValueError, match=message):
        DatasetConfig(name="site", root=write_site(tmp_path, room, objects_yaml)).load_split("train")


def test_site_reads_csv_and_laz_clouds_and_skips_notes(tmp_path, room):
    np.savetxt(
        tmp_path / "a.csv", np.c_[room.xyz, room.instance_ids], "%.3f", ",", header="x,y,z,Instance", comments=""
    )
    cloud = laspy.create()
    cloud.add_extra_dim(laspy.ExtraBytesParams("instance", "i4"))
    cloud.x, cloud.y, cloud.z = room.xyz.T
    cloud.instance = room.instance_ids
    cloud.write(tmp_path / "b.laz")
    (tmp_path / "notes.txt").write_text("Scanned on Monday")
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text("objects: [{instance: 4, label: couch}]")
    dataset = DatasetConfig(name="site", root=tmp_path).load_split("train")
    assert dataset.scan_names == ["a.csv", "b.laz"]
    for name in dataset.scan_names:
        assert_array_equal(np.flatnonzero(dataset.load_scan(name).instance_ids >= 0), room.find_point_indices(SOFA))
