"""Files as other programs write them must give the same points, or an error that names the file."""

import io
import struct

import laspy
import lzf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from vg3d_ros.cloud import ply, points
from vg3d_ros.cloud.files import read_cloud, write_cloud
from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError

XYZ = np.array([[32, 64, 4], [33, 64, 4], [33, 65, 5], [32, 65, 5]], np.float32) / 64
RGB = np.array([[255, 0, 10], [200, 128, 0], [1, 2, 3], [10, 32, 13]], np.uint8)
UTM_XYZ = np.round(XYZ + np.array([465_310.001, 5_249_020.002, 412]), 3)
PACKED_RGB = (RGB @ np.array([1 << 16, 1 << 8, 1])).astype("<u4")
VERTEX_HEADER = "element vertex 4\n" + "".join(
    f"property {name}\n" for name in ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue")
)
VERTEX_ROWS = [
    [*zip("fff", xyz, strict=True), *zip("BBB", rgb, strict=True)] for xyz, rgb in zip(XYZ, RGB, strict=True)
]
PLY_ENCODINGS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
PCD_ENCODINGS = ("ascii", "binary", "binary_compressed")


def encode_ply(encoding, header, rows):
    """Each row is a list of (struct code, value) pairs."""
    if encoding == "ascii":
        body = "".join(" ".join(str(value) for _, value in row) + "\n" for row in rows).encode()
    else:
        body = b"".join(struct.pack(PLY_ENCODINGS[encoding] + code, value) for row in rows for code, value in row)
    return f"ply\nformat {encoding} 1.0\n{header}end_header\n".encode("latin-1") + body


def encode_pcd(encoding, header, columns):
    if encoding == "ascii":
        body = format_rows(np.column_stack(columns)).encode()
    elif encoding == "binary":
        body = b"".join(column[index].tobytes() for index in range(4) for column in columns)
    else:
        data = b"".join(column.tobytes() for column in columns)
        compressed_data = lzf.compress(data, 2 * len(data))
        body = struct.pack("<II", len(compressed_data), len(data)) + compressed_data
    return f"{header}\nDATA {encoding}\n".encode("latin-1") + body


def encode_las(is_compressed=False, version="1.4", point_format=7, color_scale=257):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.offsets = UTM_XYZ[0].round()
    header.scales = [0.001] * 3
    header.add_extra_dim(laspy.ExtraBytesParams("instance", "i4"))
    data = laspy.LasData(header)
    data.x, data.y, data.z = UTM_XYZ.T
    data.red, data.green, data.blue = RGB.T.astype(np.uint16) * color_scale
    data.instance = np.arange(4)
    stream = io.BytesIO()
    data.write(stream, do_compress=is_compressed)
    return stream.getvalue()


def format_rows(table, delimiter=" "):
    return "".join(delimiter.join(f"{value:.12g}" for value in row) + "\n" for row in table)


def read_content(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_cloud(str(path))


def assert_points(cloud, expected_xyz=XYZ, expected_rgb=RGB):
    assert_allclose(cloud.points.xyz, expected_xyz, atol=1e-6, rtol=0)
    assert_array_equal(cloud.points.rgb, expected_rgb)


@pytest.mark.parametrize("encoding", PLY_ENCODINGS)
@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (VERTEX_HEADER + "element face 0\nelement camera 1\nproperty float focal\n", [*VERTEX_ROWS, [("f", 5)]]),
        ("element camera 1\nproperty double focal\n" + VERTEX_HEADER, [[("d", 5)], *VERTEX_ROWS]),
        ("comment créé à Zürich\nobj_info end_header\n" + VERTEX_HEADER, VERTEX_ROWS),
        (VERTEX_HEADER.replace("red", "Red").replace("green", "GREEN").replace(" x\n", " X\n"), VERTEX_ROWS),
        (
            VERTEX_HEADER + "element face 2\nproperty list uchar uint vertex_indices\nproperty int flags\n",
            [
                *VERTEX_ROWS,
                [*zip("BIIIi", (3, 0, 1, 2, 9), strict=True)],
                [*zip("BIIIIi", (4, 0, 1, 2, 3, 9), strict=True)],
            ],
        ),
    ],
    ids=["pcl", "camera_first", "latin_1", "upper_case", "triangles_and_quads"],
)
def test_ply_layouts_give_the_same_points(tmp_path, encoding, header, rows):
    assert_points(read_content(tmp_path / "a.ply", encode_ply(encoding, header, rows) + b"\n"))


