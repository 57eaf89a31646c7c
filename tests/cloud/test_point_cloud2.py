from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.geometry.transforms import RigidTransform


def encode_message(cloud, height=1, row_padding=0):
    rows = np.pad(cloud.view(np.uint8).reshape(height, -1), ((0, 0), (0, row_padding)))
    return SimpleNamespace(
        fields=point_cloud2.describe_fields(cloud),
        is_bigendian=point_cloud2.is_big_endian(cloud),
        height=height,
        width=len(cloud) // height,
        point_step=cloud.itemsize,
        row_step=rows.shape[1],
        data=rows.tobytes(),
    )


@given(
    st.permutations(["x", "y", "z", "rgb", "ring"]), st.sampled_from("<>"), st.sampled_from(["f4", "f8"]),
    st.sampled_from(["f4", "u4"]), st.sampled_from([0, 255]), st.integers(0, 5), st.integers(0, 9), st.integers(1, 4),
)  # fmt: skip
def test_any_layout_gives_the_same_points(
    names, byte_order, position_type, color_type, alpha, field_padding, row_padding, height
):
    rng = np.random.default_rng(0)
    xyz = rng.normal(size=(12, 3)).astype(np.float32)
    rgb = rng.integers(0, 256, (12, 3))
    formats = [np.dtype(byte_order + {"rgb": color_type, "ring": "u2"}.get(name, position_type)) for name in names]
    ends = np.cumsum([0] + [dtype.itemsize + field_padding for dtype in formats])
    cloud = np.zeros(12, {"names": names, "formats": formats, "offsets": ends[:-1], "itemsize": ends[-1]})
    cloud["x"], cloud["y"], cloud["z"] = xyz.T
    cloud["rgb"].view(byte_order + "u4")[:] = rgb @ [1 << 16, 1 << 8, 1] + (alpha << 24)

    decoded = point_cloud2.decode_message(encode_message(cloud, height, row_padding))
    assert_array_equal(records.extract_positions(decoded), xyz)
    assert_array_equal(records.extract_colors(decoded), rgb)
    assert encode_message(records.select_indices(decoded, np.arange(12))).data == encode_message(cloud).data
    for shift in (1.0, 5e6):
        transformed = records.transform_cloud(decoded, RigidTransform(translation=np.full(3, shift)))
        transformed = point_cloud2.decode_message(encode_message(transformed))
        assert_allclose(records.extract_positions(transformed) - shift, xyz, atol=1e-5)
        assert_array_equal(records.extract_colors(transformed), rgb)


@pytest.mark.parametrize(
    ("corrupt_message", "expected_error"),
    [
        (lambda message: setattr(message, "data", message.data[:-1]), "header needs"),
        (lambda message: message.fields.pop(0), "no x field"),
        (lambda message: setattr(message, "point_step", 8), "point_step"),
        (lambda message: setattr(message, "width", 10**9), "limit"),
    ],
)
def test_a_malformed_message_error_names_the_cause(corrupt_message, expected_error):
    message = encode_message(records.from_arrays(np.ones((5, 3), np.float32), None))
    corrupt_message(message)
    with pytest.raises(ValueError, match=expected_error):
        point_cloud2.decode_message(message)


def test_normals_rotate_with_their_points():
    cloud = np.array(
        [(1, 0, 0, 1, 0, 0)], [(name, "f4") for name in ("x", "y", "z", "normal_x", "normal_y", "normal_z")]
    )
    transformed = records.transform_cloud(
        cloud, RigidTransform(RigidTransform.from_yaw(np.pi / 2).rotation, np.array([0, 0, 2.0]))
    )
    assert_allclose(transformed.tolist(), [(0, 1, 2, 0, 1, 0)], atol=1e-6)


@pytest.mark.parametrize(("datatype", "offset", "count"), [(11, 12, 1), (7, 13, 0), (7, 0, 0)])
def test_boolean_and_empty_fields_leave_the_points_unchanged(datatype, offset, count):
    message = encode_message(np.array([(1, 2, 3, 1)], [("x", "f4"), ("y", "f4"), ("z", "f4"), ("is_valid", "u1")]))
    message.fields[3] = point_cloud2.Field("is_valid", offset, datatype, count)
    decoded = point_cloud2.decode_message(message)
    assert_array_equal(records.extract_positions(point_cloud2.decode_message(encode_message(decoded))), [[1, 2, 3]])
