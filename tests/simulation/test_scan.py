import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vg3d_ros.errors import InputError
from vg3d_ros.simulation.scan import Scan, SceneObject
from vg3d_ros.simulation.scan_generation import simulate_scan

SCAN = Scan(
    xyz=np.float32([(0, 0, 0), (1, 2, 3)]),
    rgb=np.uint8([(1, 2, 3), (4, 5, 6)]),
    instance_ids=np.int16([1, 0]),
    objects=[SceneObject("table", "brown", ["round"], 0.5), SceneObject("mug", "red", [], -1.0)],
    table_height=0.75,
    has_colour=False,
    user_queries=[("my mug", 1)],
)


@pytest.mark.parametrize(("seed", "is_table_top"), [(0, False), (7, True)])
def test_seed_determines_scan(seed, is_table_top):
    scan = simulate_scan(seed, {})
    assert_array_equal(scan.xyz, simulate_scan(seed, {}).xyz)
    assert (scan.table_height is not None) == is_table_top
    assert len({scan.objects[instance_id].category for instance_id in np.unique(scan.instance_ids)}) > 3


def test_save_and_load_preserve_every_field(tmp_path):
    SCAN.save(tmp_path / "0.npz")
    np.testing.assert_equal(vars(Scan.load(tmp_path / "0.npz")), vars(SCAN))


def test_scan_file_with_older_keys_is_rejected(tmp_path):
    old_metadata = json.dumps({"support": None, "coloured": True, "sentences": [], "things": []})
    np.savez(tmp_path / "0.npz", xyz=SCAN.xyz, rgb=SCAN.rgb, owner=SCAN.instance_ids, about=old_metadata)
    with pytest.raises(InputError, match="older format; delete"):
        Scan.load(tmp_path / "0.npz")