@given(st.sampled_from(list(PLY_ENCODINGS)), st.integers(0, 6), st.lists(st.integers(0, 300), min_size=4, max_size=4))
def test_a_list_property_at_any_index_leaves_the_points_unchanged(tmp_path_factory, encoding, index, lengths):
    lines = VERTEX_HEADER.splitlines(keepends=True)
    lines.insert(index + 1, "property list ushort int views\n")
    rows = [
        [*row[:index], ("H", length), *[("i", 7)] * length, *row[index:]]
        for row, length in zip(VERTEX_ROWS, lengths, strict=True)
    ]
    assert_points(read_content(tmp_path_factory.mktemp("ply") / "a.ply", encode_ply(encoding, "".join(lines), rows)))


def test_gaussian_splat_coefficients_are_colors(tmp_path):
    names = ("x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2")
    header = "element vertex 4\n" + "".join(f"property float {name}\n" for name in names)
    rows = [[("f", value) for value in row] for row in np.c_[XYZ, (RGB / 255 - 0.5) / 0.28209479]]
    assert_points(read_content(tmp_path / "a.ply", encode_ply("binary_little_endian", header, rows)))


@pytest.mark.parametrize("encoding", PCD_ENCODINGS)
@pytest.mark.parametrize(
    ("header", "extra_columns"),
    [
        ("FIELDS x y z distance_[<0.5] rgb\nSIZE 4 4 4 4 4\nTYPE F F F F U\nCOUNT 1 1 1 1 1", [np.ones(4, "f4")]),
        ("# créé\nVERSION .5\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U", []),
        ("COLUMNS x y z rgb", []),
        ("FIELDS x y z _ rgb\nSIZE 4 4 4 1 4\nTYPE F F F U U\nCOUNT 1 1 1 0 1", []),
        ("FIELDS x y z is_valid RGB\nSIZE 4 4 4 1 4\nTYPE F F F B U", [np.ones(4, "u1")]),
        (
            "FIELDS x y z _ fpfh rgb\nSIZE 4 4 4 1 4 4\nTYPE F F F U F U\nCOUNT 1 1 1 4 2 1",
            [np.ones((4, 4), "u1"), np.ones((4, 2), "f4")],
        ),
    ],
    ids=["brackets", "no_count", "columns", "zero_count", "boolean", "arrays"],
)
def test_pcd_headers_give_the_same_points(tmp_path, encoding, header, extra_columns):
    content = encode_pcd(encoding, f"{header}\nWIDTH 2\nHEIGHT 2", [*XYZ.T, *extra_columns, PACKED_RGB])
    assert_points(read_content(tmp_path / "a.pcd", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ply", f"ply\nformat ascii 1.0\n{VERTEX_HEADER}end_header\n" + format_rows(np.c_[UTM_XYZ, RGB])),
        ("a.pcd", encode_pcd("ascii", "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nPOINTS 4", [UTM_XYZ, PACKED_RGB])),
        ("a.xyz", format_rows(np.c_[UTM_XYZ, RGB])),
        ("a.obj", "".join("v " + row for row in format_rows(np.c_[UTM_XYZ, RGB / 255]).splitlines(keepends=True))),
        ("a.las", encode_las()),
        ("a.las", encode_las(version="1.2", point_format=2, color_scale=1)),
        ("a.laz", encode_las(is_compressed=True, color_scale=256)),
    ],
    ids=["ply", "pcd", "xyz", "obj", "las_1_4", "las_1_2", "laz"],
)
def test_utm_coordinates_keep_their_millimetres(tmp_path, name, content):
    assert_points(read_content(tmp_path / name, content), UTM_XYZ)


def test_las_extra_dimensions_are_fields(tmp_path):
    assert read_content(tmp_path / "a.laz", encode_las(is_compressed=True)).records["instance"].tolist() == [0, 1, 2, 3]


NORMALS = np.tile([0.6, 0, 0.8], (4, 1))
TABLE = np.c_[XYZ, RGB]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", format_rows(TABLE, ", ")),
        ("a.csv", format_rows(TABLE, ",").replace("\n", ",\r\n") + ",,,,,,\r\n"),
        (
            "a.csv",
            "\ufeffScan of Monday\n\nX (m);Y (m);Z (m);Red;Green;Blue\n" + format_rows(TABLE, ";").replace(".", ","),
        ),
        ("a.csv", '"id","b","g","r","z","y","x"\n' + format_rows(np.c_[np.arange(4), TABLE[:, ::-1]], ",")),
        ("a.csv", "x,y,z,r,g,b,label\n" + format_rows(TABLE, ",").replace("\n", ',"chair, red"\n')),
        ("a.txt", "//X Y Z R G B\n4\n" + format_rows(TABLE, "\t")),
        ("a.xyz", "# exported\n" + format_rows(np.c_[XYZ, NORMALS, RGB])),
        ("a.xyz", format_rows(np.c_[TABLE, NORMALS], "  ")),
        ("a.xyz", format_rows(np.c_[TABLE, np.full(4, 255)])),
        ("a.xyzrgb", format_rows(np.c_[XYZ, RGB / 255])),
        ("a.pts", "4\n" + format_rows(np.c_[XYZ, np.arange(4), RGB])),
    ],
)
def test_delimited_text_gives_the_same_points(tmp_path, name, text):
    assert_points(read_content(tmp_path / name, text))


