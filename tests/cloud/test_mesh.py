import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial import KDTree

from vg3d_ros.cloud import mesh as mesh_module
from vg3d_ros.cloud.files import read_cloud
from vg3d_ros.errors import InputError

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
TEXTURE = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
MESH_SUFFIXES = (".ply", ".obj", ".glb")


def export_and_read(geometry, path):
    geometry.export(path)
    return read_cloud(path).points


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_a_coarse_mesh_is_sampled_evenly_with_interpolated_color(tmp_path, suffix):
    mesh = trimesh.Trimesh(SQUARE, TRIANGLES, vertex_colors=(255 * SQUARE).astype(np.uint8))
    points = export_and_read(mesh, tmp_path / f"a{suffix}")
    assert len(points.xyz) == pytest.approx(2500, abs=1)
    assert KDTree(points.xyz[:, :2]).query(np.random.default_rng(0).random((2000, 2)))[0].max() < 0.03
    assert_allclose(points.rgb, 255 * points.xyz, atol=1)
    assert_array_equal(read_cloud(tmp_path / f"a{suffix}").points.xyz, points.xyz)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@pytest.mark.parametrize("units_per_metre", [1, 100, 1000])
def test_the_sample_count_does_not_depend_on_the_units(tmp_path, suffix, units_per_metre):
    points = export_and_read(trimesh.creation.box(np.array([4, 3, 2.5]) * units_per_metre), tmp_path / f"a{suffix}")
    assert len(points.xyz) == pytest.approx(59 / 0.02**2, abs=1)
    assert points.rgb is None


def test_the_sample_count_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(mesh_module, "MAX_SAMPLE_COUNT", 1000)
    assert len(export_and_read(trimesh.Trimesh(SQUARE * 5000, TRIANGLES), tmp_path / "a.ply").xyz) == 1000


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@pytest.mark.parametrize("units_per_metre", [1, 1000])
def test_a_dense_mesh_keeps_its_vertices_in_order(tmp_path, suffix, units_per_metre):
    mesh = trimesh.creation.icosphere(4, units_per_metre)
    rgb = np.random.default_rng(0).integers(0, 256, mesh.vertices.shape, np.uint8)
    mesh.visual.vertex_colors = rgb
    points = export_and_read(mesh, tmp_path / f"a{suffix}")
    assert_allclose(points.xyz, mesh.vertices, atol=1e-6 * units_per_metre)
    assert_array_equal(points.rgb, rgb)


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
@pytest.mark.parametrize("side_length", [1, 0.05])
def test_a_texture_colors_samples_and_vertices(tmp_path, suffix, side_length):
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(TEXTURE))
    visual = trimesh.visual.TextureVisuals(SQUARE[:, :2], material)
    points = export_and_read(trimesh.Trimesh(SQUARE * side_length, TRIANGLES, visual=visual), tmp_path / f"a{suffix}")
    assert_texture_colors(points.xyz / side_length, points.rgb)


def assert_texture_colors(xyz, rgb):
    assert_array_equal(rgb, TEXTURE[(xyz[:, 1] <= 0.5).astype(int), (xyz[:, 0] >= 0.5).astype(int)])


def test_a_ply_quad_has_its_texture_and_its_nearest_vertex_fields(tmp_path):
    Image.fromarray(TEXTURE).save(tmp_path / "a.png")
    (tmp_path / "a.ply").write_text(
        "ply\nformat ascii 1.0\ncomment TextureFile a.png\nelement vertex 4\n"
        "property float x\nproperty float y\nproperty float z\nproperty int instance\n"
        "element face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
        "0 0 0 7\n1 0 0 8\n1 1 0 8\n0 1 0 7\n4 0 1 2 3 8 0 0 1 0 1 1 0 1\n"
    )
    cloud = read_cloud(tmp_path / "a.ply")
    assert_texture_colors(cloud.points.xyz, cloud.points.rgb)
    assert set(cloud.records["instance"][cloud.points.xyz[:, 0] > 0.7]) == {8}


def test_ply_face_colors_are_used(tmp_path):
    points = export_and_read(trimesh.Trimesh(SQUARE, TRIANGLES, face_colors=TEXTURE[0]), tmp_path / "a.ply")
    assert_array_equal(points.rgb, TEXTURE[0, (points.xyz[:, 1] > points.xyz[:, 0]).astype(int)])


def test_obj_materials_polygons_and_relative_indices(tmp_path):
    (tmp_path / "a b.mtl").write_text("newmtl red\nKd 1 0 0\nnewmtl blue\n\tKd 0 0 1\n")
    text = "# créé\nmtllib a b.mtl\n"
    for height, name in enumerate(("red", "blue")):
        text += "".join(f"v {x} {y} {height}\n" for x, y, _ in SQUARE) + f"usemtl {name}\nf -4//1 -3//1 -2//1 -1//1\n"
    (tmp_path / "a.obj").write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    points = read_cloud(tmp_path / "a.obj").points
    assert len(points.xyz) == pytest.approx(5000, abs=1)
    assert_array_equal(points.rgb, np.where(points.xyz[:, 2:] > 0.5, (0, 0, 255), (255, 0, 0)))


def test_glb_nodes_have_their_transforms_and_material_colors(tmp_path):
    scene = trimesh.Scene()
    for height, color in enumerate(TEXTURE[0]):
        visual = trimesh.visual.TextureVisuals(material=trimesh.visual.material.PBRMaterial(baseColorFactor=color))
        transform = trimesh.transformations.translation_matrix((0, 0, height))
        scene.add_geometry(trimesh.Trimesh(SQUARE, TRIANGLES, visual=visual), transform=transform)
    points = export_and_read(scene, tmp_path / "a.glb")
    assert points.xyz[:, 2].mean() == pytest.approx(0.5, abs=0.01)
    assert_array_equal(points.rgb, TEXTURE[0, points.xyz[:, 2].round().astype(int)])


def test_a_glb_point_cloud_is_read_and_a_truncated_one_is_refused(tmp_path):
    path = tmp_path / "a.glb"
    points = export_and_read(trimesh.PointCloud(SQUARE, TEXTURE.reshape(4, 3)), path)
    assert_array_equal(points.xyz, SQUARE)
    assert_array_equal(points.rgb, TEXTURE.reshape(4, 3))
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match=r"a\.glb: it is truncated"):
        read_cloud(path)


def test_a_cloud_with_incidental_faces_keeps_every_point(tmp_path):
    xyz = np.random.default_rng(0).random((100, 3), np.float32)
    assert_array_equal(export_and_read(trimesh.Trimesh(xyz, TRIANGLES, process=False), tmp_path / "a.ply").xyz, xyz)


def test_a_coarse_object_in_a_dense_mesh_is_sampled(tmp_path):
    mesh = trimesh.creation.icosphere(4) + trimesh.Trimesh(SQUARE + 2, TRIANGLES)
    assert (export_and_read(mesh, tmp_path / "a.ply").xyz[:, 2] > 1.5).sum() == pytest.approx(2500, abs=2)
