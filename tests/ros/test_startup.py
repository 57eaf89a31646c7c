"""Options that take effect when the node starts."""

import pytest
from node_services import set_parameters
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground

from vg3d_ros.cloud import records
from vg3d_ros.ros.isolation import run_isolated_node

PARAMETER_FILE = """
/**:
  ros__parameters:
    mode: box
    load_single_model: true
    mask_weights: /nonexistent/weights
    camera_fram: head
    use_sim_time: false
"""


def test_single_model_serves_its_mode_only_and_misspelt_parameter_is_logged(room, tmp_path, capfd):
    path = tmp_path / "parameters.yaml"
    path.write_text(PARAMETER_FILE)
    with run_isolated_node(["--params-file", str(path)]) as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        for response in (client.send_query("the sofa"), client.call_service(Ground.Request(query="the sofa"))):
            assert (response.grounding.status, response.grounding.model) == (Grounding.FOUND, "box")
        grounding = client.call_service(Ground.Request(query="the sofa", mode="mask")).grounding
        assert grounding.status == Grounding.FAILED
        assert "load_single_model:=false" in grounding.reason
        for mode in ("mask", "auto"):
            [result] = set_parameters(client, mode=mode)
            assert not result.successful
            assert "load_single_model" in result.reason
    [warning] = [line for line in capfd.readouterr().err.splitlines() if "unknown parameter" in line]
    assert warning.endswith("unknown parameter 'camera_fram' is ignored; did you mean 'camera_frame'?")


def test_parameter_out_of_range_stops_the_start(capfd):
    with pytest.raises(OSError, match="exited with status 2"), run_isolated_node(["-p", "obstacle_radius:=-1.0"]):
        pass
    assert "obstacle_radius" in capfd.readouterr().err