@pytest.mark.parametrize("table", [XYZ, np.c_[XYZ, NORMALS], np.c_[XYZ, RGB[:, 0]]])
def test_normals_and_intensity_are_not_colors(tmp_path, table):
    assert_points(read_content(tmp_path / "a.xyz", format_rows(table)), expected_rgb=None)


PCD_HEADER = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {}"
INVALID_FILES = [
    *((f"a{suffix}", b"", "empty") for suffix in (".ply", ".pcd", ".las", ".laz", ".xyz", ".csv", ".obj", ".glb")),
    *((f"a{suffix}", b"\x89PNG\r\n\0\xff" * 9, "") for suffix in (".ply", ".pcd", ".las", ".xyz", ".obj", ".glb")),
    *(
        ("a.ply", encode_ply(encoding, VERTEX_HEADER.replace("4", str(count)), VERTEX_ROWS), message)
        for encoding in PLY_ENCODINGS
        for count, message in ((3, "more .*than its header"), (5, "truncated"), (10**12, "limit"))
    ),
    *(
        ("a.pcd", encode_pcd(encoding, PCD_HEADER.format(count), list(XYZ.T)), message)
        for encoding in PCD_ENCODINGS
        for count, message in ((0, "empty"), (3, "header declares"), (5, "header declares"), (10**12, "limit"))
    ),
    ("a.pcd", encode_pcd("binary_compressed", PCD_HEADER.format(4), list(XYZ.T))[:-3], "truncated"),
    ("a.las", encode_las()[:-40], "truncated"),
    ("a.laz", encode_las(is_compressed=True)[:-40], "truncated"),
    ("a.pts", "5\n" + format_rows(XYZ), "truncated"),
    ("a.xyz", format_rows(TABLE)[:-7], "truncated"),
    ("a.xyz", format_rows(np.c_[TABLE, np.arange(4)]), "names the columns"),
    ("a.csv", "id,a,b,c\n" + format_rows(np.c_[np.arange(4), XYZ], ","), "name the columns"),
    ("a.csv", "x;y;z\n1,234;0.5;2\n", "malformed"),
    ("a.csv", "x,y,z\nn/a,1,2\n1,2,3\n", "malformed"),
    ("a.csv", "x,y,z,r,g,b\nn/a,1,2,3,4,5\n", "n/a"),
    ("a.csv", "x,y,z\n1,2,3\n#DIV/0!,1,2\n", "malformed"),
    ("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2 3\n", "outside its 2 vertices"),
    ("a.e57", b"ASTM-E57", "convert it"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=lambda value: str(value)[:12])
def test_error_for_an_invalid_file_names_it_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_content(tmp_path / name, content)


@pytest.mark.parametrize("encoding", ["binary_little_endian", "binary_big_endian"])
def test_a_mesh_truncated_at_any_byte_is_refused(tmp_path, encoding):
    header = VERTEX_HEADER + "element face 1\nproperty list int int vertex_indices\n"
    content = encode_ply(encoding, header, [*VERTEX_ROWS, [("i", value) for value in (3, 0, 1, 2)]])
    for size in range(len(content)):
        with pytest.raises(InputError, match=r"a\.ply"):
            read_content(tmp_path / "a.ply", content[:size])


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.laz", encode_las(True)[:-40]), ("a.xyz", "?\n" * 9), ("a.obj", "v ?\n" * 9)],
    ids=["laz", "xyz", "obj"],
)
def test_the_point_limit_is_checked_before_the_body_is_parsed(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(points, "MAX_POINT_COUNT", 3)
    with pytest.raises(InputError, match="the limit is 3"):
        read_content(tmp_path / name, content)


@pytest.mark.parametrize("dtype", [np.uint16, np.int64, np.float32])
@pytest.mark.parametrize("scale", [256, 257])
def test_16_bit_color_arrays_become_bytes(dtype, scale):
    assert_array_equal(Points.from_arrays(XYZ, RGB.astype(dtype) * scale).rgb, RGB)


def test_a_failed_write_leaves_the_existing_file_and_no_other(tmp_path, monkeypatch):
    def write_partially(path, _):
        path.write_bytes(b"ply\n")
        raise OSError(28, "No space left on device")

    write_cloud(str(tmp_path / "a.ply"), Points(XYZ, RGB))
    monkeypatch.setattr(ply, "write_ply", write_partially)
    with pytest.raises(OSError, match=r"No space.*a\.ply"):
        write_cloud(tmp_path / "a.ply", Points(XYZ + 1, RGB))
    assert [path.name for path in tmp_path.iterdir()] == ["a.ply"]
    assert_points(read_cloud(tmp_path / "a.ply"))
